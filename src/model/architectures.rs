//! The facts that llama.cpp hard-codes by architecture, and that a file's keys and tensors do not tell.
//!
//! They come from `llama-arch.cpp`, `create_memory` in `llama-model.cpp`, and each `models/*.cpp`.

use super::state::recurrent::{RecurrentLayers, StateKind};
use super::state::sharing::Sharing;
use super::state::sliding::{Pattern, Window};
use super::state::stateless::Stateless;
use crate::engine::Generation;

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
    pub(super) stateless: Stateless,
    /// Whether the MLA keys are read. MiniCPM3 and PLM have latent weights, yet cache whole heads.
    pub(super) latent: bool,
    pub(super) value_is_latent_rank: bool,
    /// The builds whose main context allocates KV for MTP blocks, and never uses it.
    pub(super) caches_mtp_in: Option<Generation>,
    mtp_in_may: Mtp,
    mtp_in_current: Mtp,
    known_in_may: bool,
    rolls_back_state: bool,
    copies_embedding_as_output: bool,
    forbids_flash_attention: bool,
}

impl Architecture {
    /// `None` for a name that llama.cpp does not list.
    pub fn find(name: &str) -> Option<Self> {
        TABLE
            .iter()
            .find(|(names, _)| names.contains(&name))
            .map(|(_, facts)| *facts)
    }

