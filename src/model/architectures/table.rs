//! A row for each architecture of llama.cpp.

use super::{
    Architecture, Generation, IndexedLayers, Loops, Mtp, Pattern, RecurrentLayers, Sharing,
    Sparsity, StateKind, Stateless, Support, Window,
};
use Generation::{Current, May2026};
use Mtp::{Always, OnRequest, Ordinary, Skipped};
use Pattern::*;
use RecurrentLayers::*;
use Sharing::{FromLayer, LastLayers};
use StateKind::*;
use Stateless::{UnlessCausal, WithDecisionHead};
use Window::*;

pub(super) const PLAIN: Architecture = Architecture {
    support: Support::Checked,
    sliding: None,
    recurrent: None,
    sharing: Sharing::Never,
    sparsity: None,
    loops: None,
    stateless: Stateless::Never,
    latent: false,
    value_is_latent_rank: false,
    caches_mtp_in: None,
    is_assistant: false,
    mtp_in_may: Ordinary,
    mtp_in_current: Ordinary,
    known_in_may: true,
    rolls_back_state: false,
    copies_embedding_as_output: true,
    forbids_flash_attention: false,
    allows_tensor_split: true,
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

/// Architectures that have no recorded case, for want of a test model.
pub(super) const WITHOUT_CASES: &[&str] = &[
    "apertus",
    "arwkv7",
    "bitnet",
    "chameleon",
    "clef",
    "deepseek2-ocr",
    "eurobert",
    "gemma-embedding",
    "gemma-embedding2",
    "jina-bert-v2",
    "jina-bert-v3",
    "llama-embed",
    "modern-bert",
    "neo-bert",
    "nomic-bert",
    "nomic-bert-moe",
    "plm",
    "rwkv6",
    "rwkv6qwen2",
    "sensenova_u1",
    "step35",
    "vllm-decision2",
];

/// `llm_arch_supports_sm_tensor`.
pub(super) const WITHOUT_TENSOR_SPLIT: &[&str] = &[
    "bailingmoe3",
    "bitnet",
    "clover_moe",
    "deepseek2",
    "deepseek32",
    "dots3note",
    "falcon-h1",
    "flint",
    "gemma3n",
    "glm-dsa",
    "granitehybrid",
    "grok",
    "hy_v4",
    "inkling2",
    "inkling2_loop",
    "jamba",
    "kimi-k3",
    "kimi-k31",
    "kimi-linear",
    "laguna",
    "limite",
    "mamba",
    "mamba2",
    "mellum",
    "minicpm3",
    "minimax-01",
    "minimax-m2",
    "minimax-m3",
    "mistral-large4",
    "mistral4",
    "mpt",
    "nemotron_h",
    "nemotron_h_moe",
    "olmo2",
    "olmoe",
    "plamo2",
    "qwen3tts",
    "t5",
    "xing4_0",
    "zaya1",
];

pub(super) const TABLE: &[(&[&str], Architecture)] = &[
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
        PLAIN,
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
    (&["glm4"], PLAIN.mtp_blocks(Skipped, Skipped)),
    (&["bailingmoe2"], PLAIN.mtp_blocks(Skipped, Skipped)),
    (&["glm4moe"], PLAIN.mtp_blocks(Skipped, OnRequest)),
    (&["hy_v3"], PLAIN.mtp_blocks(Ordinary, OnRequest).recent()),
    // Latent attention.
    (
        &["deepseek2"],
        PLAIN.latent().mtp_blocks(Ordinary, OnRequest),
    ),
    (
        &["xing4_0"],
        PLAIN.latent().mtp_blocks(Ordinary, OnRequest).recent(),
    ),
    (&["mistral4"], PLAIN.latent().mtp_blocks(Ordinary, Skipped)),
    // Sliding windows.
    (&["gemma2"], PLAIN.sliding(OrDefault(4096), LastGlobal(2))),
    (&["gemma3"], PLAIN.sliding(Optional, LastGlobal(6))),
    (
        &["gemma3n"],
        PLAIN
            .sliding(Required, LastGlobal(5))
            .sharing(FromLayer(20)),
    ),
    (
        &["gemma4"],
        PLAIN.sliding(Required, Listed).sharing(LastLayers),
    ),
    (&["gpt-oss"], PLAIN.sliding(Required, LastGlobal(2))),
    (&["cohere2"], PLAIN.sliding(Required, LastGlobal(4))),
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
    (&["olmo2"], PLAIN.sliding(Optional, LastGlobal(4))),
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
        PLAIN.sliding(FixedUnlessZero(8192), LastGlobal(4)),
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
    (&["mamba2"], PLAIN.recurrent(StateSpace, Only)),
    (&["rwkv7"], PLAIN.recurrent(Rwkv, Only)),
    (
        &["arwkv7", "rwkv6", "rwkv6qwen2"],
        PLAIN.recurrent(Rwkv, Only),
    ),
    // Hybrids.
    (&["jamba"], PLAIN.recurrent(Mamba, WithoutKvHeads)),
    (
        &["granitehybrid"],
        PLAIN.recurrent(StateSpace, WithoutKvHeads),
    ),
    (&["plamo2"], PLAIN.recurrent(StateSpace, WithoutKvHeads)),
    (&["falcon-h1"], PLAIN.recurrent(StateSpace, BesideAttention)),
    (&["nemotron_h"], NEMOTRON_H.mtp_blocks(Ordinary, Skipped)),
    (
        &["nemotron_h_moe"],
        NEMOTRON_H.mtp_blocks(Ordinary, OnRequest),
    ),
    (&["qwen3next"], DELTA_NET.mtp_blocks(Ordinary, OnRequest)),
    (
        &["qwen35", "qwen35moe"],
        DELTA_NET.rolling_back().mtp_blocks(Always, OnRequest),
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
    (&["kimi-linear"], KIMI_DELTA),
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
        LIQUID.sliding(Optional, Every).stateless(WithDecisionHead),
    ),
    (&["lfm2moe"], LIQUID),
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
    (&["bert"], STATELESS.without_output_copy()),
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
    // Sparse attention.
    (
        &["deepseek32"],
        PLAIN
            .dsa(true, IndexedLayers::Every)
            .mtp_blocks(Ordinary, OnRequest)
            .recent(),
    ),
    (
        &["glm-dsa"],
        PLAIN
            .dsa(true, IndexedLayers::ListedOrGlm)
            .mtp_blocks(Skipped, OnRequest),
    ),
    (
        &["dots3note"],
        PLAIN
            .dsa(true, IndexedLayers::Listed)
            .sliding(Required, Listed)
            .mtp_blocks(Ordinary, Skipped)
            .recent(),
    ),
    (
        &["mistral-large4"],
        PLAIN
            .dsa(true, IndexedLayers::Listed)
            .sharing(Sharing::Listed)
            .recent(),
    ),
    (&["hy_v4"], PLAIN.dsa(false, IndexedLayers::Listed).recent()),
    (
        &["kimi-k31"],
        Architecture {
            value_is_latent_rank: true,
            ..KIMI_DELTA
        }
        .dsa(false, IndexedLayers::Listed)
        .rolling_back()
        .recent(),
    ),
    (
        &["glm5-next"],
        KIMI_DELTA
            .sparse(Sparsity::Pools {
                keys_per_cell: 3,
                layers: IndexedLayers::Listed,
            })
            .rolling_back()
            .mtp_blocks(Ordinary, OnRequest)
            .recent(),
    ),
    (
        &["qwen4exp"],
        DELTA_NET
            .sparse(Sparsity::Pools {
                keys_per_cell: 2,
                layers: IndexedLayers::Every,
            })
            .rolling_back()
            .mtp_blocks(Ordinary, OnRequest)
            .recent(),
    ),
    (&["minimax-m3"], PLAIN.sparse(Sparsity::Blocks).recent()),
    (
        &["deepseek4"],
        PLAIN
            .sparse(Sparsity::Compressed)
            .sliding(Required, Every)
            .rolling_back()
            .mtp_blocks(Ordinary, OnRequest)
            .recent(),
    ),
    (
        &["deepseek41"],
        PLAIN
            .sparse(Sparsity::SharedCompressed)
            .sliding(Required, Every)
            .rolling_back()
            .recent(),
    ),
    // Blocks that run several times.
    (&["hrm_text"], PLAIN.looping(Loops::TwoStacks).recent()),
    (&["nanbeige"], PLAIN.looping(Loops::Repeated).recent()),
    (
        &["metis16"],
        PLAIN
            .recurrent(StateSpace, WithoutKvHeads)
            .looping(Loops::Passes)
            .recent(),
    ),
    (&["graniteswitch", "inkling2_loop"], UNMODELLED.recent()),
    // Drafts, which run only on another model's context.
    (&["dflash", "eagle3"], UNMODELLED.recent()),
    (
        &["gemma4-assistant"],
        Architecture {
            is_assistant: true,
            ..PLAIN
        }
        .sliding(Required, Listed)
        .mtp_blocks(Ordinary, Always)
        .recent(),
    ),
    // Not one stack of decoder blocks. gptj has a name and no loader.
    (
        &["clip", "gptj", "t5", "t5encoder", "wavtokenizer-dec"],
        UNMODELLED,
    ),
    (&["kokoro", "tiny-voca"], UNMODELLED.recent()),
];
