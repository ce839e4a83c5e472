//! Has the worker read files, and takes what it made of them.

use gloo::timers::future::TimeoutFuture;
use gloo::worker::WorkerBridge;
use headroom::calculator::{Arrival, Intent, Location, Progress};
use leptos::prelude::*;
use leptos::task::spawn_local;

use super::worker::Planner;
use super::{FIRST_COMPARISON_FILES, Page, Retry};
use crate::protocol::messages::{DroppedFile, Files, Reply, Request};

const FILES_AT_A_TIME: usize = 20;

impl Page {
    /// The line for reading. It stays open, as a reply may cross a Cancel and still has to be taken.
    pub(super) fn open_reading_line(self) -> WorkerBridge<Planner> {
        self.worker.line(move |reply| match reply {
            Reply::Progress(progress) if self.progress.read_untracked().is_some() => {
                self.progress.set(Some(progress))
            }
            Reply::Received(arrival, files) => self.take_files(*arrival, files),
            _ => {}
        })
    }

    /// Clears what is left of the last files or link.
    pub(super) fn clear_notices(self) {
        self.problems.set(Vec::new());
        self.remote.found.set(Vec::new());
        self.remote.retry.set(Retry::No);
        self.remote.held_back.set(0);
        self.possible_draft.set(None);
        self.progress.set(None);
        *self.readings.write_value() += 1;
    }

    /// Gives the number of this reading.
    pub(super) fn begin_reading(self) -> u32 {
        self.clear_notices();
        self.progress.set(Some(Progress::default()));
        self.readings.get_value()
    }

    /// The browser takes a while to pass each file on, so they go a few at a time.
    pub fn read_local(self, files: Vec<DroppedFile>, intent: Intent) {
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
            self.order(Location::Local(String::new()), intent);
        });
    }

    pub(super) fn order(self, location: Location, intent: Intent) {
        let built_in = option_env!("HEADROOM_HF_ENDPOINT").unwrap_or_default();
        let request = Request::Read {
            location,
            intent,
            endpoint: self.scenario().local.endpoint.unwrap_or(built_in.into()),
            token: self.token.get_untracked(),
        };
        if let Some(line) = &*self.reading_line.read_value() {
            line.send(request);
        }
    }

    pub fn cancel_reading(self) {
        self.worker.tell(Request::Cancel);
        self.progress.set(None);
    }

    fn take_files(self, arrival: Arrival, files: Option<Files>) {
        let before = self.scenario();
        if arrival.selection.is_some() || arrival.text.is_some() {
            self.close_panel();
            self.edit(|scenario| arrival.apply_to(scenario));
            window().scroll_to_with_x_and_y(0.0, 0.0);
        }
        self.address.update_value(|address| {
            address.is_outdated |= files.is_some();
            address.needs_new_entry |=
                arrival.is_replacement || self.scenario.read_untracked().view != before.view;
            if arrival.is_replacement {
                address.files = Default::default();
            }
        });
        if arrival.is_replacement {
            self.answers.comparison.set(Default::default());
            self.comparison_files.set(FIRST_COMPARISON_FILES);
        }
        if let Some(files) = files {
            self.files.set(files);
        }
        if let Some((name, text)) = arrival.text
            && !before.command.trim().is_empty()
            && before.command != text
        {
            self.replaced_texts.write().push((name, before.command));
        }
        if let Some(seconds) = arrival.retry_after {
            self.allow_retry(seconds);
        }
        self.progress.set(None);
        self.problems.set(arrival.problems);
        self.possible_draft.set(arrival.possible_draft);
        self.remote.found.set(arrival.found);
        self.remote.held_back.set(arrival.held_back);
    }
}
