//! The files that a pasted launch loads.

use super::{Library, Selection};
use crate::gguf::{ShardName, file_name};
use crate::hub::{self, Sidecar};
use crate::launch::{Flag, Launch, Speculation};
use crate::model::Model;

#[derive(Clone, Debug)]
pub struct LaunchFiles {
    /// With the companions that the launch names or fetches.
    pub model: Model,
    /// Whether its repository has been listed, so that a projector which is not here does not exist.
    pub is_complete: bool,
    /// Where a file only stands in for the one that is named.
    pub cautions: Vec<String>,
}

/// A repository as `-hf` names it.
pub struct Repository<'a> {
    pub name: &'a str,
    pub tag: Option<&'a str>,
}

impl<'a> Repository<'a> {
    /// Follows `common_download_split_repo_tag`.
    pub fn of(text: &'a str) -> Self {
        Self {
            name: text.split(':').next().unwrap_or(text),
            tag: text
                .rsplit_once(':')
                .map(|(_, tag)| tag)
                .filter(|tag| !tag.is_empty()),
        }
    }
}

/// The name of the file at a path or a URL, by its first part.
fn first_part(path: &str) -> String {
    let name = file_name(path.split('?').next().unwrap_or(path));
    ShardName::parse(name).map_or_else(|| name.to_owned(), |shard| shard.part(1))
}

impl Library {
    fn place_of(&self, path: &str) -> Option<usize> {
        let name = first_part(path);
        let by_path = self
            .items
            .iter()
            .position(|item| item.path().contains('/') && path.ends_with(item.path()));
        by_path.or_else(|| {
            self.items
                .iter()
                .position(|item| file_name(item.path()).eq_ignore_ascii_case(&name))
        })
    }

    fn paths_from(&self, repository: &Repository) -> Vec<&str> {
        let is_from =
            |origin: &&hub::RepositoryFile| origin.repository.eq_ignore_ascii_case(repository.name);
        let origins = self
            .items
            .iter()
            .filter_map(|item| item.origin.as_ref())
            .filter(is_from);
        origins.map(|origin| origin.path.as_str()).collect()
    }
}

impl LaunchFiles {
    /// Finds the files by their names. The selected ones stand in for those that are missing, if `may_stand_in`.
    pub fn in_library(
        library: &Library,
        selection: Selection,
        launch: &Launch,
        may_stand_in: bool,
    ) -> Result<Self, String> {
        let repository = launch.value_of("--hf-repo").map(Repository::of);
        let listed = repository
            .as_ref()
            .map(|it| library.paths_from(it))
            .unwrap_or_default();
        let tag = repository.as_ref().and_then(|it| it.tag);
        let named = match launch.value_of("--hf-repo") {
            Some(text) => launch
                .value_of("--hf-file")
                .or_else(|| hub::best_model(&listed, tag))
                .or(Some(text)),
            None => launch.value_of("--model-url").or(launch.model.as_deref()),
        };
        let sidecar = |kind| hub::best_sidecar(&listed, named?, kind, tag);
        let fetched_projector = sidecar(Sidecar::Projector).filter(|_| launch.fetches_projector());
        let projector = launch
            .projector
            .as_deref()
            .or(launch.value_of("--mmproj-url"))
            .or(fetched_projector);
        let fetched_head = sidecar(Sidecar::Mtp).filter(|_| launch.speculation.uses_mtp());
        let draft = launch
            .speculation
            .draft_model
            .as_deref()
            .or(launch.value_of("--spec-draft-hf"))
            .or(fetched_head);

        let mut cautions = Vec::new();
        let mut find = |name: Option<&str>, selected: Option<usize>| {
            let name = name?;
            library.place_of(name).or_else(|| {
                let place = selected.filter(|_| may_stand_in)?;
                let stand_in = file_name(library.items.get(place)?.path());
                cautions.push(format!(
                    "The command names {}. It is sized here with {stand_in}.",
                    file_name(name)
                ));
                Some(place)
            })
        };
        let chosen = library.chosen(selection);
        let found = Selection {
            model: if named.is_some() {
                find(named, chosen)
            } else {
                chosen.filter(|_| may_stand_in)
            },
            projector: find(projector, selection.projector).or(selection
                .projector
                .filter(|_| launch.fetches_projector() && may_stand_in)),
            draft: find(draft, selection.draft),
            ..selection
        };
        let is_model = found.model.is_some() && library.chosen(found) == found.model;
        let subject = library
            .subject(found, &super::Local::default())
            .filter(|_| is_model);
        let missing = || {
            format!(
                "Add {} to see what this needs.",
                named.map_or("its model", file_name)
            )
        };
        Ok(Self {
            model: subject.ok_or_else(missing)?.model,
            is_complete: false,
            cautions,
        })
    }

    /// The launch once llama-server has fetched its files and filled in their paths (`common_models_handler_apply`).
    pub fn loaded_by(&self, launch: &Launch) -> Launch {
        let mut loaded = launch.clone();
        let fetches_projector =
            launch.fetches_projector() || launch.value_of("--mmproj-url").is_some();
        match &self.model.projector {
            Some(projector) if fetches_projector => {
                loaded.projector = Some(projector.path.clone());
                loaded.kept.retain(|flag| flag.name != "--mmproj-url");
            }
            None if launch.fetches_projector() && self.is_complete => {
                loaded.kept.push(Flag::switch("--no-mmproj"))
            }
            _ => {}
        }
        let fetches_head = launch.value_of("--hf-repo").is_some() && launch.speculation.uses_mtp();
        if let Some(draft) = self
            .model
            .draft
            .as_ref()
            .filter(|_| fetches_head || launch.value_of("--spec-draft-hf").is_some())
        {
            let speculation = &mut loaded.speculation;
            speculation
                .draft_model
                .get_or_insert_with(|| draft.path.clone());
            if speculation.kinds.is_empty() && draft.mtp_blocks > 0 {
                speculation.kinds.push(Speculation::MTP.into());
            }
            loaded.kept.retain(|flag| flag.name != "--spec-draft-hf");
        }
        loaded
    }
}
