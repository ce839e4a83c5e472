//! The ubatches, cache types, MTP settings, split modes and op offload that a goal chooses from.

use super::{Goal, Refusal, Wishes, base};
use crate::diagnostic::LaunchWarning;
use crate::engine::{CachePair, Engine, Flag};
use crate::hardware::{Gpu, Machine};
use crate::launch::Launch;
use crate::memory::Context;
use crate::model::Model;
use crate::speed::GpuRates;

const SMALL_UBATCHES: [u32; 2] = [256, 128];
const LARGE_UBATCHES: [u32; 4] = [1024, 2048, 4096, 8192];
/// Bytes per second: PCIe 3.0 x8 and 4.0 x4 are below it.
const SLOW_LINK: f64 = 10e9;

/// A launch before it is placed.
#[derive(Clone)]
pub struct Settings {
    pub base: Launch,
    pub notes: Vec<LaunchWarning>,
    /// How far it is from the defaults.
    pub steps: u32,
    /// Whether the ubatch or the cache types take more memory than the defaults.
    pub has_larger_buffers: bool,
}

impl Settings {
    pub fn splits_tensors(&self) -> bool {
        self.base.value_of(Flag::SplitMode) == Some("tensor")
    }
}

pub struct OpenSettings<'a> {
    pub model: &'a Model,
    pub machine: &'a Machine,
    pub wishes: &'a Wishes,
}

impl OpenSettings<'_> {
    /// The defaults, and with a goal every other choice of what the user has left open.
    pub fn all(&self) -> Result<Vec<Settings>, Refusal> {
        let (base, notes) = base::launch_for(self.model, self.machine, self.wishes)?;
        let defaults = Settings {
            base,
            notes,
            steps: 0,
            has_larger_buffers: false,
        };
        // An embedding server has no turns, and its ubatch must hold a whole input.
        let goal = match self.wishes.goal {
            Some(goal) if !defaults.base.serves_embeddings() => goal,
            _ => return Ok(vec![defaults]),
        };
        let mut all = Vec::new();
        for settings in self.with_other_caches_and_mtp(defaults) {
            for settings in self.with_draft_lengths(&settings) {
                all.extend(self.with_ubatches(&settings, goal));
                all.extend(self.with_prompts_on_cpu(&settings));
                all.extend(self.with_tensor_split(settings));
            }
        }
        Ok(all)
    }

    fn with_other_caches_and_mtp(&self, defaults: Settings) -> Vec<Settings> {
        let (model, wishes) = (self.model, self.wishes);
        let may_turn_mtp_on = wishes.may_try_mtp(model, self.machine)
            && !defaults.base.speculation.is_on()
            && !wishes.sets(Flag::SpecType);
        let mut others = Vec::new();
        for pair in self.more_precise_caches(defaults.base.cache) {
            others.push(wishes.with_cache(pair));
        }
        if may_turn_mtp_on {
            for wishes in others.clone().into_iter().chain([wishes.clone()]) {
                others.push(Wishes {
                    uses_mtp: true,
                    ..wishes
                });
            }
        }
        let mut all = vec![defaults];
        for other in others {
            if let Ok((base, notes)) = base::launch_for(model, self.machine, &other) {
                let other_cache = u32::from(base.cache != all[0].base.cache);
                all.push(Settings {
                    base,
                    notes,
                    steps: other_cache + u32::from(other.uses_mtp != wishes.uses_mtp),
                    has_larger_buffers: other_cache > 0,
                });
            }
        }
        all
    }

    /// Over a slow link, the CPU can read a prompt sooner than the weights in RAM reach the GPU.
    fn with_prompts_on_cpu(&self, settings: &Settings) -> Option<Settings> {
        let is_slow =
            |gpu: &Gpu| gpu.sharing().is_none() && GpuRates::of(gpu, self.machine).link < SLOW_LINK;
        let is_open = self.machine.gpus.iter().any(is_slow)
            && !(self.wishes.fixes_placement() || self.wishes.sets(Flag::NoOpOffload));
        let mut other = settings.clone();
        other.base.op_offload = false;
        is_open.then_some(other)
    }

    /// Only where Headroom sizes it, as compared with llama.cpp: on CUDA, for the model alone.
    fn with_tensor_split(&self, mut settings: Settings) -> Option<Settings> {
        let (model, machine, wishes) = (self.model, self.machine, self.wishes);
        let is_open = machine.gpus.len() > 1
            && machine.backend().rules().knows_rare_options
            && wishes.engine == Engine::Current
            && !(wishes.fixes_placement()
                || wishes.sets(Flag::SplitMode)
                || wishes.sets(Flag::MainGpu))
            && model.projector.is_none()
            && model.draft.is_none();
        settings.base.kept.push(Flag::SplitMode.with("tensor"));
        settings.notes.push(LaunchWarning::ChoseTensorSplit);
        (is_open && Context::main(model, &settings.base, machine).has_plain_tensor_split())
            .then_some(settings)
    }

    fn more_precise_caches(&self, default: CachePair) -> Vec<CachePair> {
        let (wishes, engine) = (self.wishes, self.wishes.engine);
        let is_set = wishes.sets_cache_type();
        let mut pairs = Engine::Current.build().useful_pairs.to_vec();
        pairs
            .retain(|pair| !is_set && pair.bits_per_value(engine) > default.bits_per_value(engine));
        pairs
    }

    /// Each drafted token brings its own experts to be read, so with those in RAM a short draft is best.
    fn with_draft_lengths(&self, settings: &Settings) -> Vec<Settings> {
        let speculation = &settings.base.speculation;
        let mut all = vec![settings.clone()];
        if speculation.uses_mtp() && !self.wishes.sets(Flag::SpecDraftNMax) {
            for length in 1..speculation.length {
                let mut shorter = settings.clone();
                shorter.base.speculation.length = length;
                all.push(shorter);
            }
        }
        all
    }

    fn with_ubatches(&self, settings: &Settings, goal: Goal) -> Vec<Settings> {
        let base = &settings.base;
        let mut all = vec![settings.clone()];
        if self.wishes.ubatch.is_some() {
            return all;
        }
        // Some projectors need a whole image in one ubatch.
        let mut ubatches = Vec::new();
        if base.projector.is_none() {
            ubatches.extend(SMALL_UBATCHES);
        }
        let is_filled =
            |ubatch: &u32| u64::from(ubatch / 2) < goal.prompt_tokens().min(base.context.0);
        ubatches.extend(LARGE_UBATCHES.into_iter().filter(is_filled));
        for ubatch in ubatches {
            if ubatch > base.batch && self.wishes.batch.is_some() {
                continue;
            }
            let mut other = settings.clone();
            other.base.ubatch = ubatch;
            other.base.batch = base.batch.max(ubatch);
            other.steps += ubatch.ilog2().abs_diff(base.ubatch.max(1).ilog2());
            other.has_larger_buffers |= ubatch > base.ubatch;
            all.push(other);
        }
        all
    }
}
