//! Asks the hub for a name or for a model of the shelf, and asks again.

use std::time::Duration;

use headroom::hub::FoundRepository;
use headroom::report::ShelfChoice;
use headroom::scenario::Intent;
use leptos::prelude::*;

use super::Page;
use crate::protocol::messages::{HubAccess, RemoteSource};

#[derive(Clone)]
pub enum Wanted {
    /// A name to search for, a repository or a URL, as it was typed.
    Named(String),
    Shelved(ShelfChoice),
}

/// Whether the last request is worth making again.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Retry {
    #[default]
    No,
    /// The hub has asked for a wait, which is not over.
    Later,
    Now,
}

#[derive(Clone, Copy, Default)]
pub struct Remote {
    pub found: RwSignal<Vec<FoundRepository>>,
    pub retry: RwSignal<Retry>,
    last: StoredValue<Option<Wanted>>,
}

impl Remote {
    pub(super) fn clear(self) {
        self.found.set(Vec::new());
        self.retry.set(Retry::No);
    }
}

impl Page {
    pub fn fetch(self, wanted: Wanted) {
        let built_in = option_env!("HEADROOM_HF_ENDPOINT").unwrap_or_default();
        let access = HubAccess {
            endpoint: self.scenario().local.endpoint.unwrap_or(built_in.into()),
            token: self.token.get_untracked(),
        };
        self.remote.last.set_value(Some(wanted.clone()));
        let (source, intent) = match wanted {
            Wanted::Named(text) => (RemoteSource::Named { text, access }, Intent::Collection),
            Wanted::Shelved(choice) => (RemoteSource::Shelf { choice, access }, Intent::Suggestion),
        };
        self.read_remote(source, intent);
    }

    pub(super) fn allow_retry(self, wait_seconds: u32) {
        let reading = self.readings.get_value();
        self.remote.retry.set(Retry::Later);
        let allow = move || {
            if self.readings.get_value() == reading {
                self.remote.retry.set(Retry::Now);
            }
        };
        set_timeout(allow, Duration::from_secs(wait_seconds.into()));
    }

    pub fn retry(self) {
        if let Some(wanted) = self.remote.last.get_value() {
            self.fetch(wanted);
        }
    }
}
