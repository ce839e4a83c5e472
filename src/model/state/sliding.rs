//! Which layers keep only a window of the context, and how long it is (`load_swa_pattern` in `llama-model.cpp`).

use super::Stack;

use crate::model::ModelError;
use crate::units::Tokens;

const WINDOW: &str = "attention.sliding_window";
const PATTERN: &str = "attention.sliding_window_pattern";

/// What an architecture makes of the window's key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Window {
    Required,
    /// Nothing slides if it is missing or 0.
    Optional,
    OrDefault(u16),
    /// The key only switches this window on.
    FixedIfSet(u16),
    /// The key only switches this window off.
    FixedUnlessZero(u16),
    /// Only the model with so many layers slides.
    OnlyAtDepth {
        layers: u8,
        default: u16,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pattern {
    /// In each group of so many layers, the last sees the whole context. The file may give another period.
    LastGlobal(u8),
    FirstGlobal(u8),
    /// The file has a flag for each layer.
    Listed,
    Every,
}

impl Stack<'_> {
    pub(super) fn window(&self, layer: usize) -> Result<Option<Tokens>, ModelError> {
        let Some((rule, pattern)) = self.architecture.sliding else {
            return Ok(None);
        };
        let stated = self.keys.optional(WINDOW)?;
        let positive = stated.filter(|window| *window > 0);
        let window = match rule {
            Window::Required => Some(self.keys.required(WINDOW)?),
            Window::Optional => positive,
            Window::OrDefault(default) => stated.or(Some(default.into())),
            Window::FixedIfSet(fixed) => positive.and(Some(fixed.into())),
            Window::FixedUnlessZero(fixed) => (stated != Some(0)).then_some(fixed.into()),
            Window::OnlyAtDepth { layers, default } => {
                (self.trunk == usize::from(layers)).then_some(stated.unwrap_or(default.into()))
            }
        };
        Ok(if window.is_some() && self.slides(pattern, layer)? {
            window.map(Tokens)
        } else {
            None
        })
    }

    fn slides(&self, pattern: Pattern, layer: usize) -> Result<bool, ModelError> {
        let reads_array = self.generation.header_quirks().reads_swa_pattern_array;
        let flags = self.keys.array(PATTERN);
        let is_flagged = flags
            .and_then(|flags| flags.get(layer))
            .is_some_and(|flag| *flag != 0);
        match pattern {
            Pattern::Every => Ok(true),
            Pattern::Listed => Ok(is_flagged),

            _ if reads_array && flags.is_some() => Ok(is_flagged),
            _ if reads_array && layer >= self.trunk => Ok(false),
            Pattern::FirstGlobal(usual) => {
                Ok((layer as u64).checked_rem(self.period(usual)?) != Some(0))
            }
            Pattern::LastGlobal(usual) => {
                Ok((layer as u64 + 1).checked_rem(self.period(usual)?) != Some(0))
            }
        }
    }

    /// A period of 0 makes every layer slide.
    fn period(&self, usual: u8) -> Result<u64, ModelError> {
        let stated = if self.keys.array(PATTERN).is_some() {
            None
        } else {
            self.keys.optional(PATTERN)?
        };
        Ok(stated.unwrap_or(usual.into()))
    }
}