    /// The rules for an unlisted name: believe what the keys spell out, and assume a full cache otherwise.
    pub fn general() -> Self {
        PLAIN
            .latent()
            .sliding(Optional, Listed)
            .recurrent(StateSpace, AsDeclared)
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
    const fn checked(self) -> Self {
        Self {
            support: Support::Checked,
            ..self
        }
    }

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

use Generation::{Current, May2026};
use Mtp::{Always, OnRequest, Ordinary, Skipped};
use Pattern::*;
use RecurrentLayers::*;
use Sharing::{FromLayer, LastLayers};
use StateKind::*;
use Stateless::{UnlessCausal, WithDecisionHead};
use Window::*;

const PLAIN: Architecture = Architecture {
    support: Support::General,
    sliding: None,
    recurrent: None,
    sharing: Sharing::Never,
    stateless: Stateless::Never,
    latent: false,
    value_is_latent_rank: false,
    caches_mtp_in: None,
    mtp_in_may: Ordinary,
    mtp_in_current: Ordinary,
    known_in_may: true,
    rolls_back_state: false,
    copies_embedding_as_output: true,
    forbids_flash_attention: false,
};
const DELTA_NET: Architecture = PLAIN.recurrent(StateSpace, BetweenAttention(Some(4)));
const KIMI_DELTA: Architecture = PLAIN.recurrent(KimiDelta, WithoutKvHeads).latent();
const LIQUID: Architecture = PLAIN
    .recurrent(ShortConvolution, WithoutKvHeads)
    .rolling_back();
const NEMOTRON_H: Architecture = PLAIN
    .recurrent(StateSpace, WithoutKvHeadsOrFeedForward)
    .rolling_back();
const STATELESS: Architecture = PLAIN.stateless(Stateless::Always);
const UNMODELLED: Architecture = Architecture {
    support: Support::Unmodelled,
    ..PLAIN
};

const TABLE: &[(&[&str], Architecture)] = &[
    // Full attention in every layer.
    (
        &[
            "command-r",
            "falcon",
            "llama",
            "minimax-m2",
            "mistral3",
            "phi2",
            "phi3",
            "qwen2",
            "qwen3",
            "qwen3moe",
            "smollm3",
            "starcoder2",
        ],
        PLAIN.checked(),
    ),
    (
        &[
            "apertus",
            "arcee",
            "arctic",
            "baichuan",
            "bailingmoe",
            "bloom",
            "chameleon",
            "chatglm",
            "codeshell",
            "cogvlm",
            "dbrx",
            "deci",
            "deepseek",
            "deepseek2-ocr",
            "dots1",
            "ernie4_5",
            "ernie4_5-moe",
            "exaone",
            "gemma",
            "gpt2",
            "gptneox",
            "granite",
            "granitemoe",
            "grovemoe",
            "hunyuan-dense",
            "hunyuan-moe",
            "hunyuan_vl",
            "internlm2",
            "jais",
            "jais2",
            "llama-embed",
            "maincoder",
            "minicpm",
            "minicpm3",
            "mpt",
            "nemotron",
            "olmo",
            "olmoe",
            "openelm",
            "orion",
            "paddleocr",
            "pangu-embedded",
            "phimoe",
            "plamo",
            "plm",
            "qwen",
            "qwen2moe",
            "qwen2vl",
            "qwen3vl",
            "qwen3vlmoe",
            "refact",
            "seed_oss",
            "stablelm",
            "starcoder",
            "xverse",
        ],
        PLAIN,
    ),
    (
        &[
            "k2-horizon",
            "moshi",
            "pockettts",
            "qwen3tts",
            "sensenova_u1",
            "talkie",
            "vllm-decision2",
        ],
        PLAIN.recent(),
    ),
    (
        &["grok"],
        Architecture {
            forbids_flash_attention: true,
            ..PLAIN
        },
    ),
    (&["bitnet"], PLAIN.without_output_copy()),
    (&["glm4"], PLAIN.mtp_blocks(Skipped, Skipped).checked()),
    (&["bailingmoe2"], PLAIN.mtp_blocks(Skipped, Skipped)),
    (&["glm4moe"], PLAIN.mtp_blocks(Skipped, OnRequest).checked()),
    (&["hy_v3"], PLAIN.mtp_blocks(Ordinary, OnRequest).recent()),
    // Latent attention.
    (
        &["deepseek2"],
        PLAIN.latent().mtp_blocks(Ordinary, OnRequest).checked(),
    ),
    (
        &["xing4_0"],
        PLAIN.latent().mtp_blocks(Ordinary, OnRequest).recent(),
    ),
    (&["mistral4"], PLAIN.latent().mtp_blocks(Ordinary, Skipped)),
    // Sliding windows.
    (
        &["gemma2"],
        PLAIN.sliding(OrDefault(4096), LastGlobal(2)).checked(),
    ),
    (
        &["gemma3"],
        PLAIN.sliding(Optional, LastGlobal(6)).checked(),
    ),
    (
        &["gemma3n"],
        PLAIN
            .sliding(Required, LastGlobal(5))
            .sharing(FromLayer(20))
            .checked(),
    ),
    (
        &["gemma4"],
        PLAIN
            .sliding(Required, Listed)
            .sharing(LastLayers)
            .checked(),
    ),
    (
        &["gpt-oss"],
        PLAIN.sliding(Required, LastGlobal(2)).checked(),
    ),
    (
        &["cohere2"],
        PLAIN.sliding(Required, LastGlobal(4)).checked(),
    ),
    (
        &["limite", "muse-glimmer"],
        PLAIN.sliding(Required, LastGlobal(4)).recent(),
    ),
    (
        &["cohere2moe"],
        PLAIN
            .sliding(Required, FirstGlobal(4))
            .mtp_blocks(Ordinary, OnRequest)
            .recent(),
    ),
    (&["olmo2"], PLAIN.sliding(Optional, LastGlobal(4)).checked()),
    (&["afmoe"], PLAIN.sliding(Optional, LastGlobal(4))),
    (
        &["mellum"],
        PLAIN
            .sliding(Optional, LastGlobal(4))
            .mtp_blocks(Ordinary, OnRequest)
            .recent(),
    ),
    (
        &["laguna"],
        PLAIN.sliding(Optional, FirstGlobal(4)).recent(),
    ),
    (&["plamo3"], PLAIN.sliding(Optional, LastGlobal(8))),
    (
        &["ricursive"],
        PLAIN.sliding(Required, LastGlobal(5)).recent(),
    ),
    (
        &["llama4"],
        PLAIN
            .sliding(FixedUnlessZero(8192), LastGlobal(4))
            .checked(),
    ),
    (
        &["smallthinker"],
        PLAIN.sliding(FixedIfSet(4096), FirstGlobal(4)),
    ),
    (
        &["exaone4"],
        PLAIN
            .sliding(
                OnlyAtDepth {
                    layers: 64,
                    default: 4096,
                },
                LastGlobal(4),
            )
            .mtp_blocks(Ordinary, Skipped),
    ),
    (
        &["exaone-moe"],
        PLAIN
            .sliding(Required, LastGlobal(4))
            .mtp_blocks(Skipped, Skipped)
            .caching_mtp_in(May2026),
    ),
    (
        &["mimo2"],
        PLAIN
            .sliding(Required, Listed)
            .mtp_blocks(Skipped, OnRequest),
    ),
    (
        &["step35"],
        PLAIN
            .sliding(Required, Listed)
            .mtp_blocks(Ordinary, OnRequest),
    ),
    (
        &[
            "beam",
            "domynedge",
            "flint",
            "granite_swa",
            "kolibri1",
            "maion-coder",
            "maple",
            "muse-spark",
            "spark2_5",
        ],
        PLAIN.sliding(Required, Listed).recent(),
    ),
    // Recurrent state and no attention.
    (&["mamba"], PLAIN.recurrent(Mamba, Only)),
    (&["mamba2"], PLAIN.recurrent(StateSpace, Only).checked()),
    (&["rwkv7"], PLAIN.recurrent(Rwkv, Only).checked()),
    (
        &["arwkv7", "rwkv6", "rwkv6qwen2"],
        PLAIN.recurrent(Rwkv, Only),
    ),
    // Hybrids.
    (&["jamba"], PLAIN.recurrent(Mamba, WithoutKvHeads).checked()),
    (
        &["granitehybrid"],
        PLAIN.recurrent(StateSpace, WithoutKvHeads).checked(),
    ),
    (&["plamo2"], PLAIN.recurrent(StateSpace, WithoutKvHeads)),
    (
        &["falcon-h1"],
        PLAIN.recurrent(StateSpace, BesideAttention).checked(),
    ),
    (&["nemotron_h"], NEMOTRON_H.mtp_blocks(Ordinary, Skipped)),
    (
        &["nemotron_h_moe"],
        NEMOTRON_H.mtp_blocks(Ordinary, OnRequest).checked(),
    ),
    (
        &["qwen3next"],
        DELTA_NET.mtp_blocks(Ordinary, OnRequest).checked(),
    ),
    (
        &["qwen35", "qwen35moe"],
        DELTA_NET
            .rolling_back()
            .mtp_blocks(Always, OnRequest)
            .checked(),
    ),
    (&["clover_moe"], DELTA_NET.rolling_back().recent()),
    (
        &["zonos3"],
        PLAIN.recurrent(StateSpace, BetweenAttention(None)).recent(),
    ),
    (
        &["minimax-01"],
        PLAIN
            .recurrent(LinearAttention, BetweenAttention(Some(8)))
            .recent(),
    ),
    (&["kimi-linear"], KIMI_DELTA.checked()),
    (
        &["kimi-k3"],
        Architecture {
            value_is_latent_rank: true,
            ..KIMI_DELTA
        }
        .rolling_back()
        .recent(),
    ),
    (
        &["bailingmoe3"],
        KIMI_DELTA
            .rolling_back()
            .mtp_blocks(Ordinary, OnRequest)
            .caching_mtp_in(Current)
            .recent(),
    ),
    (
        &["lfm2"],
        LIQUID
            .sliding(Optional, Every)
            .stateless(WithDecisionHead)
            .checked(),
    ),
    (&["lfm2moe"], LIQUID.checked()),
    (
        &["lfm3"],
        LIQUID
            .sliding(Required, Listed)
            .stateless(UnlessCausal)
            .recent(),
    ),
    (&["zaya1"], PLAIN.recurrent(Zaya, BesideAttention).recent()),
    (
        &["inkling2"],
        PLAIN
            .recurrent(Inkling, BesideAttention)
            .sliding(Required, Listed)
            .rolling_back()
            .recent(),
    ),
    // Encoders and diffusion models, which read their whole input at once.
    (&["bert"], STATELESS.without_output_copy().checked()),
    (
        &[
            "eurobert",
            "jina-bert-v2",
            "jina-bert-v3",
            "modern-bert",
            "neo-bert",
            "nomic-bert",
            "nomic-bert-moe",
        ],
        STATELESS.without_output_copy(),
    ),
    (
        &["dream", "gemma-embedding", "llada", "llada-moe", "rnd1"],
        STATELESS,
    ),
    (&["clef", "gemma-embedding2"], STATELESS.recent()),
    // An indexer cache or a compressed one beside the attention cache.
    (&["glm-dsa"], UNMODELLED.mtp_blocks(Skipped, OnRequest)),
    (
        &[
            "deepseek32",
            "deepseek4",
            "deepseek41",
            "glm5-next",
            "qwen4exp",
        ],
        UNMODELLED.mtp_blocks(Ordinary, OnRequest).recent(),
    ),
    (
        &["dots3note"],
        UNMODELLED.mtp_blocks(Ordinary, Skipped).recent(),
    ),
    (
        &["hy_v4", "kimi-k31", "minimax-m3", "mistral-large4"],
        UNMODELLED.recent(),
    ),
    // More cache layers than blocks of weights: loops, or a router layer.
    (
        &[
            "graniteswitch",
            "hrm_text",
            "inkling2_loop",
            "metis16",
            "nanbeige",
        ],
        UNMODELLED.recent(),
    ),
    // Drafts, which run only on another model's context.
    (
        &["dflash", "eagle3", "gemma4-assistant"],
        UNMODELLED.recent(),
    ),
    // Not one stack of decoder blocks. gptj has a name and no loader.
    (
        &["clip", "gptj", "t5", "t5encoder", "wavtokenizer-dec"],
        UNMODELLED,
    ),
    (&["kokoro", "tiny-voca"], UNMODELLED.recent()),
];

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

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
