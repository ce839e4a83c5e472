//! From a path, a repository or a URL to a model.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Mutex;

use anyhow::{Context, Result, anyhow, bail, ensure};
use futures::executor::block_on;
use headroom::gguf::{ShardName, is_model_file_name};
use headroom::hub::{self, Hub, PARALLEL_READS, RemoteFile, RepositoryFile, Source};
use headroom::model::Projector;
use headroom::scenario::{self, Subject};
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
        }))
    }

    pub fn files(&self) -> Result<Vec<RemoteFile>> {
        Ok(block_on(hub::list(&self.network, &self.hub, &self.source))?)
    }

    pub fn header(&self, file: &RemoteFile) -> Result<Header> {
        block_on(hub::read_header(&self.network, &self.hub, file))
            .with_context(|| file.path.clone())
    }
}

/// No shell has expanded the `~` of a command that came as one word.
fn in_home(path: &str) -> String {
    let expanded = path
        .strip_prefix("~/")
        .zip(std::env::home_dir())
        .map(|(rest, home)| home.join(rest));
    expanded.map_or(path.into(), |path| path.to_string_lossy().into_owned())
}

/// A whole model or projector, from any one of its shards.
pub fn file(text: &str) -> Result<scenario::File> {
    let text = &in_home(text);
    let read = || match Remote::named(text)? {
        Some(remote) => {
            let files = remote.files()?;
            let group = hub::choose_model(&files, &remote.source)?;
            let parts: Result<_> = in_parallel(&group.files, |index| remote.header(&files[*index]))
                .into_iter()
                .collect();
            let origin = files[group.files[0]]
                .origin
                .clone()
                .map(|file| RepositoryFile {
                    path: group.path.clone(),
                    ..file
                });
            Ok(scenario::File {
                header: merge_shards(&group.path, parts?)?,
                path: group.path,
                origin,
            })
        }
        None => {
            let mut parts = vec![local_header(text)?];
            let paths = ShardName::siblings(text);
            for path in paths
                .iter()
                .filter(|path| *path != text && Path::new(path).exists())
            {
                parts.push(local_header(path).with_context(|| path.clone())?);
            }
            let is_split = parts[0].metadata.int("split.count") > Some(1);
            let path = if is_split { paths[0].as_str() } else { text };
            parts.truncate(if is_split { paths.len() } else { 1 });
            Ok(scenario::File {
                header: merge_shards(text, parts)?,
                path: path.into(),
                origin: None,
            })
        }
    };
    read().map_err(|error: anyhow::Error| anyhow!("{text}: {error:#}"))
}

pub fn subject(name: &str, projector: Option<&str>, draft: Option<&str>) -> Result<Subject> {
    let scenario::File {
        path,
        header,
        origin,
    } = file(name)?;
    let mut loaded = Subject {
        model: Model::new(&path, header).context(path)?,
        origin,
        projector_origin: None,
        draft_origin: None,
    };
    if let Some(scenario::File {
        path,
        header,
        origin,
    }) = projector.map(file).transpose()?
    {
        loaded.model.projector = Some(Projector::new(&path, header).context(path)?);
        loaded.projector_origin = origin;
    }
    if let Some(draft) = draft.map(|name| subject(name, None, None)).transpose()? {
        loaded.model.draft = Some(Box::new(draft.model));
        loaded.draft_origin = draft.origin;
    }
    Ok(loaded)
}
