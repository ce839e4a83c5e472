//! Has the worker read files, and takes what it made of them.

use gloo::timers::future::TimeoutFuture;
use gloo::worker::WorkerBridge;
use headroom::scenario::{Arrival, Intent, View};
use leptos::prelude::*;
use leptos::task::spawn_local;

use super::worker::Planner;
use super::{FIRST_COMPARISON_LINES, Page};
use crate::io::address;
use crate::protocol::messages::{
    Files, LocalFile, Progress, ReadOrder, RemoteSource, Reply, Request, Source,
};

const FILES_AT_A_TIME: usize = 20;

impl Page {
    /// The line for reading. It stays open, as a reply may cross a Cancel and still has to be taken.
    pub(super) fn open_reading_line(self) -> WorkerBridge<Planner> {
        self.worker.line(move |reply| match reply {
            Reply::Progress(progress) if self.progress.read_untracked().is_some() => {
                self.progress.set(Some(progress))
            }
            Reply::Received(arrival, files) => self.take_files(arrival, files),
            Reply::Found(found) => self.remote.found.set(found),
            Reply::MayRetry(seconds) => self.allow_retry(seconds),
            _ => {}
        })
    }

    /// Clears what is left of the reading before, and gives the number of this one.
    fn begin_reading(self) -> u32 {
        self.problems.set(Vec::new());
        self.remote.clear();
        self.possible_draft.set(None);
        self.progress.set(Some(Progress::default()));
        *self.readings.write_value() += 1;
        self.readings.get_value()
    }

    /// The browser takes a while to pass each file on, so they go a few at a time.
    pub fn read_local(self, files: Vec<LocalFile>, intent: Intent) {
        let reading = self.begin_reading();
        spawn_local(async move {
            for start in (0..files.len().max(1)).step_by(FILES_AT_A_TIME) {
                TimeoutFuture::new(0).await;
                if self.readings.get_value() != reading || self.progress.read_untracked().is_none()
                {
                    return;
                }
                let files = files[start..]
                    .iter()
                    .take(FILES_AT_A_TIME)
                    .cloned()
                    .collect();
                self.worker.tell(Request::Hold { start, files });
            }
            self.order(Source::Held, intent);
        });
    }

    pub fn read_remote(self, source: RemoteSource, intent: Intent) {
        self.begin_reading();
        self.order(Source::Remote(source), intent);
    }

    fn order(self, source: Source, intent: Intent) {
        let order = ReadOrder {
            source,
            intent,
            selection: self.scenario.read_untracked().selection,
        };
        if let Some(line) = &*self.reading_line.read_value() {
            line.send(Request::Read(order));
        }
    }

    pub fn read_examples(self, names: &[&str]) {
        let names = names.iter().map(ToString::to_string).collect();
        let folder = address::absolute("examples/");
        self.read_remote(RemoteSource::Examples { folder, names }, Intent::Example);
    }

    pub fn cancel_reading(self) {
        self.worker.tell(Request::Cancel);
        self.progress.set(None);
    }

    fn take_files(self, arrival: Arrival, files: Files) {
        let has_several = files.models.len() > 1 + usize::from(arrival.selection.draft.is_some());
        let is_taken =
            arrival.is_replacement || arrival.selection != self.scenario.read_untracked().selection;
        if is_taken {
            self.edit(|scenario| {
                scenario.select(arrival.selection);
                if arrival.is_replacement {
                    scenario.launch.uses_mtp = false;
                    scenario.forget_choice();
                    scenario.view = match scenario.view {
                        View::Check => View::Check,
                        _ if has_several => View::Choose,
                        _ => View::Fit,
                    };
                }
            });
            self.panel.set(None);
            window().scroll_to_with_x_and_y(0.0, 0.0);
        }
        if arrival.is_replacement {
            self.address.write_value().needs_new_entry = true;
            self.answers.comparison.set(Default::default());
            self.comparison_lines.set(FIRST_COMPARISON_LINES);
        }
        self.address.write_value().is_outdated |=
            arrival.is_replacement || files.paths != self.files.read_untracked().paths;
        self.files.set(files);
        self.progress.set(None);
        self.problems.set(arrival.problems);
        self.possible_draft.set(arrival.possible_draft);
    }
}
