//! The facts that llama.cpp hard-codes by architecture, and that a file's keys and tensors do not tell.
//!
//! They come from `llama-arch.cpp`, `create_memory` in `llama-model.cpp`, and each `models/*.cpp`.

mod table;

use table::{PLAIN, TABLE, WITHOUT_CASES, WITHOUT_TENSOR_SPLIT};

use super::loops::Loops;
use super::state::recurrent::{RecurrentLayers, StateKind};
use super::state::sharing::Sharing;
use super::state::sliding::{Pattern, Window};
use super::state::sparse::{IndexedLayers, Sparsity};
use super::state::stateless::Stateless;
use crate::engine::Generation::{self, Current, May2026};

/// How far the figures for an architecture can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Support {
    /// Compared with what llama-server allocates.
    Checked,
    /// Sized by the same rules, but never compared.
    General,
    /// Its cache has a layout that these rules cannot describe.
    Unmodelled,
}

/// What happens to the last `nextn_predict_layers` blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mtp {
    /// The architecture has no such blocks.
    Ordinary,
    /// They stay in the file.
    Skipped,
    /// They are loaded, and usable, with `--spec-type draft-mtp`.
    OnRequest,
    /// They are always loaded, and usable.
    Always,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Architecture {
    pub support: Support,
    pub(super) sliding: Option<(Window, Pattern)>,
    pub(super) recurrent: Option<(StateKind, RecurrentLayers)>,
    pub(super) sharing: Sharing,
    pub(super) sparsity: Option<Sparsity>,
    pub(super) loops: Option<Loops>,
    pub(super) stateless: Stateless,
    /// Whether the MLA keys are read. MiniCPM3 and PLM have latent weights, yet cache whole heads.
    pub(super) latent: bool,
    pub(super) value_is_latent_rank: bool,
    /// The builds whose main context allocates KV for MTP blocks, and never uses it.
    pub(super) caches_mtp_in: Option<Generation>,
    /// It drafts for another model, and reads that model's KV cache in place of having one.
    pub is_assistant: bool,
    mtp_in_may: Mtp,
    mtp_in_current: Mtp,
    known_in_may: bool,
    rolls_back_state: bool,
    copies_embedding_as_output: bool,
    forbids_flash_attention: bool,
    allows_tensor_split: bool,
}

impl Architecture {
    /// It passes through the same blocks several times.
    pub fn is_looped(&self) -> bool {
        self.loops.is_some()
    }

    /// Its recurrent layers are MiniMax's lightning attention.
    pub fn has_linear_attention(&self) -> bool {
        matches!(self.recurrent, Some((StateKind::LinearAttention, _)))
    }

    /// `None` for a name that llama.cpp does not list.
    pub fn find(name: &str) -> Option<Self> {
        TABLE
            .iter()
            .find(|(names, _)| names.contains(&name))
            .map(|(_, facts)| Self {
                support: if WITHOUT_CASES.contains(&name) {
                    Support::General
                } else {
                    facts.support
                },
                allows_tensor_split: !WITHOUT_TENSOR_SPLIT.contains(&name),
                ..*facts
            })
    }

    /// The rules for an unlisted name: believe what the keys spell out, and assume a full cache otherwise.
    pub fn general() -> Self {
        Self {
            support: Support::General,
            ..PLAIN
        }
        .latent()
        .sliding(Window::Optional, Pattern::Listed)
        .recurrent(StateKind::StateSpace, RecurrentLayers::AsDeclared)
        .recent()
    }

    pub fn names() -> impl Iterator<Item = &'static str> {
        TABLE.iter().flat_map(|(names, _)| names.iter().copied())
    }

    pub fn known_to(&self, generation: Generation) -> bool {
        generation == Current || self.known_in_may
    }

    pub fn mtp(&self, generation: Generation) -> Mtp {
        match generation {
            May2026 => self.mtp_in_may,
            Current => self.mtp_in_current,
        }
    }

    /// DeepSeek V4's caches hold K alone, and have a stream for each slot even with `--kv-unified`.
    pub fn compresses_cache(&self) -> bool {
        matches!(
            self.sparsity,
            Some(Sparsity::Compressed | Sparsity::SharedCompressed)
        )
    }

    pub fn allows_tensor_split(&self) -> bool {
        self.allows_tensor_split
    }

    pub fn forbids_flash_attention(&self) -> bool {
        self.forbids_flash_attention
    }

    /// Whether MTP keeps a copy of the recurrent state for each drafted token (`llm_arch_supports_rs_rollback`).
    pub fn rolls_back_state(&self) -> bool {
        self.rolls_back_state
    }

    /// Whether a file without `output.weight` has `token_embd` loaded a second time in its place.
    pub fn copies_embedding_as_output(&self) -> bool {
        self.copies_embedding_as_output
    }
}

