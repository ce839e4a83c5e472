//! What a user should know about a launch, beside its verdict.

mod backend;
mod cache;
mod file;
mod flags;
mod memory;
mod unsized_parts;

pub use flags::slot_context;
pub use memory::SIZED_WITHOUT_FIT;
pub use unsized_parts::unsized_parts;

use super::Verdict;
use crate::memory::{Footprint, Layout};

/// Where the guide explains a note or a setting.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Topic {
    Accuracy,
    Architectures,
    /// A back end whose figures are not compared with llama.cpp's.
    UnverifiedBackend,
    Backends,
    Batch,
    Building,
    CacheTypes,
    Checking,
    Clients,
    Context,
    Download,
    Engines,
    Hardware,
    Locking,
    Macs,
    Memory,
    Offloading,
    Quantizations,
    Ram,
    SeveralGpus,
    SharedRam,
    Speculation,
    Speed,
    Thinking,
    Threads,
    Vision,
}

impl Topic {
    /// The place in the guide: a page of `docs/`, and maybe a heading.
    pub fn place(self) -> &'static str {
        match self {
            Self::Accuracy => "accuracy.html",
            Self::Architectures => "accuracy.html#architectures",
            Self::Backends => "amd-and-intel.html",
            Self::Macs => "macs.html",
            Self::SharedRam => "amd-and-intel.html#shared-ram",
            Self::UnverifiedBackend => "amd-and-intel.html#how-far-it-is-checked",
            Self::Batch => "batches.html",
            Self::Building => "building.html",
            Self::CacheTypes => "cache-types.html",
            Self::Checking => "checking.html",
            Self::Clients => "clients.html",
            Self::Context => "memory.html#context",
            Self::Download => "quantizations.html#downloading-just-one",
            Self::Engines => "building.html#engines",
            Self::Hardware => "hardware.html",
            Self::Locking => "cpu.html#loading-and-locking",
            Self::Memory => "memory.html",
            Self::Offloading => "offloading.html",
            Self::Quantizations => "quantizations.html",
            Self::Ram => "memory.html#ram",
            Self::SeveralGpus => "offloading.html#several-gpus",
            Self::Speculation => "vision-thinking-mtp.html#mtp-and-draft-models",
            Self::Speed => "speed.html",
            Self::Thinking => "vision-thinking-mtp.html#thinking",
            Self::Threads => "cpu.html#threads-and-pinning",
            Self::Vision => "vision-thinking-mtp.html#vision",
        }
    }
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Note {
    pub topic: Topic,
    pub text: String,
}

impl Note {
    pub fn new(topic: Topic, text: String) -> Self {
        Self { topic, text }
    }
}

#[derive(Default)]
struct Notes(Vec<Note>);

impl Notes {
    fn add(&mut self, topic: Topic, text: String) {
        self.0.push(Note { topic, text });
    }
}

pub fn about(
    layout: &Layout,
    footprint: &Footprint,
    verdict: Verdict,
    is_placed_by_hand: bool,
) -> Vec<Note> {
    let mut notes = Notes::default();
    memory::add(&mut notes, layout, footprint, verdict);
    backend::add(&mut notes, layout, footprint, verdict);
    flags::add(&mut notes, layout, is_placed_by_hand);
    cache::add(&mut notes, layout, footprint);
    for context in layout.contexts() {
        let is_draft = !std::ptr::eq(context.model, layout.main.model);
        if context.is_mtp && !is_draft {
            continue;
        }
        for note in Note::about_file(context.model, layout.launch.engine) {
            notes.add(
                note.topic,
                if is_draft {
                    format!("The draft model: {}", note.text)
                } else {
                    note.text
                },
            );
        }
    }
    notes.0
}
