//! What the user asks of a plan.

use serde::{Deserialize, Serialize};

use super::Goal;
use crate::diagnostic::Diagnostic;
use crate::engine::{App, CachePair, CacheType, Engine, Flag, Property};
use crate::hardware::Machine;
use crate::launch::{FlashAttention, Launch, LoadMode, WrittenFlag};
use crate::model::Model;
use crate::speed::gains_from_mtp;
use crate::units::{Bytes, Tokens};

const DEFAULT_CONTEXT: Tokens = Tokens(128_000);

pub(super) fn is_placement(flag: &WrittenFlag) -> bool {
    flag.has(Property::PlacesWeights)
        || flag.has(Property::ChoosesGpus)
        || flag.has(Property::TurnsOffloadOff)
}

/// Whether a flag leaves no layers to place.
pub(super) fn places_layers(flag: &WrittenFlag) -> bool {
    flag.has(Property::PlacesWeights)
        || (flag.is(Flag::SplitMode) && matches!(flag.value(), "row" | "tensor"))
}

/// What a plan must keep to. Start from [`Wishes::default`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Wishes {
    pub engine: Engine,
    /// Plan within what this app can set.
    #[doc(hidden)]
    #[serde(default)]
    pub app: Option<App>,
    /// Over all slots. 0 is the trained length, and a longer context is cut to that.
    pub context: Tokens,
    /// The planner chooses the context for each machine, and ignores `context`.
    #[doc(hidden)]
    pub chooses_context: bool,
    /// `None` is the engine's default, or the nearest type that the model can run with.
    pub cache_type_k: Option<CacheType>,
    pub cache_type_v: Option<CacheType>,
    /// With a goal, the planner also chooses the batch, the cache types and MTP, where they are not set.
    #[doc(hidden)]
    pub goal: Option<Goal>,
    /// The goal sets the context and the turn, and nothing is tuned for it. That is many times quicker.
    #[doc(hidden)]
    #[serde(skip)]
    pub skips_tuning: bool,
    #[doc(hidden)]
    pub extends_context: bool,
    /// The context is that of a command, and stays even where it is longer than the trained length.
    #[doc(hidden)]
    #[serde(skip)]
    pub keeps_context: bool,
    #[doc(hidden)]
    pub flash_attention: Option<FlashAttention>,
    #[doc(hidden)]
    pub batch: Option<u32>,
    #[doc(hidden)]
    pub ubatch: Option<u32>,
    #[doc(hidden)]
    pub slots: u32,
    /// So many chats at once, each with the whole context. `Scenario::wishes` sets the slots and the total from it.
    #[doc(hidden)]
    #[serde(default)]
    pub users: Option<u32>,
    /// The most RAM for the prompt cache and the checkpoints together.
    #[doc(hidden)]
    #[serde(skip)]
    pub most_cache_ram: Option<Bytes>,
    /// Each slot gets its share of the context, instead of a unified KV cache.
    #[doc(hidden)]
    pub splits_context: bool,
    /// `--swa-full`
    #[doc(hidden)]
    pub full_window_cache: bool,
    #[doc(hidden)]
    pub load_mode: LoadMode,
    #[doc(hidden)]
    pub uses_mtp: bool,
    /// The user has turned MTP off, so a goal does not turn it on.
    #[doc(hidden)]
    pub forbids_mtp: bool,
    #[doc(hidden)]
    pub keeps_projector_on_gpu: bool,
    /// Adds the sampling that the model's publisher recommends, where the flags and the file leave it open.
    #[doc(hidden)]
    #[serde(default)]
    pub takes_recommended_sampling: bool,
    /// Further llama-server flags, which win over all of the above. [`Wishes::take_flags`] adds to them.
    #[doc(hidden)]
    #[serde(skip)]
    pub flags: Vec<WrittenFlag>,
    /// `NAME=value`, for the front of the command.
    #[doc(hidden)]
    #[serde(skip)]
    pub environment: Vec<String>,
}

impl Default for Wishes {
    fn default() -> Self {
        Self {
            engine: Engine::default(),
            app: None,
            context: DEFAULT_CONTEXT,
            chooses_context: false,
            cache_type_k: None,
            cache_type_v: None,
            goal: None,
            skips_tuning: false,
            extends_context: false,
            keeps_context: false,
            flash_attention: None,
            batch: None,
            ubatch: None,
            slots: 1,
            users: None,
            most_cache_ram: None,
            splits_context: false,
            full_window_cache: false,
            load_mode: LoadMode::default(),
            uses_mtp: false,
            forbids_mtp: false,
            keeps_projector_on_gpu: false,
            takes_recommended_sampling: false,
            flags: Vec::new(),
            environment: Vec::new(),
        }
    }
}

