//! What the readers have to tell the user.

/// A damaged paste could produce a note for every line.
const MAX_NOTES: usize = 24;

#[derive(Default)]
pub(super) struct Notes(Vec<String>);

impl Notes {
    pub fn add(&mut self, note: impl Into<String>) {
        let note = note.into();
        if self.0.len() < MAX_NOTES && !self.0.contains(&note) {
            self.0.push(note);
        }
    }

    pub fn into_vec(self) -> Vec<String> {
        self.0
    }
}
