//! Keeps the page and its address in step, through links, reloads, Back and Forward.

use gloo::events::EventListener;
use headroom::link;
use headroom::plan::Goal;
use headroom::scenario::{LaunchChoices, Scenario};
use leptos::prelude::*;
use leptos::task::spawn_local;

use super::Page;
use super::machines::my_hardware;
use crate::io::address::{self, Entry};
use crate::io::storage;
use crate::protocol::messages::{Opened, Reply, Request};

#[derive(Default)]
pub struct Address {
    /// Until something changes, the address stays as it was opened, even a damaged one.
    pub is_outdated: bool,
    pub needs_new_entry: bool,
}

pub fn scenario_without_link() -> Scenario {
    let stored = storage::stored();
    Scenario {
        hardware: my_hardware(),
        launch: LaunchChoices {
            engine: stored.engine,
            goal: Some(Goal::Chat),
            ..LaunchChoices::default()
        },
        local: stored.local,
        ..Scenario::default()
    }
}

impl Page {
    pub(super) fn follow_address(self) {
        if link::is_link(&address::fragment()) {
            self.open_address();
        }
        EventListener::new(&window(), "popstate", move |_| self.open_address()).forget();
    }

    fn open_address(self) {
        let entry = address::entry();
        let paths = entry
            .as_ref()
            .map(|entry| entry.paths.clone())
            .unwrap_or_default();
        let mut replies = self.worker.ask(Request::Open {
            fragment: address::fragment(),
            paths,
        });
        self.address.set_value(Address::default());
        self.is_opening.set(true);
        spawn_local(async move {
            match replies.next().await {
                Some(Reply::Opened(Ok(opened))) => self.take_link(*opened, entry),
                Some(Reply::Opened(Err(problem))) => self.problems.set(vec![problem]),
                _ => {}
            }
            self.is_opening.set(false);
        });
    }

    fn take_link(self, opened: Opened, entry: Option<Entry>) {
        let mine = scenario_without_link();
        let is_someones_link = entry.is_none() && opened.scenario.is_some();
        let mut scenario = Scenario {
            local: mine.local.clone(),
            ..opened.scenario.unwrap_or(mine.clone())
        };
        let has_my_machines =
            scenario.hardware.without_what_ifs().machines() == mine.hardware.machines();
        let is_borrowed = !has_my_machines && entry.as_ref().is_none_or(|entry| entry.is_borrowed);
        // An entry of my own may be older than my last change to my machines, which Back must not undo.
        if !has_my_machines && !is_borrowed && storage::stored().hardware.is_some() {
            scenario.hardware = mine.hardware;
        }
        if let Some(entry) = entry {
            scenario.command = entry.command;
        }
        // Going back to a step before the paste does not empty the box.
        if scenario.command.is_empty() && !is_someones_link {
            scenario.command = self.scenario().command;
        }
        self.is_borrowed.set(is_borrowed);
        self.scenario.set(scenario);
        self.files.set(opened.files);
        self.problems.set(opened.problems);
        self.progress.set(None);
        self.possible_draft.set(None);
        self.panel.set(None);
    }

    pub(super) fn write_address(self, fragment: &str) {
        let Address {
            is_outdated,
            needs_new_entry,
        } = std::mem::take(&mut *self.address.write_value());
        if is_outdated {
            let entry = Entry {
                paths: self.files.read_untracked().paths.clone(),
                command: self.scenario.read_untracked().command.clone(),
                is_borrowed: self.is_borrowed.get_untracked(),
            };
            address::write(fragment, &entry, needs_new_entry);
        }
    }

    /// The link to what is shown, whatever the address holds.
    pub async fn link(self) -> String {
        self.answers.settled().await;
        address::absolute(&format!("#{}", self.answers.fragment.get_untracked()))
    }
}
