//! The user's own machines, beside those that a link brings.

use gloo::events::EventListener;
use headroom::diagnostic::Message;
use headroom::hardware::GpuSpec;
use headroom::report::{Calibration, PasteReport};
use headroom::scenario::{Hardware, MachineChoice, View};
use leptos::prelude::*;

use super::Page;
use crate::io::{storage, visitor};
use crate::protocol::messages::{Reply, Request};

/// The five common cards, on the visitor's own system.
pub fn presets() -> Hardware {
    Hardware::for_visitor(visitor::system())
}

pub fn my_hardware() -> Hardware {
    storage::stored().hardware.unwrap_or_else(presets)
}

/// Whether both are pasted descriptions of the same cards.
fn is_same_paste(a: &[GpuSpec], b: &[GpuSpec]) -> bool {
    let is_same =
        |(a, b): (&GpuSpec, &GpuSpec)| a.card == b.card && a.total.is_some() && b.total.is_some();
    !a.is_empty() && a.len() == b.len() && a.iter().zip(b).all(is_same)
}

/// Chooses the machine that was pasted with these cards before, or else puts `new` first.
fn choose_or_insert(hardware: &mut Hardware, gpus: &[GpuSpec], new: MachineChoice) {
    match hardware
        .machines()
        .iter()
        .position(|machine| is_same_paste(&machine.gpus, gpus) || *machine == new)
    {
        Some(index) => hardware.choose(index),
        None => hardware.insert(0, new),
    }
}

impl Page {
    /// Takes what another tab stores, so that the next edit here does not write older settings over it.
    pub(super) fn follow_other_tabs(self) {
        let take_stored = move |_: &_| {
            let (stored, mut scenario) = (storage::stored(), self.scenario());
            scenario.local = stored.local;
            let mine = scenario.hardware.without_what_ifs();
            if let Some(mut hardware) = stored.hardware
                && hardware.machines() != mine.machines()
                && !self.is_borrowed.get_untracked()
            {
                let place = hardware
                    .machines()
                    .iter()
                    .position(|other| other == mine.chosen());
                hardware.choose(place.unwrap_or(mine.chosen_index()));
                scenario.hardware = hardware;
            }
            if scenario != self.scenario() {
                self.replace(scenario);
            }
        };
        EventListener::new(&window(), "storage", take_stored).forget();
    }

    /// Whether the user has said nothing about their machine yet.
    pub fn has_only_presets(self) -> bool {
        !self.is_borrowed.get() && self.scenario.read().hardware.machines() == presets().machines()
    }

    /// Leaves the link's machines for the stored ones.
    pub fn use_my_machines(self) {
        self.edit(|scenario| scenario.hardware = my_hardware());
        self.is_borrowed.set(false);
    }

    pub fn add_my_machine(self) {
        self.edit(|scenario| scenario.hardware.add(my_hardware().chosen().clone()));
    }

    /// Adds the chosen one of a link's machines to the stored ones.
    pub fn remember_chosen_machine(self) {
        let (chosen, mut mine) = (self.scenario().hardware.chosen().clone(), my_hardware());
        choose_or_insert(&mut mine, &chosen.gpus, chosen.clone());
        mine.edit_chosen(|machine| *machine = chosen);
        storage::store(|stored| stored.hardware = Some(mine));
    }

    pub async fn read_paste(self, text: String) -> Option<Result<PasteReport, Message>> {
        match self.worker.ask(Request::Paste(text)).next().await? {
            Reply::Pasted(report) => Some(report),
            _ => None,
        }
    }

    /// Corrects the chosen machine's speeds, and says how they compare.
    pub async fn take_measurement(self, text: String) -> Option<Result<String, Message>> {
        let mut replies = self
            .worker
            .ask(Request::Measure(text, Box::new(self.scenario())));
        let Some(Reply::Measured(calibration)) = replies.next().await else {
            return None;
        };
        Some(calibration.map(|Calibration { correction, text }| {
            let correct = |machine: &mut MachineChoice| machine.correction = Some(correction);
            self.edit(|scenario| scenario.hardware.edit_chosen(correct));
            text
        }))
    }

    /// Takes the machine and the settings of the pasted log, and shows their plan. A log may be a stranger's, so
    /// nothing of it is stored.
    pub async fn take_log(self) {
        if let Some(Reply::LogTaken(taken)) = self
            .worker
            .ask(Request::TakeLog(Box::new(self.scenario())))
            .next()
            .await
        {
            self.replace(*taken);
            self.show(View::Fit);
        }
    }

    /// A paste with cards is a machine of its own, unless it is an edit of `earlier`, the chosen machine's paste.
    pub fn take_paste(self, report: &PasteReport, earlier: Option<&PasteReport>) {
        let is_new_machine =
            !report.gpus.is_empty() && earlier.is_none_or(|earlier| earlier.gpus.is_empty());
        self.edit(|scenario| {
            if is_new_machine {
                let like = if self.is_borrowed.get_untracked() {
                    my_hardware()
                } else {
                    scenario.hardware.clone()
                };
                let new = like.chosen().with_gpus(report.gpus.clone());
                choose_or_insert(&mut scenario.hardware, &report.gpus, new);
            }
            scenario
                .hardware
                .edit_chosen(|machine| report.apply(earlier.filter(|_| !is_new_machine), machine));
        });
        if self.is_borrowed.get_untracked() && !report.gpus.is_empty() {
            self.remember_chosen_machine();
        }
    }
}
