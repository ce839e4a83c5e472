//! What the readers have to tell the user.

use crate::diagnostic::MachineWarning;

/// A damaged paste could produce a note for every line.
const MAX_NOTES: usize = 24;

#[derive(Default)]
pub(super) struct Notes(pub Vec<MachineWarning>);

impl Notes {
    pub fn add(&mut self, note: MachineWarning) {
        if self.0.len() < MAX_NOTES && !self.0.contains(&note) {
            self.0.push(note);
        }
    }
}
