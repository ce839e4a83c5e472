//! From a path, a repository or a URL to a model.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::{Mutex, OnceLock};

use anyhow::{Context, Result, anyhow, bail, ensure};
use futures::executor::block_on;
use headroom::gguf::{FileGroup, ShardName, check_part_number, is_model_file_name};
use headroom::hub::{
    self, Hub, HubError, PARALLEL_READS, RemoteFile, RepositoryFile, Sidecar, Source,
};
use headroom::launch::{Launch, Word};
use headroom::memory::adapter_paths;
use headroom::model::{Adapter, Projector};
use headroom::scenario::{self, Repository, Subject};
use headroom::{Header, HeaderReader, Model, merge_shards};
use indicatif::{ProgressBar, ProgressStyle};

use crate::network::{self, Network};

pub fn local_header(path: &str) -> Result<Header> {
    ensure!(
        !Path::new(path).is_dir(),
        "this is a folder. Name a file in it, or use `headroom scan`."
    );
    let mut file = File::open(path)?;
    let metadata = file.metadata()?;
    let mut reader = HeaderReader::new(metadata.is_file().then_some(metadata.len()));
    loop {
        let mut chunk = Vec::with_capacity(reader.next_chunk_size());
        if file
            .by_ref()
            .take(reader.next_chunk_size() as u64)
            .read_to_end(&mut chunk)?
            == 0
        {
            bail!(reader.cut_short());
        }
        if let Some(header) = reader.feed(&chunk)? {
            return Ok(header);
        }
    }
}

/// Works through `items` a few at a time, with a progress bar, and returns the results in their order.
pub fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let style =
        ProgressStyle::with_template("reading headers {bar:30} {pos}/{len} (Ctrl-C cancels)");
    let progress = ProgressBar::new(items.len() as u64)
        .with_style(style.unwrap_or(ProgressStyle::default_bar()));
    let mut results: Vec<Option<R>> = items.iter().map(|_| None).collect();
    let queue = Mutex::new(items.iter().zip(&mut results));
    std::thread::scope(|scope| {
        for _ in 0..PARALLEL_READS.min(items.len()) {
            scope.spawn(|| {
                while let Some((item, result)) =
                    queue.lock().ok().and_then(|mut queue| queue.next())
                {
                    *result = Some(work(item));
                    progress.inc(1);
                }
            });
        }
    });
    progress.finish_and_clear();
    results.into_iter().flatten().collect()
}

pub struct Remote {
    network: Network,
    hub: Hub,
    pub source: Source,
    /// The error after which nothing more is asked.
    pub halt: OnceLock<HubError>,
}

impl Remote {
    /// `None` for what is, or looks meant as, a local path.
    pub fn named(text: &str) -> Result<Option<Self>> {
        // A mistyped path must not be sent to the hub as a repository's name.
        let is_in_local_folder =
            |(folder, _)| is_model_file_name(text) && Path::new(folder).is_dir();
        let is_path = text.starts_with(['.', '/', '~'])
            || text.split_once('/').is_none_or(is_in_local_folder);
        let is_local = is_path || Path::new(text).exists();
        let hub = if is_local {
            return Ok(None);
        } else {
            network::hub()?
        };
        Ok(Source::parse(text, &hub).ok().map(|source| Self {
            network: Network::new(),
            hub,
            source,
            halt: OnceLock::new(),
        }))
    }

    /// With every GGUF file of its main branch, as `-hf` sees them.
    pub fn whole_repository(name: &str) -> Result<(Self, Vec<RemoteFile>)> {
        ensure!(
            RepositoryFile::is_repository_name(name),
            "-hf takes owner/repo, or owner/repo:QUANT"
        );
        let folder = RepositoryFile {
            repository: name.into(),
            revision: RepositoryFile::MAIN.into(),
            path: String::new(),
        };
        let (network, hub) = (Network::new(), network::hub()?);
        let files = block_on(hub::list_folder(&network, &hub, &folder))?;
        Ok((
            Self {
                network,
                hub,
                halt: OnceLock::new(),
                source: Source::Folder {
                    folder,
                    quantization: None,
                },
            },
            files,
        ))
    }

    /// Reads and merges the parts of one model.
    pub fn read(&self, files: &[RemoteFile], group: FileGroup) -> Result<scenario::File> {
        let read_part = |index: &usize| part(&files[*index].path, self.header(&files[*index])?);
        let parts: Result<_> = in_parallel(&group.files, read_part).into_iter().collect();
        let origin = files[group.files[0]].origin.clone();
        Ok(scenario::File {
            header: merge_shards(&group.path, parts?)?,
            origin: origin.map(|file| RepositoryFile {
                path: group.path.clone(),
                ..file
            }),
            path: group.path,
        })
    }

    pub fn files(&self) -> Result<Vec<RemoteFile>> {
        Ok(block_on(hub::list(&self.network, &self.hub, &self.source))?)
    }

    pub fn header(&self, file: &RemoteFile) -> Result<Header> {
        let header = match self.halt.get() {
            Some(error) => Err(error.clone()),
            None => block_on(hub::read_header(&self.network, &self.hub, file)),
        };
        if let Err(error) = &header
            && error.ends_reading()
        {
            self.halt.get_or_init(|| error.clone());
        }
        header.with_context(|| file.path.clone())
    }
}

