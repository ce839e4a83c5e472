//! Reads headers a few at a time. The library changes only at the end, so a cancelled read loses nothing.

use std::rc::Rc;

use futures::{StreamExt, stream};
use gloo::file::Blob;
use gloo::file::futures::read_as_bytes;
use headroom::gguf::{FileGroup, check_part_number, group_shards};
use headroom::hub::{
    self, FoundRepository, Hub, HubError, PARALLEL_READS, RemoteFile, RepositoryFile,
};
use headroom::link::MAX_FILES;
use headroom::report::ShelfChoice;
use headroom::scenario::{File, Item, is_importance_matrix};
use headroom::{Bytes, Header, HeaderReader, merge_shards};

use super::fetch::Fetch;
use super::messages::{HubAccess, LocalFile, Progress, ReadOrder, Reply, Source};
use super::session::Session;

const QUOTED_CHARACTERS: usize = 200;

/// Why a file, or all of them, could not be read.
#[derive(Clone)]
struct Failure {
    text: String,
    cause: Option<HubError>,
}

impl Failure {
    fn of_hub(subject: &str, error: HubError) -> Self {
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
struct Outcome {
    items: Vec<Item>,
    failures: Vec<Failure>,
    found: Vec<FoundRepository>,
}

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

    async fn header(&self, fetch: &Fetch) -> Result<Header, Failure> {
        let path = self.path();
        let remote = async |hub, file| {
            hub::read_header(fetch, hub, file)
                .await
                .map_err(|error| Failure::of_hub(path, error))
        };
        let header = match self {
            Self::Local(local) => local_header(&Blob::from(local.file.clone()))
                .await
                .map_err(|why| format!("{path}: {why}"))?,
            Self::Remote(hub, file) => remote(hub, file).await?,
            // An example has no weights, and stands for the whole file.
            Self::Example(hub, file) => Header {
                missing: Bytes::ZERO,
                ..remote(hub, file).await?
            },
        };
        check_part_number(path, &header).map_err(|why| format!("{path}: {why}"))?;
        Ok(header)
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

fn hub_of(access: &HubAccess) -> Result<Hub, HubError> {
    Hub::new(&access.endpoint, &access.token)
}

async fn list_remote(
    fetch: &Fetch,
    text: &str,
    access: &HubAccess,
) -> Result<Vec<Input>, HubError> {
    let hub = hub_of(access)?;
    let files = hub::list(fetch, &hub, &hub::Source::parse(text, &hub)?).await?;
    Ok(files
        .into_iter()
        .map(|file| Input::Remote(hub.clone(), file))
        .collect())
}

/// The one file with the tag, by whatever name it has on the hub today.
async fn list_shelved(
    fetch: &Fetch,
    choice: &ShelfChoice,
    access: &HubAccess,
) -> Result<Vec<Input>, HubError> {
    let hub = hub_of(access)?;
    let source = hub::Source::parse(
        &format!("{}:{}", choice.repository, choice.quantization),
        &hub,
    )?;
    let files = hub::list(fetch, &hub, &source).await?;
    let mut wanted = hub::choose_model(&files, &source)?.files;
    let projectors = (0..files.len())
        .filter(|index| choice.has_projector && hub::is_projector_name(&files[*index].path));
    // The shelf's projectors are F16, which every card computes in.
    wanted.extend(projectors.min_by_key(|index| {
        !files[*index]
            .path
            .to_ascii_lowercase()
            .ends_with("-f16.gguf")
    }));
    Ok(wanted
        .into_iter()
        .map(|index| Input::Remote(hub.clone(), files[index].clone()))
        .collect())
}

fn list_examples(folder: &str, names: Vec<String>) -> Result<Vec<Input>, HubError> {
    let hub = Hub::new("", "")?;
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

fn file(
    group: &FileGroup,
    inputs: &[Input],
    headers: &[Result<Header, Failure>],
) -> Result<File, Failure> {
    let path = group.path.clone();
    let parts = group
        .files
        .iter()
        .map(|index| headers[*index].clone())
        .collect::<Result<_, _>>()?;
    let header = merge_shards(&path, parts).map_err(|why| format!("{path}: {why}"))?;
    let origin = match &inputs[group.files[0]] {
        Input::Remote(_, file) => file.origin.clone().map(|origin| RepositoryFile {
            path: path.clone(),
            ..origin
        }),
        _ => None,
    };
    Ok(File {
        path,
        header,
        origin,
    })
}

/// A failure that all the other files would share ends the reading, so that a part is never taken for the whole.
async fn read_all(
    fetch: &Fetch,
    inputs: Vec<Input>,
    reply: &impl Fn(Reply),
) -> Result<Outcome, Failure> {
    let groups = group_shards(&inputs.iter().map(Input::path).collect::<Vec<_>>());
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
        .map(async |(index, input)| (index, input.header(fetch).await))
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

fn shelved_items(session: &Session, choice: &ShelfChoice) -> Option<Vec<Item>> {
    let choosing = session.choosing.borrow();
    let shelved = choosing.shelf.as_ref()?.find(&choice.repository)?;
    let file = shelved
        .files
        .iter()
        .find(|file| file.quantization == choice.quantization)?;
    let projector = shelved.projector.as_ref().filter(|_| choice.has_projector);
    [file]
        .into_iter()
        .chain(projector)
        .map(|file| file.item().ok())
        .collect()
}

async fn carry_out(
    session: &Session,
    fetch: &Fetch,
    source: Source,
    reply: &impl Fn(Reply),
) -> Result<Outcome, Failure> {
    let (inputs, shelved) = match source {
        Source::Local(files) => (Ok(files.into_iter().map(Input::Local).collect()), None),
        Source::Examples { folder, names } => (
            list_examples(&folder, names).map_err(|error| Failure::of_hub(&folder, error)),
            None,
        ),
        Source::Remote { text, access } => {
            let about_text = |error| Failure::of_hub(&text, error);
            if let Some(words) = hub::search_words(&text) {
                let found = hub::search(fetch, &hub_of(&access).map_err(about_text)?, &words)
                    .await
                    .map_err(about_text)?;
                return Ok(Outcome {
                    found,
                    ..Outcome::default()
                });
            }
            (
                list_remote(fetch, &text, &access).await.map_err(about_text),
                None,
            )
        }
        Source::Shelf { choice, access } => {
            let inputs = list_shelved(fetch, &choice, &access).await;
            (
                inputs.map_err(|error| Failure::of_hub(&choice.repository, error)),
                Some(choice),
            )
        }
    };
    let outcome = match inputs {
        Ok(inputs) => read_all(fetch, inputs, reply).await,
        Err(failure) => Err(failure),
    };
    let Some(choice) = shelved else {
        return outcome;
    };
    let mut outcome = outcome.unwrap_or_else(|failure| Outcome {
        failures: vec![failure],
        ..Outcome::default()
    });
    if !outcome.failures.is_empty() {
        outcome.items = shelved_items(session, &choice).unwrap_or_default();
    }
    Ok(outcome)
}

pub async fn read(session: Rc<Session>, order: ReadOrder, reply: impl Fn(Reply)) {
    let fetch = Fetch(session.begin_reading());
    let Outcome {
        items,
        failures,
        found,
    } = carry_out(&session, &fetch, order.source, &reply)
        .await
        .unwrap_or_else(|failure| Outcome {
            failures: vec![failure],
            ..Outcome::default()
        });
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
