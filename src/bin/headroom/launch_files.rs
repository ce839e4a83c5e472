//! Opens the files that a pasted launch names, or that llama-server would fetch for it.

use std::path::Path;

use anyhow::{Context, Result, bail};
use headroom::Model;
use headroom::hub::{self, RemoteFile, Sidecar};
use headroom::launch::Launch;
use headroom::model::Projector;
use headroom::pasted::Command;
use headroom::scenario::{File, LaunchFiles, Repository};

use crate::load::{self, Remote};

/// A repository's files, as `-hf` sees them.
struct Listing<'a> {
    remote: Remote,
    files: Vec<RemoteFile>,
    tag: Option<&'a str>,
}

impl<'a> Listing<'a> {
    fn of(text: &'a str) -> Result<Self> {
        let repository = Repository::of(text);
        let (remote, files) =
            Remote::whole_repository(repository.name).with_context(|| text.to_owned())?;
        Ok(Self {
            remote,
            files,
            tag: repository.tag,
        })
    }

    /// The file of this name, or else the one that llama.cpp picks.
    fn model_path<'b>(&'b self, name: Option<&'b str>) -> Result<&'b str> {
        let picked = name.or_else(|| hub::best_model(&hub::paths_of(&self.files), self.tag));
        Ok(picked.ok_or_else(|| hub::which_model(&self.files))?)
    }

    fn read(&self, path: &str) -> Result<File> {
        let group = hub::group_of(&self.files, path)
            .with_context(|| format!("the repository has no file {path}"))?;
        self.remote.read(&self.files, group)
    }

    fn sidecar(&self, model: &str, kind: Sidecar) -> Result<Option<File>> {
        let path = hub::best_sidecar(&hub::paths_of(&self.files), model, kind, self.tag);
        path.map(|path| self.read(path)).transpose()
    }
}

pub struct Finder<'a> {
    /// Where the text's own file is.
    pub folder: &'a Path,
}

impl Finder<'_> {
    /// A container's path is looked for on the host first, and a relative one also beside the text's file.
    fn local(&self, command: &Command, path: &str) -> Result<File> {
        let mut places = Vec::new();
        for place in command.on_host(path).into_iter().chain([path.to_owned()]) {
            let place = load::in_home(&place);
            places.extend([
                self.folder.join(&place).to_string_lossy().into_owned(),
                place,
            ]);
        }
        match places.iter().find(|place| Path::new(place).exists()) {
            Some(place) => load::file(place),
            None if path.starts_with(['$', '%']) && places[0].contains(['$', '%']) => {
                bail!(
                    "{path}: the text does not set this variable. Add the line that does, or write the path."
                )
            }
            None => load::file(&places[1]),
        }
    }

    /// Follows `common_models_handler_apply`.
    fn draft(&self, command: &Command, launch: &Launch) -> Result<Option<File>> {
        let speculation = &launch.speculation;
        let name = speculation.draft_model.as_deref();
        let Some(listing) = launch
            .value_of("--spec-draft-hf")
            .map(Listing::of)
            .transpose()?
        else {
            return name.map(|path| self.local(command, path)).transpose();
        };
        let model = listing.model_path(name);
        if name.is_none()
            && (speculation.kinds.is_empty() || speculation.uses_mtp())
            && let Some(head) =
                listing.sidecar(model.as_ref().map_or("", |path| path), Sidecar::Mtp)?
        {
            return Ok(Some(head));
        }
        listing.read(model?).map(Some)
    }

    pub fn files(&self, command: &Command, launch: &Launch) -> Result<LaunchFiles> {
        let (mut projector, mut draft) = (None, None);
        let file = if let Some(repository) = launch.value_of("--hf-repo") {
            let listing = Listing::of(repository)?;
            let path = listing
                .model_path(launch.value_of("--hf-file"))
                .with_context(|| repository.to_owned())?;
            if launch.fetches_projector() {
                projector = listing.sidecar(path, Sidecar::Projector)?;
            }
            if launch.speculation.uses_mtp() && launch.speculation.draft_model.is_none() {
                draft = listing.sidecar(path, Sidecar::Mtp)?;
            }
            listing.read(path)?
        } else if let Some(url) = launch.value_of("--model-url") {
            load::file(url)?
        } else {
            let path = launch
                .model
                .as_deref()
                .context("the flags name no model: add -m FILE or -hf owner/repo")?;
            self.local(command, path)?
        };
        if let Some(url) = launch.value_of("--mmproj-url") {
            projector = Some(load::file(url)?);
        } else if let Some(path) = &launch.projector {
            projector = Some(self.local(command, path)?);
        }

        let as_model = |file: File| Model::new(&file.path, file.header).context(file.path);
        let mut model = as_model(file)?;
        model.projector = projector
            .map(|file| Projector::new(&file.path, file.header).context(file.path))
            .transpose()?;
        model.draft = self
            .draft(command, launch)?
            .or(draft)
            .map(as_model)
            .transpose()?
            .map(Box::new);
        model.adapters = load::adapters(launch, |path| self.local(command, path))?;
        Ok(LaunchFiles {
            model,
            is_complete: true,
            cautions: Vec::new(),
        })
    }
}