/// Builders for the rows of the table.
impl Architecture {
    /// Added to llama.cpp after May 2026.
    const fn recent(self) -> Self {
        Self {
            known_in_may: false,
            ..self
        }
    }

    const fn sliding(self, window: Window, pattern: Pattern) -> Self {
        Self {
            sliding: Some((window, pattern)),
            ..self
        }
    }

    const fn recurrent(self, kind: StateKind, layers: RecurrentLayers) -> Self {
        Self {
            recurrent: Some((kind, layers)),
            ..self
        }
    }

    const fn sharing(self, sharing: Sharing) -> Self {
        Self { sharing, ..self }
    }

    const fn sparse(self, sparsity: Sparsity) -> Self {
        Self {
            sparsity: Some(sparsity),
            ..self
        }
    }

    /// MLA under DeepSeek sparse attention.
    const fn dsa(self, is_rotated: bool, layers: IndexedLayers) -> Self {
        self.latent().sparse(Sparsity::Dsa { is_rotated, layers })
    }

    const fn looping(self, loops: Loops) -> Self {
        Self {
            loops: Some(loops),
            ..self
        }
    }

    const fn stateless(self, stateless: Stateless) -> Self {
        Self { stateless, ..self }
    }

    const fn latent(self) -> Self {
        Self {
            latent: true,
            ..self
        }
    }

    const fn mtp_blocks(self, mtp_in_may: Mtp, mtp_in_current: Mtp) -> Self {
        Self {
            mtp_in_may,
            mtp_in_current,
            ..self
        }
    }

    const fn caching_mtp_in(self, generation: Generation) -> Self {
        Self {
            caches_mtp_in: Some(generation),
            ..self
        }
    }

    const fn rolling_back(self) -> Self {
        Self {
            rolls_back_state: true,
            ..self
        }
    }

    const fn without_output_copy(self) -> Self {
        Self {
            copies_embedding_as_output: false,
            ..self
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::Mtp::{Always, OnRequest, Ordinary, Skipped};
    use super::*;

    fn listed(name: &str) -> Architecture {
        Architecture::find(name).unwrap()
    }

    #[test]
    fn lists_each_of_llama_cpps_names_once() {
        let distinct: BTreeSet<_> = Architecture::names().collect();
        assert_eq!(Architecture::names().count(), distinct.len());
        assert!(!distinct.contains(""));
        assert_eq!(distinct.len(), 180);
        assert_eq!(
            distinct
                .iter()
                .filter(|name| listed(name).known_to(May2026))
                .count(),
            126
        );
    }

    #[test]
    fn matches_whole_names_only() {
        for name in ["", "qwen3 qwen2", "gemm", "Llama", "llama5"] {
            assert_eq!(Architecture::find(name), None, "{name:?}");
        }
    }

    #[test]
    fn mtp_depends_on_the_build() {
        let both = |name| [May2026, Current].map(|generation| listed(name).mtp(generation));
        assert_eq!(both("qwen35moe"), [Always, OnRequest]);
        assert_eq!(both("glm4moe"), [Skipped, OnRequest]);
        assert_eq!(both("deepseek2"), [Ordinary, OnRequest]);
        assert_eq!(both("llama"), [Ordinary, Ordinary]);
    }

    #[test]
    fn only_grok_forbids_flash_attention() {
        let forbidding: Vec<_> = Architecture::names()
            .filter(|name| listed(name).forbids_flash_attention())
            .collect();
        assert_eq!(forbidding, ["grok"]);
    }
}
