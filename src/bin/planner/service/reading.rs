//! Reads headers a few at a time. The library changes only at the end, so a cancelled read loses nothing.

use std::rc::Rc;

use futures::{StreamExt, stream};
use gloo::file::Blob;
use gloo::file::futures::read_as_bytes;
use headroom::gguf::{FileGroup, check_part_number, group_shards};
use headroom::hub::{self, Hub, HubError, PARALLEL_READS, RemoteFile, RepositoryFile};
use headroom::link::MAX_FILES;
use headroom::scenario::{File, Item};
use headroom::{Bytes, Header, HeaderReader, merge_shards};

use super::fetch::Fetch;
use super::messages::{LocalFile, Progress, ReadOrder, Reply, Source};
use super::session::Session;

const QUOTED_CHARACTERS: usize = 200;

enum Input {
    Local(LocalFile),
    Remote(Hub, RemoteFile),
    Example(Hub, RemoteFile),
}

impl Input {
    fn path(&self) -> &str {
        match self {
            Self::Local(local) => &local.path,
            Self::Remote(_, file) | Self::Example(_, file) => &file.path,
        }
    }

    async fn header(&self, fetch: &Fetch) -> Result<Header, String> {
        let remote = async |hub, file| {
            hub::read_header(fetch, hub, file)
                .await
                .map_err(|error| error.to_string())
        };
        let header = match self {
            Self::Local(local) => local_header(&Blob::from(local.file.clone())).await,
            Self::Remote(hub, file) => remote(hub, file).await,
            // An example has no weights, and stands for the whole file.
            Self::Example(hub, file) => remote(hub, file).await.map(|header| Header {
                missing: Bytes::ZERO,
                ..header
            }),
        };
        header.map_err(|why| format!("{}: {why}", self.path()))
    }
}

async fn local_header(file: &Blob) -> Result<Header, String> {
    let mut reader = HeaderReader::new(Some(file.size()));
    while reader.received() < file.size() {
        let slice = file.slice(
            reader.received(),
            reader.received() + reader.next_chunk_size() as u64,
        );
        let unreadable = |_| "the browser cannot read it. If it is still downloading or has moved, add it again.";
        let bytes = read_as_bytes(&slice).await.map_err(unreadable)?;
        match reader.feed(&bytes).map_err(|error| error.to_string())? {
            Some(header) => return Ok(header),
            None if bytes.is_empty() => break,
            None => {}
        }
    }
    Err(reader.cut_short().to_string())
}

async fn list_remote(
    fetch: &Fetch,
    text: &str,
    endpoint: &str,
    token: &str,
) -> Result<Vec<Input>, HubError> {
    let hub = Hub::new(endpoint, token)?;
    let files = hub::list(fetch, &hub, &hub::Source::parse(text, &hub)?).await?;
    Ok(files
        .into_iter()
        .map(|file| Input::Remote(hub.clone(), file))
        .collect())
}

async fn list(fetch: &Fetch, source: Source) -> Result<Vec<Input>, String> {
    match source {
        Source::Local(files) => Ok(files.into_iter().map(Input::Local).collect()),
        Source::Remote {
            text,
            endpoint,
            token,
        } => {
            let name: String = text.trim().chars().take(QUOTED_CHARACTERS).collect();
            list_remote(fetch, &text, &endpoint, &token)
                .await
                .map_err(|error| format!("{name}: {error}"))
        }
        Source::Examples { folder, names } => {
            let hub = Hub::new("", "").map_err(|error| error.to_string())?;
            let file = |path: String| RemoteFile {
                url: format!("{folder}{path}"),
                path,
                size: None,
                origin: None,
            };
            Ok(names
                .into_iter()
                .map(|name| Input::Example(hub.clone(), file(name)))
                .collect())
        }
    }
}

fn item(
    group: &FileGroup,
    inputs: &[Input],
    headers: &[Result<Header, String>],
) -> Result<Item, String> {
    let path = group.path.clone();
    let parts: Vec<Header> = group
        .files
        .iter()
        .map(|index| headers[*index].clone())
        .collect::<Result<_, _>>()?;
    for (index, part) in group.files.iter().zip(&parts) {
        check_part_number(inputs[*index].path(), part).map_err(|why| format!("{path}: {why}"))?;
    }
    let header = merge_shards(&path, parts).map_err(|why| format!("{path}: {why}"))?;
    let origin = match &inputs[group.files[0]] {
        Input::Remote(_, file) => file.origin.clone().map(|origin| RepositoryFile {
            path: path.clone(),
            ..origin
        }),
        _ => None,
    };
    Item::new(File {
        path,
        header,
        origin,
    })
}

/// Each model or projector, or why it cannot be used.
async fn items(
    fetch: &Fetch,
    source: Source,
    reply: &impl Fn(Reply),
) -> Result<Vec<Result<Item, String>>, String> {
    let inputs = list(fetch, source).await?;
    let groups = group_shards(&inputs.iter().map(Input::path).collect::<Vec<_>>());
    match groups.len() {
        0 => return Err(
            "There is no GGUF file here. Choose a model's .gguf file, or a folder that has some."
                .into(),
        ),
        1..=MAX_FILES => {}
        count => {
            return Err(format!(
                "There are {count} GGUF files here, and the limit is {MAX_FILES}. Choose a subfolder."
            ));
        }
    }
    let mut reads = stream::iter(&inputs)
        .map(|input| input.header(fetch))
        .buffered(PARALLEL_READS);
    let mut headers = Vec::new();
    while headers.len() < inputs.len() {
        if fetch.0.aborted() {
            return Err(HubError::Cancelled.to_string());
        }
        reply(Reply::Progress(Progress {
            done: headers.len(),
            all: inputs.len(),
        }));
        headers.extend(reads.next().await);
    }
    Ok(groups
        .iter()
        .map(|group| item(group, &inputs, &headers))
        .collect())
}

pub async fn read(session: Rc<Session>, order: ReadOrder, reply: impl Fn(Reply)) {
    let fetch = Fetch(session.begin_reading());
    let outcomes = items(&fetch, order.source, &reply)
        .await
        .unwrap_or_else(|why| vec![Err(why)]);
    if fetch.0.aborted() {
        return;
    }
    let (mut items, mut problems) = (Vec::new(), Vec::new());
    for outcome in outcomes {
        match outcome {
            Ok(item) => items.push(item),
            Err(problem) => problems.push(problem),
        }
    }
    let mut arrival = session
        .library
        .borrow_mut()
        .receive(items, order.intent, order.selection);
    arrival.problems.extend(problems);
    reply(Reply::Received(arrival, session.library_has_changed()));
}
