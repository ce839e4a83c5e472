//! Reads headers a few at a time onto the shelf. The old models stay until a new one has arrived.

use std::cell::{Cell, RefCell};
use std::pin::Pin;
use std::rc::Rc;
use std::sync::Arc;

use headroom::gguf::{FileGroup, group_shards};
use headroom::hub::{self, Hub, PARALLEL_READS, RemoteFile, RepositoryFile, Source};
use headroom::link::{File, Key, MAX_FILES};
use headroom::{Header, ModelError, merge_shards};
use wasm_bindgen::UnwrapThrowExt;
use web_sys::AbortController;

use crate::fetch::Fetch;
use crate::page::{Page, Status};
use crate::shelf::Item;
use crate::{browser, files};

pub enum Input {
    Local(web_sys::File),
    Remote(Hub, RemoteFile),
    /// A header without weights, from this site.
    Example(Hub, RemoteFile),
}

type Listing = Pin<Box<dyn Future<Output = Result<Vec<(String, Input)>, String>>>>;

thread_local! {
    static RUNNING: RefCell<Option<AbortController>> = const { RefCell::new(None) };
}

struct Load {
    page: Page,
    fetch: Fetch,
    inputs: Vec<(String, Input)>,
    groups: Vec<FileGroup>,
    /// The files still to read, each with its group, and the headers that wait for the rest of theirs.
    queue: RefCell<Vec<(usize, usize)>>,
    parts: RefCell<Vec<Vec<Result<Header, String>>>>,
    /// Projectors wait until it is clear which model they come with.
    projectors: RefCell<Vec<Arc<Item>>>,
    models: Cell<usize>,
    readers: Cell<usize>,
}

pub fn cancel(page: Page) {
    RUNNING.take().inspect(AbortController::abort);
    page.status.write().progress = None;
}

pub fn start(page: Page, list: Box<dyn FnOnce(Fetch) -> Listing>) {
    cancel(page);
    let controller = AbortController::new().unwrap_throw();
    let fetch = Fetch(controller.signal());
    RUNNING.set(Some(controller));
    *page.status.write() = Status {
        errors: Vec::new(),
        progress: Some((0, 0)),
    };
    browser::spawn(Box::pin(async move {
        let listed = list(fetch.clone())
            .await
            .and_then(|inputs| Load::new(page, fetch.clone(), inputs));
        match listed {
            _ if fetch.0.aborted() => {}
            Ok(load) => (0..PARALLEL_READS)
                .for_each(|_| browser::spawn(Box::pin(Rc::clone(&load).read_queue()))),
            Err(message) => {
                *page.status.write() = Status {
                    errors: vec![message],
                    progress: None,
                }
            }
        }
    }));
}

pub fn open_remote(page: Page, text: String) {
    let endpoint = page
        .settings
        .read_untracked()
        .get(Key::Endpoint)
        .trim()
        .to_string();
    let endpoint = if endpoint.is_empty() {
        option_env!("HEADROOM_HF_ENDPOINT").unwrap_or_default()
    } else {
        &endpoint
    };
    let hub = Hub::new(endpoint, &page.scratch.read_untracked().token);
    let name: String = text.trim().chars().take(200).collect();
    let list = async move |fetch: Fetch| {
        let hub = hub?;
        let files = hub::list(&fetch, &hub, &Source::parse(&text, &hub)?).await?;
        Ok::<_, hub::HubError>(
            files
                .into_iter()
                .map(|file| (file.path.clone(), Input::Remote(hub.clone(), file)))
                .collect(),
        )
    };
    start(
        page,
        Box::new(move |fetch| {
            Box::pin(async move {
                list(fetch)
                    .await
                    .map_err(|error| format!("{name}: {error}"))
            })
        }),
    );
}

pub fn open_example(page: Page, names: &'static [&str]) {
    let input = |name: &&str| {
        let file = RemoteFile {
            path: (*name).into(),
            url: format!("examples/{name}"),
            size: None,
            origin: None,
        };
        Ok((
            file.path.clone(),
            Input::Example(Hub::new("", "").map_err(|error| error.to_string())?, file),
        ))
    };
    start(
        page,
        Box::new(move |_| Box::pin(async move { names.iter().map(input).collect() })),
    );
}

