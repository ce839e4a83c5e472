//! Models that read their whole input in one batch, and so keep nothing (`create_memory` in `llama-model.cpp`).

use super::Stack;

use crate::model::ModelError;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stateless {
    Never,
    Always,
    UnlessCausal,
    /// When it is not causal and ends in decision blocks.
    WithDecisionHead,
}

impl Stack<'_> {
    pub(super) fn is_stateless(&self) -> Result<bool, ModelError> {
        let sees_ahead = || {
            self.keys
                .optional("attention.causal")
                .map(|causal| causal == Some(0))
        };
        Ok(match self.architecture.stateless {
            Stateless::Never => false,
            Stateless::Always => true,
            Stateless::UnlessCausal => sees_ahead()?,
            Stateless::WithDecisionHead => {
                let decision_blocks = self.keys.or_zero("decision.block_count")?;
                self.generation.header_quirks().knows_decision_blocks
                    && decision_blocks > 0
                    && sees_ahead()?
            }
        })
    }
}
