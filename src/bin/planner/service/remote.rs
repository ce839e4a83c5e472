//! Files that are read over HTTP: those of a name or a URL, of the shelf, and the site's examples.

use futures::future::LocalBoxFuture;
use headroom::hub::{self, Hub, HubError, RemoteFile, RepositoryFile};
use headroom::report::ShelfChoice;
use headroom::scenario::Item;
use headroom::shelf::{BUILT_IN, Shelf};
use headroom::{Bytes, Header};

use super::fetch::Fetch;
use super::reading::{Failure, Input, Outcome, read_all};
use crate::protocol::messages::{HubAccess, RemoteSource, Reply};

struct Listed {
    hub: Hub,
    file: RemoteFile,
    /// An example has no weights, and stands for the whole file.
    is_example: bool,
}

impl Listed {
    fn new(hub: &Hub, file: RemoteFile) -> Self {
        Self {
            hub: hub.clone(),
            file,
            is_example: false,
        }
    }
}

impl Input for Listed {
    fn path(&self) -> &str {
        &self.file.path
    }

    fn header<'a>(&'a self, fetch: &'a Fetch) -> LocalBoxFuture<'a, Result<Header, Failure>> {
        Box::pin(async {
            let header = hub::read_header(fetch, &self.hub, &self.file).await;
            let mut header = header.map_err(|error| Failure::of_hub(self.path(), error))?;
            if self.is_example {
                header.missing = Bytes::ZERO;
            }
            Ok(header)
        })
    }

    fn origin(&self) -> Option<RepositoryFile> {
        self.file.origin.clone()
    }
}

fn hub_of(access: &HubAccess) -> Result<Hub, HubError> {
    Hub::new(&access.endpoint, &access.token)
}

async fn list_named(
    fetch: &Fetch,
    text: &str,
    access: &HubAccess,
) -> Result<Vec<Listed>, HubError> {
    let hub = hub_of(access)?;
    let files = hub::list(fetch, &hub, &hub::Source::parse(text, &hub)?).await?;
    Ok(files
        .into_iter()
        .map(|file| Listed::new(&hub, file))
        .collect())
}

/// The one file with the tag, by whatever name it has on the hub today.
async fn list_shelved(
    fetch: &Fetch,
    choice: &ShelfChoice,
    access: &HubAccess,
) -> Result<Vec<Listed>, HubError> {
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
        .map(|index| Listed::new(&hub, files[index].clone()))
        .collect())
}

fn list_examples(folder: &str, names: Vec<String>) -> Result<Vec<Listed>, HubError> {
    let hub = Hub::new("", "")?;
    let file = |path: String| RemoteFile {
        url: format!("{folder}{path}"),
        path,
        size: None,
        origin: None,
    };
    Ok(names
        .into_iter()
        .map(|name| Listed {
            is_example: true,
            ..Listed::new(&hub, file(name))
        })
        .collect())
}

fn shelved_items(choice: &ShelfChoice) -> Option<Vec<Item>> {
    let shelf = Shelf::read(BUILT_IN).ok()?;
    let shelved = shelf.find(&choice.repository)?;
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

pub async fn read(
    fetch: &Fetch,
    source: RemoteSource,
    reply: &dyn Fn(Reply),
) -> Result<Outcome, Failure> {
    let read = async |subject: &str, listed: Result<Vec<Listed>, HubError>| {
        let listed = listed.map_err(|error| Failure::of_hub(subject, error))?;
        read_all(fetch, listed.iter().map(|file| file as _).collect(), reply).await
    };
    match source {
        RemoteSource::Examples { folder, names } => {
            read(&folder, list_examples(&folder, names)).await
        }
        RemoteSource::Named { text, access } => {
            let Some(words) = hub::search_words(&text) else {
                return read(&text, list_named(fetch, &text, &access).await).await;
            };
            let about_text = |error| Failure::of_hub(&text, error);
            let found = hub::search(fetch, &hub_of(&access).map_err(about_text)?, &words).await;
            Ok(Outcome {
                found: found.map_err(about_text)?,
                ..Outcome::default()
            })
        }
        RemoteSource::Shelf { choice, access } => {
            let listed = list_shelved(fetch, &choice, &access).await;
            let outcome = read(&choice.repository, listed).await;
            let mut outcome = outcome.unwrap_or_else(Outcome::from);
            if !outcome.failures.is_empty() {
                outcome.items = shelved_items(&choice).unwrap_or_default();
            }
            Ok(outcome)
        }
    }
}