/// No shell has expanded the home folder in a command that came as one word.
pub fn in_home(path: &str) -> String {
    match (Word::path(path), std::env::home_dir()) {
        (Word::InHome(rest), Some(home)) => format!("{}{rest}", home.display()),
        _ => path.to_owned(),
    }
}

/// A text file, or standard input for `-`. It reads one byte beyond `limit`, for the reader to refuse.
pub fn text(name: &str, limit: usize) -> Result<String> {
    let source: Box<dyn Read> = if name == "-" {
        Box::new(std::io::stdin())
    } else {
        Box::new(File::open(name).with_context(|| name.to_owned())?)
    };
    // PowerShell's > writes UTF-16.
    let mut decoder = encoding_rs_io::DecodeReaderBytesBuilder::new();
    let decoder = decoder
        .encoding(Some(encoding_rs::UTF_8))
        .bom_override(true)
        .build(source);
    let mut bytes = Vec::new();
    decoder
        .take(limit as u64 + 1)
        .read_to_end(&mut bytes)
        .with_context(|| name.to_owned())?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// One part of a model, which must be the part that its name says.
pub fn part(path: &str, header: Header) -> Result<Header> {
    check_part_number(path, &header)?;
    Ok(header)
}

pub fn local_file(path: &str) -> Result<scenario::File> {
    let named = local_header(path)?;
    if named.metadata.int("split.count") <= Some(1) {
        return Ok(scenario::File {
            header: merge_shards(path, vec![named])?,
            path: path.into(),
            origin: None,
        });
    }
    let paths = ShardName::siblings(path);
    let mut parts = vec![part(path, named)?];
    for other in paths
        .iter()
        .filter(|other| *other != path && Path::new(other).exists())
    {
        parts.push(part(
            other,
            local_header(other).with_context(|| other.clone())?,
        )?);
    }
    Ok(scenario::File {
        header: merge_shards(path, parts)?,
        path: paths[0].clone(),
        origin: None,
    })
}

/// For a name that is no file. It is not searched for unasked, as it may be a mistyped path.
pub fn search_hint(text: &str) -> String {
    let words = hub::search_words(text).filter(|_| !Path::new(text).exists());
    words
        .map(|words| format!(". To find it on the hub: headroom search {words}"))
        .unwrap_or_default()
}

/// A whole model or projector, from any one of its shards.
pub fn file(text: &str) -> Result<scenario::File> {
    let text = &in_home(text);
    let read = || match Remote::named(text)? {
        Some(remote) => {
            let files = remote.files()?;
            remote.read(&files, hub::choose_model(&files, &remote.source)?)
        }
        None => local_file(text).map_err(|error| anyhow!("{error:#}{}", search_hint(text))),
    };
    read().map_err(|error| anyhow!("{text}: {error:#}"))
}

/// The MTP head that `-hf` would fetch for a model that has no MTP blocks itself.
fn mtp_head(name: &str, model: &RepositoryFile) -> Result<Option<scenario::File>> {
    let (remote, files) = Remote::whole_repository(&model.repository)?;
    let tag = Repository::of(name).tag.filter(|_| !name.contains("://"));
    let head = hub::best_sidecar(&hub::paths_of(&files), &model.path, Sidecar::Mtp, tag);
    let group = head.and_then(|path| hub::group_of(&files, path));
    group.map(|group| remote.read(&files, group)).transpose()
}

pub fn subject(
    name: &str,
    projector: Option<&str>,
    draft: Option<&str>,
    uses_mtp: bool,
) -> Result<Subject> {
    let main = file(name)?;
    let mut loaded = Subject {
        model: Model::new(&main.path, main.header).context(main.path)?,
        origin: main.origin,
        projector_origin: None,
        draft_origin: None,
    };
    if let Some(found) = projector.map(file).transpose()? {
        loaded.model.projector =
            Some(Projector::new(&found.path, found.header).context(found.path)?);
        loaded.projector_origin = found.origin;
    }
    let draft = match (draft, &loaded.origin) {
        (Some(name), _) => Some(file(name)?),
        (None, Some(origin)) if uses_mtp && loaded.model.summary().mtp_blocks == 0 => {
            mtp_head(name, origin)?
        }
        (None, _) => None,
    };
    if let Some(found) = draft {
        loaded.model.draft = Some(Box::new(
            Model::new(&found.path, found.header).context(found.path)?,
        ));
        loaded.draft_origin = found.origin;
    }
    Ok(loaded)
}

/// The LoRA adapters that a launch names and that are on this disk. A launch that lacks one is not sized in full.
pub fn adapters(
    launch: &Launch,
    open: impl Fn(&str) -> Result<scenario::File>,
) -> Result<Vec<Adapter>> {
    let files = adapter_paths(launch)
        .into_iter()
        .filter_map(|path| open(path).ok());
    files
        .map(|file| Adapter::new(&file.path, file.header).context(file.path))
        .collect()
}
