//! Models that stay loaded beside the main one. Each gets what it needs, and the main model is planned in what is left.

use serde::{Deserialize, Serialize};

use super::base::makes_embeddings;
use super::{Plan, Refusal, Tier, Use, Wishes, plan};
use crate::engine::{CachePair, CacheType, Engine, Flag};
use crate::hardware::Machine;
use crate::memory::Footprint;
use crate::model::Model;
use crate::quality::cache_harms;
use crate::speed::GpuRates;
use crate::units::{Bytes, Tokens};

/// The rest of the RAM is for the main model's weights and prompt cache.
const MOST_CACHE_RAM: Bytes = Bytes::mib(1024);

/// What a model does for a client.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Chat,
    Autocomplete,
    Embedding,
    Reranking,
}

/// Its name is all that tells a model that fills in the middle.
pub fn fills_in_code(name: &str) -> bool {
    let name = name.to_lowercase();
    ["coder", "codestral", "codellama", "codegemma"]
        .iter()
        .any(|it| name.contains(it))
}

impl Role {
    /// Of a model that is not the main one.
    pub fn of(model: &Model, wishes: &Wishes) -> Self {
        let name = format!("{} {}", model.stem(), model.summary().name).to_lowercase();
        let embeds =
            makes_embeddings(model, wishes.engine) || wishes.flagged_launch().serves_embeddings();
        if wishes.sets(Flag::Rerank) || (embeds && name.contains("rerank")) {
            Self::Reranking
        } else if embeds {
            Self::Embedding
        } else if fills_in_code(&name) && !name.contains("instruct") {
            Self::Autocomplete
        } else {
            Self::Chat
        }
    }

    /// A few passages, a chat, or the code around the cursor with some from other files.
    fn context(self) -> Tokens {
        match self {
            Self::Embedding | Self::Reranking => Tokens(4096),
            Self::Chat => Tokens(8192),
            Self::Autocomplete => Tokens(16_384),
        }
    }

    /// Fills in what the user has left open.
    pub fn complete(self, model: &Model, mut wishes: Wishes) -> Wishes {
        if wishes.chooses_context {
            wishes.set_context(Some(self.context().min(model.trained_context())));
        }
        if !wishes.sets_cache_type() && cache_harms(model, CachePair::both(CacheType::Q8_0)) {
            wishes = wishes.with_cache(CachePair::both(CacheType::F16));
        }
        wishes.most_cache_ram = Some(MOST_CACHE_RAM);
        wishes.add_unless_set([Flag::Fit.with("off")]);
        match self {
            Self::Autocomplete => wishes.add_unless_set(Use::Autocomplete.flags()),
            Self::Reranking => wishes.add_unless_set([Flag::Rerank.switch()]),
            Self::Chat | Self::Embedding => {}
        }
        wishes
    }
}

/// Where such a model runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Place {
    /// On the slowest card that holds all of it, which leaves the fastest to the main model.
    #[default]
    Automatic,
    Cpu,
    /// By its index. On a machine without that card, it is automatic.
    Card(u8),
}

/// `machine` has the models that were planned before this one.
pub fn plan_beside(
    model: &Model,
    machine: &Machine,
    wishes: &Wishes,
    place: Place,
) -> Result<Plan, Refusal> {
    let on = |device: String| {
        let mut wishes = wishes.clone();
        wishes.add_unless_set(Flag::NGpuLayers.with_some((device == "none").then_some(0)));
        wishes.add_unless_set([Flag::Device.with(device)]);
        plan(model, machine, &wishes)
    };
    let on_card = |index: usize| on(machine.device_name(index).to_string());
    let mut cards = Vec::from_iter((0..machine.gpus.len()).rev());
    let bandwidth = |index: &usize| GpuRates::of(&machine.gpus[*index], machine).bandwidth;
    cards.sort_by(|a, b| bandwidth(a).total_cmp(&bandwidth(b)));
    match place {
        _ if cards.is_empty() || wishes.fixes_cards() => plan(model, machine, wishes),
        Place::Cpu => on("none".into()),
        _ if cards.len() == 1 => plan(model, machine, wishes),
        Place::Card(index) if usize::from(index) < cards.len() => on_card(index.into()),
        _ => {
            let mut plans = cards.into_iter().filter_map(|index| on_card(index).ok());
            let whole = plans.find(|it| it.tier == Tier::AllOnGpu && it.footprint.fits_vram());
            whole.map_or_else(|| plan(model, machine, wishes), Ok)
        }
    }
}

/// Takes a server's memory from the machine. The desktop is paid for once, but each server has a driver context.
pub fn add_server(machine: &mut Machine, footprint: &Footprint, engine: Engine) {
    let footprint = footprint.alone();
    for (gpu, used) in machine.gpus.iter_mut().zip(&footprint.gpus) {
        if !used.total().is_zero() || engine.quirks().opens_every_card {
            gpu.others += used.needed().saturating_sub(used.reserve) + gpu.context();
        }
    }
    machine.others.get_or_insert_default().ram += footprint.host.needed();
}
