//! Reads headers a few at a time. The library changes only at the end, so a cancelled read loses nothing.

use futures::future::LocalBoxFuture;
use futures::{StreamExt, stream};
use gloo::file::Blob;
use gloo::file::futures::read_as_bytes;
use headroom::gguf::{FileGroup, check_part_number, group_shards};
use headroom::hub::{FoundRepository, HubError, PARALLEL_READS, RepositoryFile};
use headroom::link::MAX_FILES;
use headroom::scenario::{File, Item, is_importance_matrix};
use headroom::{Header, HeaderReader, merge_shards};

use super::fetch::Fetch;
use super::remote;
use super::session::Session;
use crate::protocol::messages::{LocalFile, Progress, ReadOrder, Reply, Source};

const QUOTED_CHARACTERS: usize = 200;

/// Why a file, or all of them, could not be read.
#[derive(Clone)]
pub struct Failure {
    text: String,
    cause: Option<HubError>,
}

impl Failure {
    pub fn of_hub(subject: &str, error: HubError) -> Self {
        let subject: String = subject.trim().chars().take(QUOTED_CHARACTERS).collect();
        Self {
            text: format!("{subject}: {error}"),
            cause: Some(error),
        }
    }
}

impl From<String> for Failure {
    fn from(text: String) -> Self {
        Self { text, cause: None }
    }
}

/// What an order has brought.
#[derive(Default)]
pub struct Outcome {
    pub items: Vec<Item>,
    pub failures: Vec<Failure>,
    pub found: Vec<FoundRepository>,
}

impl From<Failure> for Outcome {
    fn from(failure: Failure) -> Self {
        Self {
            failures: vec![failure],
            ..Self::default()
        }
    }
}

/// A file whose header can be read.
pub trait Input {
    fn path(&self) -> &str;

    fn header<'a>(&'a self, fetch: &'a Fetch) -> LocalBoxFuture<'a, Result<Header, Failure>>;

    fn origin(&self) -> Option<RepositoryFile> {
        None
    }
}

impl Input for LocalFile {
    fn path(&self) -> &str {
        &self.path
    }

    fn header<'a>(&'a self, _: &'a Fetch) -> LocalBoxFuture<'a, Result<Header, Failure>> {
        Box::pin(async {
            let header = local_header(&Blob::from(self.file.clone())).await;
            header.map_err(|why| format!("{}: {why}", self.path).into())
        })
    }
}

async fn checked_header(input: &dyn Input, fetch: &Fetch) -> Result<Header, Failure> {
    let (path, header) = (input.path(), input.header(fetch).await?);
    check_part_number(path, &header).map_err(|why| format!("{path}: {why}"))?;
    Ok(header)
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

fn file(
    group: &FileGroup,
    inputs: &[&dyn Input],
    headers: &[Result<Header, Failure>],
) -> Result<File, Failure> {
    let path = group.path.clone();
    let parts = group
        .files
        .iter()
        .map(|index| headers[*index].clone())
        .collect::<Result<_, _>>()?;
    let header = merge_shards(&path, parts).map_err(|why| format!("{path}: {why}"))?;
    let origin = inputs[group.files[0]].origin();
    let origin = origin.map(|origin| RepositoryFile {
        path: path.clone(),
        ..origin
    });
    Ok(File {
        path,
        header,
        origin,
    })
}

/// A failure that all the other files would share ends the reading, so that a part is never taken for the whole.
pub async fn read_all(
    fetch: &Fetch,
    inputs: Vec<&dyn Input>,
    reply: &dyn Fn(Reply),
) -> Result<Outcome, Failure> {
    let groups = group_shards(&inputs.iter().map(|input| input.path()).collect::<Vec<_>>());
    match groups.len() {
        0 => return Err(
            "There is no GGUF file here. Choose a model's .gguf file, or a folder that has some."
                .to_string()
                .into(),
        ),
        1..=MAX_FILES => {}
        count => return Err(format!(
            "There are {count} GGUF files here, and the limit is {MAX_FILES}. Choose a subfolder."
        )
        .into()),
    }
    let mut reads = stream::iter(inputs.iter().enumerate())
        .map(async |(index, input)| (index, checked_header(*input, fetch).await))
        .buffer_unordered(PARALLEL_READS);
    let mut headers = vec![Ok(Header::default()); inputs.len()];
    for done in 0..inputs.len() {
        if fetch.0.aborted() {
            return Err(HubError::Cancelled.to_string().into());
        }
        reply(Reply::Progress(Progress {
            done,
            all: inputs.len(),
        }));
        match reads.next().await {
            Some((_, Err(failure)))
                if failure.cause.as_ref().is_some_and(HubError::ends_reading) =>
            {
                return Err(failure);
            }
            Some((index, header)) => headers[index] = header,
            None => break,
        }
    }
    let mut outcome = Outcome::default();
    for group in &groups {
        match file(group, &inputs, &headers) {
            Ok(file) if groups.len() > 1 && is_importance_matrix(&file.header) => {}
            file => match file.and_then(|file| Ok(Item::new(file)?)) {
                Ok(item) => outcome.items.push(item),
                Err(failure) => outcome.failures.push(failure),
            },
        }
    }
    Ok(outcome)
}

pub async fn read(session: &Session, order: ReadOrder, reply: &dyn Fn(Reply)) {
    let fetch = Fetch(session.begin_reading());
    let outcome = match order.source {
        Source::Held => {
            let files = session.held.take();
            let inputs = files.iter().map(|file| file as _).collect();
            read_all(&fetch, inputs, reply).await
        }
        Source::Remote(source) => remote::read(&fetch, source, reply).await,
    };
    let Outcome {
        items,
        failures,
        found,
    } = outcome.unwrap_or_else(Outcome::from);
    if fetch.0.aborted() {
        return;
    }
    // Requests that were under way when another failed are still open.
    session.cancel_reading();
    let wait = failures
        .iter()
        .filter_map(|failure| failure.cause.as_ref()?.retry_after())
        .max();
    let mut arrival = session
        .library
        .borrow_mut()
        .receive(items, order.intent, order.selection);
    arrival
        .problems
        .extend(failures.into_iter().map(|failure| failure.text));
    reply(Reply::Received(arrival, session.library_has_changed()));
    if let Some(seconds) = wait {
        reply(Reply::MayRetry(seconds));
    }
    if !found.is_empty() {
        reply(Reply::Found(found));
    }
}
