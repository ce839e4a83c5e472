//! Asks the hub for a name or for a model of the model list, and asks again.

use std::time::Duration;

use headroom::calculator::{Intent, Location};
use headroom::hub::FoundRepository;
use leptos::prelude::*;

use super::Page;
use crate::io::address;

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
    /// How many files were read and not opened, because others of their repository are missing.
    pub held_back: RwSignal<usize>,
    last: StoredValue<Option<(Location, Intent)>>,
}

impl Page {
    /// A name to search for, a repository or a URL, as it was typed.
    pub fn read_named(self, text: String) {
        self.read_remote(Location::Remote(text), Intent::Collection);
    }

    pub fn read_examples(self, names: &[&str]) {
        let urls = names
            .iter()
            .map(|name| address::absolute(&format!("examples/{name}")));
        self.read_remote(Location::Examples(urls.collect()), Intent::Example);
    }

    pub fn read_remote(self, location: Location, intent: Intent) {
        self.remote.last.set_value(Some((location.clone(), intent)));
        self.begin_reading();
        self.order(location, intent);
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

    /// With the token and the endpoint as they are now. `intent` takes the place of the last one.
    pub fn retry(self, intent: Option<Intent>) {
        if let Some((location, last_intent)) = self.remote.last.get_value() {
            self.read_remote(location, intent.unwrap_or(last_intent));
        }
    }
}
