//! Reads the command above a log that was copied from a terminal.

use super::{LoggedSettings, is_log};
use crate::engine::{Engine, Flag};
use crate::pasted::Command;

/// Enough for a command with one flag on each line.
const MAX_LINES: usize = 100;

impl LoggedSettings {
    /// The log wins, as it shows what `--fit` and the server made of the command.
    pub(super) fn fill_in_from_command(&mut self, text: &str) -> Option<()> {
        let first_lines = text.lines().take(MAX_LINES);
        let head = first_lines.take_while(|line| !is_log(line));
        let command = Command::read(&Vec::from_iter(head).join("\n")).ok()?;
        let mut readings = Engine::ALL.into_iter().map(|engine| command.parse(engine));
        let launch = readings.find(|parsed| parsed.faults.is_empty())?.launch;
        launch.model.as_deref().or(launch.value_of(Flag::HfRepo))?;

        self.has_command = true;
        self.slots.get_or_insert(launch.slots);
        self.is_unified.get_or_insert(launch.unified);
        if self.whole_context().is_none() {
            self.context = launch.context.0.try_into().ok();
        }
        self.batch.get_or_insert(launch.batch);
        self.ubatch.get_or_insert(launch.ubatch);
        self.cache_type_k.get_or_insert(launch.cache.k);
        self.cache_type_v.get_or_insert(launch.cache.v);
        Some(())
    }
}
