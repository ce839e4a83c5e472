//! What the user asks of a plan.

use super::Goal;
use crate::engine::{CachePair, CacheType, Engine};
use crate::launch::{Flag, Launch, LoadMode};
use crate::units::Tokens;

pub const DEFAULT_CONTEXT: Tokens = Tokens(128_000);

/// The flags that say where layers or weights go.
const LAYER_FLAGS: &[&str] = &[
    "--n-gpu-layers",
    "--n-cpu-moe",
    "--cpu-moe",
    "--n-cpu-ffn",
    "--override-tensor",
    "--tensor-split",
];
/// The flags that say which cards are used.
const CARD_FLAGS: &[&str] = &["--device", "--split-mode", "--main-gpu"];
const OFFLOAD_FLAGS: &[&str] = &["--no-kv-offload", "--no-op-offload"];
/// The flags that the planner sets, or that are wishes of their own.
const PLANNED_FLAGS: &[&str] = &[
    "--model",
    "--ctx-size",
    "--cache-type-k",
    "--cache-type-v",
    "--no-mmproj-offload",
    "--load-mode",
    "--mmap",
    "--no-mmap",
    "--mlock",
    "--direct-io",
    "--cache-ram",
    "--ctx-checkpoints",
    "--fit",
    "--flash-attn",
];

pub(super) fn is_placement(flag: &Flag) -> bool {
    let kinds = [LAYER_FLAGS, CARD_FLAGS, OFFLOAD_FLAGS];
    kinds
        .iter()
        .any(|names| names.contains(&flag.name.as_str()))
}

/// Whether a flag leaves no layers to place.
pub(super) fn places_layers(flag: &Flag) -> bool {
    match flag.name.as_str() {
        "--split-mode" => matches!(flag.value(), "row" | "tensor"),
        name => LAYER_FLAGS.contains(&name),
    }
}

/// What a plan must keep to. Start from [`Wishes::default`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Wishes {
    pub engine: Engine,
    /// 0 is the trained length, and a longer context is cut to that.
    pub context: Tokens,
    /// `None` is the engine's default, or the nearest type that the model can run with.
    pub cache_type_k: Option<CacheType>,
    pub cache_type_v: Option<CacheType>,
    /// With a goal, the planner also chooses the batch, the cache types and MTP, where they are not set.
    #[doc(hidden)]
    pub goal: Option<Goal>,
    #[doc(hidden)]
    pub forbids_mtp: bool,
    #[doc(hidden)]
    pub extends_context: bool,
    #[doc(hidden)]
    pub load_mode: LoadMode,
    #[doc(hidden)]
    pub uses_mtp: bool,
    #[doc(hidden)]
    pub keeps_projector_on_gpu: bool,
    /// Further llama-server flags, which win over all of the above.
    #[doc(hidden)]
    pub flags: Vec<Flag>,
    #[doc(hidden)]
    pub environment: Vec<String>,
}

impl Default for Wishes {
    fn default() -> Self {
        Self {
            engine: Engine::default(),
            context: DEFAULT_CONTEXT,
            cache_type_k: None,
            cache_type_v: None,
            goal: None,
            forbids_mtp: false,
            extends_context: false,
            load_mode: LoadMode::default(),
            uses_mtp: false,
            keeps_projector_on_gpu: false,
            flags: Vec::new(),
            environment: Vec::new(),
        }
    }
}

#[doc(hidden)]
impl Wishes {
    /// What the writer of a command wanted, without how they placed it.
    pub fn behind(launch: &Launch) -> Self {
        let mut flags = launch.flags();
        flags.retain(|flag| !is_placement(flag) && !PLANNED_FLAGS.contains(&flag.name.as_str()));
        let load_mode = if launch.load_mode.locks() {
            LoadMode::Locked
        } else {
            launch.load_mode
        };
        Self {
            engine: launch.engine,
            context: launch.context,
            load_mode,
            flags,
            environment: launch.environment.clone(),
            ..Self::default()
        }
        .with_cache(launch.cache)
    }

    pub fn with_cache(&self, pair: CachePair) -> Self {
        Self {
            cache_type_k: Some(pair.k),
            cache_type_v: Some(pair.v),
            ..self.clone()
        }
    }

    pub fn with_context(&self, context: Tokens) -> Self {
        Self {
            context,
            ..self.clone()
        }
    }

    /// Without the flags that change no figure, such as the port.
    pub fn sizing_only(&self) -> Self {
        let launch = self.flagged_launch();
        Self {
            flags: self
                .flags
                .iter()
                .filter(|flag| !launch.kept.contains(flag))
                .cloned()
                .collect(),
            ..self.clone()
        }
    }

    /// The further flags by themselves, for the files that they name.
    pub fn flagged_launch(&self) -> Launch {
        let mut launch = Launch::new(self.engine);
        launch.apply(self.flags.clone());
        launch
    }

    pub fn sets(&self, name: &str) -> bool {
        self.flags.iter().any(|flag| flag.name == name)
    }

    /// Whether the planner must leave the projector on the GPU.
    pub fn keeps_projector(&self) -> bool {
        self.keeps_projector_on_gpu || self.sets("--mmproj-offload")
    }

    /// Whether the user has placed the model, which leaves nothing to plan.
    pub fn fixes_placement(&self) -> bool {
        self.flags.iter().any(places_layers)
    }

    /// Whether the user has said which cards to use.
    pub fn fixes_cards(&self) -> bool {
        CARD_FLAGS.iter().any(|name| self.sets(name))
    }
}
