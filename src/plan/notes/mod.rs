//! What a user should know about a launch, beside its verdict.

mod backend;
mod cache;
mod file;
mod flags;
mod memory;
mod unsized_parts;

pub use file::file_warnings;
pub use flags::slot_context;
pub use unsized_parts::{moving_parts, unsized_parts};

use super::Verdict;
use crate::diagnostic::Diagnostic;
use crate::memory::{Footprint, Layout};

pub fn about(
    layout: &Layout,
    footprint: &Footprint,
    verdict: Verdict,
    is_placed_by_hand: bool,
) -> Vec<Diagnostic> {
    let mut notes = memory::warnings(layout, footprint, verdict);
    backend::add(&mut notes, layout, footprint, verdict);
    flags::add(&mut notes, layout, is_placed_by_hand);
    cache::add(&mut notes, layout, footprint);
    let mut notes: Vec<Diagnostic> = notes.into_iter().map(Into::into).collect();
    for context in layout.contexts() {
        let is_draft = !std::ptr::eq(context.model, layout.main.model);
        if context.is_mtp && !is_draft {
            continue;
        }
        for note in file_warnings(context.model, layout.launch.engine) {
            notes.push(if is_draft {
                Diagnostic::AboutDraft(Box::new(note.into()))
            } else {
                note.into()
            });
        }
    }
    notes
}