impl Load {
    fn new(page: Page, fetch: Fetch, inputs: Vec<(String, Input)>) -> Result<Rc<Self>, String> {
        let groups = group_shards(
            &inputs
                .iter()
                .map(|(path, _)| path.as_str())
                .collect::<Vec<_>>(),
        );
        if !(1..=MAX_FILES).contains(&groups.len()) {
            return Err(format!(
                "There are {} GGUF models here. Choose from 1 to {MAX_FILES}.",
                groups.len()
            ));
        }
        let files = groups
            .iter()
            .enumerate()
            .flat_map(|(index, group)| group.files.iter().map(move |file| (index, *file)));
        page.status.write().progress = Some((0, inputs.len()));
        Ok(Rc::new(Self {
            queue: RefCell::new(files.rev().collect()),
            parts: RefCell::new(vec![Vec::new(); groups.len()]),
            projectors: RefCell::default(),
            models: Cell::new(0),
            readers: Cell::new(PARALLEL_READS),
            page,
            fetch,
            inputs,
            groups,
        }))
    }

    async fn read(&self, input: &Input) -> Result<Header, String> {
        match input {
            Input::Local(file) => files::read_header(file).await,
            Input::Remote(hub, file) | Input::Example(hub, file) => {
                let header = hub::read_header(&self.fetch, hub, file)
                    .await
                    .map_err(|error| error.to_string())?;
                Ok(if let Input::Example(..) = input {
                    Header {
                        missing: headroom::Bytes::ZERO,
                        ..header
                    }
                } else {
                    header
                })
            }
        }
    }

    async fn read_queue(self: Rc<Self>) {
        let next = || self.queue.borrow_mut().pop();
        while let Some((group, file)) = next() {
            let (path, input) = &self.inputs[file];
            let header = self
                .read(input)
                .await
                .map_err(|why| format!("{path}: {why}"));
            if self.fetch.0.aborted() {
                return;
            }
            self.page
                .status
                .write()
                .progress
                .iter_mut()
                .for_each(|(done, _)| *done += 1);
            self.take_part(group, header);
        }
        if self.readers.replace(self.readers.get() - 1) == 1 {
            self.add_projectors();
            self.page.status.write().progress = None;
            self.reveal_result().await;
        }
    }

    /// On a small screen, the result would otherwise appear out of sight.
    async fn reveal_result(&self) {
        if self.models.get() > 0 && self.page.status.read_untracked().errors.is_empty() {
            browser::sleep(0).await;
            browser::reveal("summary");
        }
    }

    fn take_part(&self, index: usize, header: Result<Header, String>) {
        let (group, parts) = (&self.groups[index], &mut self.parts.borrow_mut()[index]);
        parts.push(header);
        if parts.len() < group.files.len() {
            return;
        }
        let input = &self.inputs[group.files[0]].1;
        let origin = if let Input::Remote(_, file) = input {
            file.origin.clone()
        } else {
            None
        };
        let origin = origin.map(|file| RepositoryFile {
            path: group.path.clone(),
            ..file
        });
        let parts: Result<Vec<Header>, String> = std::mem::take(parts).into_iter().collect();
        let header = parts.and_then(|parts| {
            merge_shards(&group.path, parts).map_err(|why| format!("{}: {why}", group.path))
        });
        match header.and_then(|header| {
            Item::new(File {
                path: group.path.clone(),
                header,
                origin,
            })
        }) {
            Ok(item) if item.model().is_none() => self.projectors.borrow_mut().push(item),
            Ok(item) => {
                if self.models.replace(self.models.get() + 1) == 0 {
                    self.page.clear_shelf(matches!(input, Input::Example(..)));
                }
                self.page.shelf.write().items.push(item);
            }
            Err(message) => self.page.complain(message),
        }
    }

    /// A projector that is dropped with one model, or onto one that it suits, is taken to be wanted.
    fn add_projectors(&self) {
        let (page, projectors) = (self.page, self.projectors.take());
        let model = page.model.read_untracked().clone();
        let is_local = !matches!(self.inputs[0].1, Input::Remote(..));
        for item in projectors {
            let suits = model
                .as_ref()
                .zip(item.projector())
                .is_some_and(|(model, projector)| projector.suits(model));
            if self.models.get() == 0 && !suits {
                page.complain(format!("{}: {}", item.path, ModelError::Projector));
                continue;
            }
            let index = page.shelf.read_untracked().items.len();
            page.shelf.write().items.push(item);
            if self.models.get() == 0 || (self.models.get() == 1 && is_local) {
                page.set(Key::Projector, &index.to_string());
            }
        }
    }
}