#[doc(hidden)]
impl Wishes {
    /// What someone gets who changes nothing on the page or in the tool.
    pub fn recommended() -> Self {
        Self {
            chooses_context: true,
            goal: Some(Goal::Chat),
            ..Self::default()
        }
    }

    /// `None` where the planner chooses it.
    pub fn given_context(&self) -> Option<Tokens> {
        (!self.chooses_context).then_some(self.context)
    }

    pub fn set_context(&mut self, given: Option<Tokens>) {
        self.context = given.unwrap_or(DEFAULT_CONTEXT);
        self.chooses_context = given.is_none();
    }

    /// What the writer of a command wanted, without how they placed it.
    pub fn behind(launch: &Launch) -> Self {
        let mut flags = launch.flags_with_defaults();
        flags.retain(|flag| {
            !is_placement(flag) && !flag.has(Property::Planned) && !flag.has(Property::SetsLoadMode)
        });
        let mut wishes = Self {
            engine: launch.engine,
            load_mode: if launch.load_mode.locks() {
                LoadMode::Locked
            } else {
                launch.load_mode
            },
            environment: launch.environment.clone(),
            keeps_context: true,
            ..Self::default()
        };
        wishes.take_from(launch, flags);
        wishes
    }

    /// Takes llama-server flags, so that it makes no difference whether a setting came as an option or as a flag.
    pub fn take_flags(&mut self, flags: Vec<WrittenFlag>) -> Result<(), Diagnostic> {
        let mut launch = Launch::new(self.engine);
        Diagnostic::require_none(launch.apply(flags.clone()))?;
        self.take_from(&launch, flags);
        Ok(())
    }

    /// `launch` has the values of these flags.
    fn take_from(&mut self, launch: &Launch, flags: Vec<WrittenFlag>) {
        for flag in flags {
            match flag.known {
                Some(Flag::CtxSize) => self.set_context(Some(launch.context)),
                Some(Flag::CacheTypeK) => self.cache_type_k = Some(launch.cache.k),
                Some(Flag::CacheTypeV) => self.cache_type_v = Some(launch.cache.v),
                Some(Flag::FlashAttn) => self.flash_attention = Some(launch.flash_attention),
                Some(Flag::BatchSize) => self.batch = Some(launch.batch),
                Some(Flag::UbatchSize) => self.ubatch = Some(launch.ubatch),
                _ => self.flags.push(flag),
            }
        }
    }

    /// A cache type that the new engine lacks is replaced with that engine's default.
    pub fn set_engine(&mut self, engine: Engine) {
        self.engine = engine;
        self.cache_type_k.take_if(|kind| !kind.exists_in(engine));
        self.cache_type_v.take_if(|kind| !kind.exists_in(engine));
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
            chooses_context: false,
            ..self.clone()
        }
    }

    /// With a slot for each user, which holds `context`. `None` leaves that to the planner.
    pub fn for_users(&self, users: u32, context: Option<Tokens>) -> Self {
        let mut wishes = Self {
            users: Some(users),
            slots: users,
            splits_context: true,
            ..self.clone()
        };
        wishes.set_context(context.map(|each| Tokens(each.0.saturating_mul(users.into()))));
        wishes
    }

    /// The further flags by themselves, for the files that they name.
    pub fn flagged_launch(&self) -> Launch {
        let mut launch = Launch::new(self.engine);
        launch.apply(self.flags.clone());
        launch
    }

    /// Whether it is among the further flags.
    pub fn sets(&self, flag: Flag) -> bool {
        self.flags.iter().any(|written| written.is(flag))
    }

    /// Adds to the further flags those that are not among them.
    pub fn add_unless_set(&mut self, flags: impl IntoIterator<Item = WrittenFlag>) {
        for flag in flags {
            if flag.known.is_some_and(|known| !self.sets(known)) {
                self.flags.push(flag);
            }
        }
    }

    pub(crate) fn sets_cache_type(&self) -> bool {
        self.cache_type_k.or(self.cache_type_v).is_some()
    }

    /// Whether MTP is worth trying without being asked for.
    pub(crate) fn may_try_mtp(&self, model: &Model, machine: &Machine) -> bool {
        !self.forbids_mtp && model.can_draft_with_mtp(self.engine) && gains_from_mtp(machine)
    }

    /// Whether the planner must leave the projector on the GPU.
    pub fn keeps_projector(&self) -> bool {
        self.keeps_projector_on_gpu || self.sets(Flag::MmprojOffload)
    }

    /// Whether the user has placed the model, which leaves nothing to plan.
    pub fn fixes_placement(&self) -> bool {
        self.flags.iter().any(places_layers)
    }

    /// Whether the user has said which cards to use.
    pub fn fixes_cards(&self) -> bool {
        self.flags
            .iter()
            .filter(|flag| !(flag.is(Flag::SplitMode) && flag.value() == "layer"))
            .any(|flag| flag.has(Property::ChoosesGpus))
    }
}
