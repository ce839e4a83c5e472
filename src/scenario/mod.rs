//! Everything that the user chose, typed. The page edits a [`Scenario`]; the tool builds one from its options.

mod batch;
mod beside;
mod comparison;
mod cpu;
pub mod fields;
mod hardware;
mod item;
mod launch_files;
mod library;
mod log;
mod machine;
mod server;
mod stops;
mod upgrades;

pub use batch::Batch;
pub use beside::{Beside, Loaded, MAX_BESIDE, Wanted};
pub use comparison::{Choice, Column, ComparisonChoices, Sort, read_speed};
pub use cpu::{Cpu, CpuChoice};
pub use hardware::{Hardware, MAX_MACHINES};
pub use item::{File, InStore, Item, is_same_name};
pub use launch_files::LaunchFiles;
pub use library::{Library, Selection, Subject, Unread, can_draft_for};
pub use log::cards_in;
pub use machine::MachineChoice;
pub use server::{Local, ServerChoices};
pub use stops::Stops;
pub use upgrades::{Upgrade, UpgradeKind};

use serde::{Deserialize, Serialize};

use crate::engine::App;
use crate::export::{DEFAULT_PROGRAM, Format, Job, Shell};
use crate::hardware::{Machine, Pinning};
use crate::model::Model;
use crate::plan::{Change, Plan, Refusal, Wishes, plan};
use crate::units::Tokens;

/// The page's three views.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum View {
    #[default]
    Fit,
    Choose,
    Check,
}

/// The details below the command, of which one is open.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Tab {
    #[default]
    TradeOffs,
    Memory,
    Speed,
    Flags,
    Export,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scenario {
    pub selection: Selection,
    pub hardware: Hardware,
    pub launch: Wishes,
    /// The tool's flags for each model that stays loaded beside the main one.
    #[serde(skip)]
    pub beside_wishes: Vec<Wishes>,
    pub server: ServerChoices,
    pub local: Local,
    pub comparison: ComparisonChoices,
    /// The text to check, as it was pasted.
    pub command: String,
    /// `None` is a script for the chosen machine's shell.
    pub export: Option<Format>,
    pub view: View,
    pub tab: Tab,
}

impl Scenario {
    /// With the server's options among its flags.
    pub fn wishes(&self) -> Wishes {
        let mut wishes = match self.launch.users {
            Some(users) => self.launch.for_users(users, self.launch.given_context()),
            None => self.launch.clone(),
        };
        wishes.flags.splice(0..0, self.server.flags(&self.local));
        wishes.takes_recommended_sampling |= self.comparison.is_suggestion;
        if self.comparison.is_suggestion || self.comparison.taken.is_some() {
            wishes.add_unless_set(self.comparison.purpose.flags());
        }
        wishes
    }

    /// For the files that are chosen among.
    pub fn wishes_for_use(&self) -> Wishes {
        let mut wishes = self.wishes();
        wishes.add_unless_set(self.comparison.purpose.flags());
        wishes
    }

    /// The best launch of the model on each machine.
    pub fn plans(&self, model: &Model) -> Vec<Result<Plan, Refusal>> {
        let wishes = self.wishes();
        let plan_on = |choice: &MachineChoice| plan(model, &choice.machine(), &wishes);
        self.hardware.machines().iter().map(plan_on).collect()
    }

    /// The machine that the commands are for.
    pub fn machine(&self) -> Machine {
        self.hardware.chosen().machine()
    }

    pub fn shell(&self) -> Shell {
        self.hardware
            .chosen()
            .shell
            .unwrap_or(Shell::of(self.machine().system))
    }

    pub fn export(&self) -> Format {
        self.export
            .or(self.launch.app.map(Format::of_app))
            .unwrap_or(match self.shell() {
                Shell::Posix => Format::Shell,
                Shell::PowerShell => Format::PowerShell,
            })
    }

    /// An export that was chosen for another app does not suit this one.
    pub fn set_app(&mut self, app: Option<App>) {
        self.launch.app = app;
        self.export.take_if(|format| format.app() != app);
    }

    /// The chosen machine's pinning, once the user has said which CPU it has: a wrong list is worse than none.
    pub fn pinning(&self) -> Option<Pinning> {
        let mut cpu = self.hardware.chosen().cpu.resolve();
        if self.machine().system.is_macos() {
            cpu.pinning.cpus = None;
        }
        (!cpu.is_example).then_some(cpu.pinning)
    }

    pub fn job(&self, plan: &Plan, pinning: Option<&Pinning>) -> Job {
        let program = self.local.program.as_deref().unwrap_or(DEFAULT_PROGRAM);
        Job::new(plan, program, pinning)
    }

    /// Follows a piece of advice. Doing so twice changes nothing more.
    pub fn apply(&mut self, change: Change) {
        match change {
            Change::Context(total) => {
                let users = self.launch.users.unwrap_or(1);
                self.launch
                    .set_context(Some(Tokens(total.0 / u64::from(users))));
            }
            Change::Cache(pair) => {
                self.launch.cache_type_k = Some(pair.k);
                self.launch.cache_type_v = Some(pair.v);
            }
            Change::Ubatch(tokens) => {
                let batch = self.launch.batch.unwrap_or(Batch::default().logical);
                self.launch.batch = Some(batch.max(tokens));
                self.launch.ubatch = Some(tokens);
            }
            Change::Mtp => self.launch.uses_mtp = true,
            Change::GpuLimit(limit) => {
                let mut raised = self.hardware.chosen().clone();
                raised.set_gpu_limit(Some(limit));
                raised.is_what_if = true;
                self.hardware.add(raised);
            }
            Change::Ram(ram) => self.hardware.add(MachineChoice {
                ram,
                is_what_if: true,
                ..self.hardware.chosen().clone()
            }),
        }
    }

    /// Takes a new choice of files. MTP belongs to one model, so it does not carry over to another.
    pub fn select(&mut self, selection: Selection) {
        let has_other_model =
            self.selection.model.is_some() && selection.model != self.selection.model;
        if has_other_model || (selection.draft.is_some() && selection.draft != self.selection.draft)
        {
            self.launch.uses_mtp = false;
        }
        self.selection = selection.with_main_once();
    }

    /// Gives the selected files the indices that they have in another list.
    pub fn renumber(&mut self, selection: Selection) {
        if let Some(taken) = &mut self.comparison.taken {
            taken.selection = selection;
        }
        self.selection = selection;
    }

    /// Goes back to other files, with their view and what belongs to them. No setting is undone.
    pub fn return_to(&mut self, earlier: &Self) {
        self.view = earlier.view;
        self.forget_choice();
        if let Some(choice) = earlier.comparison.taken
            && earlier.taken_cache().is_some()
            && !self.launch.sets_cache_type()
        {
            self.take(choice, earlier.follows_pick());
        }
        let later = Vec::from_iter(self.selection.beside());
        (self.selection, self.launch.uses_mtp) = (earlier.selection, earlier.launch.uses_mtp);
        if later.len() == earlier.selection.beside().count() {
            for (beside, later) in self.selection.beside.iter_mut().flatten().zip(later) {
                (beside.context, beside.place) = (later.context, later.place);
            }
        }
        self.comparison.is_suggestion = earlier.comparison.is_suggestion;
    }
}
