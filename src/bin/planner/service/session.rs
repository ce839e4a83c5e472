//! What the worker keeps between messages.

use std::cell::{Cell, RefCell};

use headroom::link::{self, FileLines, Link};
use headroom::report::LargestContexts;
use headroom::scenario::{Item, Library, Scenario};
use web_sys::{AbortController, AbortSignal};

use super::choosing::{Choosing, Upgrading};
use super::comparing::Comparing;
use crate::protocol::messages::{Files, LocalFile, Opened};

#[derive(Default)]
pub struct Session {
    pub library: RefCell<Library>,
    pub edition: Cell<u32>,
    pub file_lines: RefCell<FileLines>,
    /// The number of the newest question. Work on any other stops.
    pub newest_question: Cell<u32>,
    /// The scenario that was last answered.
    pub answered: RefCell<Scenario>,
    pub largest_contexts: RefCell<LargestContexts>,
    pub comparing: RefCell<Comparing>,
    pub choosing: RefCell<Choosing>,
    pub upgrading: RefCell<Upgrading>,
    /// The files for the next order to read local ones.
    pub held: RefCell<Vec<LocalFile>>,
    reading: RefCell<Option<AbortController>>,
}

impl Session {
    pub fn model_has_changed(&self) {
        self.largest_contexts.take();
    }

    pub fn hold(&self, start: usize, files: Vec<LocalFile>) {
        let mut held = self.held.borrow_mut();
        held.truncate(start);
        held.extend(files);
    }

    /// Drops all that followed from the files as they were.
    pub fn library_has_changed(&self) -> Files {
        let library = self.library.borrow();
        self.edition.set(self.edition.get() + 1);
        self.file_lines.replace(FileLines::of(&library));
        self.model_has_changed();
        self.comparing.take();
        self.upgrading.take();
        Files {
            edition: self.edition.get(),
            paths: library
                .items
                .iter()
                .map(|item| item.path().into())
                .collect(),
            rest_of_repository: library.rest_of_repository(),
            models: library.models().map(|(index, _)| index).collect(),
        }
    }

    /// A link that cannot be opened changes nothing.
    pub fn open(&self, fragment: &str, paths: Vec<String>) -> Result<Opened, String> {
        let link = link::is_link(fragment)
            .then(|| link::decode(fragment))
            .transpose();
        let (scenario, mut files, problems) = match link.map_err(|error| error.to_string())? {
            Some(Link {
                scenario,
                files,
                problems,
            }) => (Some(scenario), files, problems),
            None => Default::default(),
        };
        // A repository's file has its path in the link, which may have left others out.
        for (file, path) in files
            .iter_mut()
            .zip(paths)
            .filter(|(file, _)| file.origin.is_none())
        {
            file.path = path;
        }
        let items = files.into_iter().map(Item::new).collect::<Result<_, _>>()?;
        self.cancel_reading();
        self.library.replace(Library { items });
        Ok(Opened {
            scenario,
            problems,
            files: self.library_has_changed(),
        })
    }

    pub fn cancel_reading(&self) {
        if let Some(reading) = self.reading.take() {
            reading.abort();
        }
    }

    /// Cancels the reading before it. The signal says when this one is cancelled.
    pub fn begin_reading(&self) -> AbortSignal {
        self.cancel_reading();
        let reading = AbortController::new().expect("a worker has AbortController");
        self.reading.borrow_mut().insert(reading).signal()
    }
}
