//! The changes that would help a plan most. Each is planned in full, so the gain that it states is that of a real plan.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::gpu_limit::plan_with_higher_limit;
use super::largest::largest_in_tier;
use super::{Gain, NOTABLE_GAIN, Plan, Tier, Verdict, Wishes, plan, streams};
use crate::engine::{CachePair, Engine};
use crate::hardware::Machine;
use crate::model::Model;
use crate::units::{Bytes, Tokens};

/// A change must make generation this much faster to be worth a line.
const WORTHWHILE_GAIN: f64 = 1.1;
/// A larger ubatch must read prompts this much faster, and keep this much of the speed of generation.
const WORTHWHILE_PREFILL_GAIN: f64 = 1.3;
const KEPT_DECODE_SHARE: f64 = 0.95;
const SHORTEST_USEFUL_CHAT: u64 = 4096;
const SMALL_UBATCH: u32 = 256;
const LARGE_UBATCHES: [u32; 2] = [2048, 1024];
/// RAM is bought in modules of at least this size.
const RAM_STEP: Bytes = Bytes::mib(8192);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Change {
    /// `--ctx-size`, over all slots.
    Context(Tokens),
    Cache(CachePair),
    Ubatch(u32),
    Ram(Bytes),
    /// A higher limit for a GPU that shares the RAM.
    GpuLimit(Bytes),
    /// Draft with the model's MTP blocks.
    Mtp,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Benefit {
    Fits,
    FasterDecode(Gain),
    FasterPrefill(f64),
    MorePreciseCache,
}

impl Benefit {
    pub fn gain(self) -> f64 {
        match self {
            Self::Fits => f64::INFINITY,
            Self::FasterDecode(gain) => gain.factor(),
            Self::FasterPrefill(gain) => gain,
            Self::MorePreciseCache => 1.0,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Advice {
    pub change: Change,
    pub benefit: Benefit,
    /// What the change leads to.
    pub plan: Plan,
}

struct Adviser<'a> {
    model: &'a Model,
    machine: &'a Machine,
    wishes: &'a Wishes,
    current: &'a Plan,
}

/// What would make a plan fit or run faster, and what it could have for next to nothing. The largest gain is first.
pub fn advise(model: &Model, machine: &Machine, wishes: &Wishes, current: &Plan) -> Vec<Advice> {
    let adviser = Adviser {
        model,
        machine,
        wishes,
        current,
    };
    let savings = adviser.savings().into_par_iter();
    let mut advice: Vec<Advice> = savings
        .filter_map(|change| adviser.if_it_helps(change))
        .collect();
    advice.sort_by(|a, b| {
        b.plan
            .tokens_per_second()
            .total_cmp(&a.plan.tokens_per_second())
    });
    advice.extend(adviser.more_ram());
    advice.extend(adviser.higher_gpu_limit());
    advice.extend(adviser.larger_ubatch());
    advice.extend(adviser.mtp());
    advice.extend(adviser.more_precise_cache());
    advice.sort_by(|a, b| b.benefit.gain().total_cmp(&a.benefit.gain()));
    advice
}

/// The useful cache types of the engine and of upstream llama.cpp, and `current`. The most precise is first.
pub(crate) fn cache_pairs(engine: Engine, current: CachePair) -> Vec<CachePair> {
    let own = engine.build().useful_pairs;
    let upstream = Engine::Current.build().useful_pairs;
    let mut pairs = Vec::new();
    for pair in [own, upstream, &[current]].concat() {
        if !pairs.contains(&pair) {
            pairs.push(pair);
        }
    }
    let bits = |pair: &CachePair| pair.bits_per_value(engine);
    pairs.sort_by(|a, b| bits(b).total_cmp(&bits(a)));
    pairs
}

impl Adviser<'_> {
    /// The plan after a change, if it fits. Where the planner chooses the context, that must not shrink unannounced.
    fn after(&self, change: Change) -> Option<Plan> {
        let (mut machine, mut wishes) = (self.machine.clone(), self.wishes.clone());
        match change {
            Change::Context(context) => wishes.set_context(Some(context)),
            Change::Cache(pair) => wishes = wishes.with_cache(pair),
            Change::Ubatch(tokens) => {
                wishes.batch = Some(self.current.launch.batch.max(tokens));
                wishes.ubatch = Some(tokens);
            }
            Change::Ram(ram) => machine = machine.with_ram(ram),
            Change::GpuLimit(limit) => {
                (machine.gpus[0].total, machine.gpus[0].has_usual_limit) = (limit, false)
            }
            Change::Mtp => wishes.uses_mtp = true,
        }
        let plan = plan(self.model, &machine, &wishes).ok()?;
        let shrinks = plan.is_context_chosen && plan.context < self.current.context;
        (plan.verdict.fits() && !shrinks).then_some(plan)
    }

    fn bits(&self, pair: CachePair) -> f64 {
        pair.bits_per_value(self.wishes.engine)
    }

    /// The changes that free VRAM.
    fn savings(&self) -> Vec<Change> {
        let launch = &self.current.launch;
        let mut changes = Vec::new();
        if self.current.tier == Tier::AllOnGpu && self.current.verdict.fits() {
            return changes;
        }
        changes.extend(self.shorter_contexts().into_iter().map(Change::Context));
        for pair in launch.engine.build().useful_pairs {
            if self.bits(*pair) < self.bits(launch.cache) {
                changes.push(Change::Cache(*pair));
            }
        }
        if launch.ubatch > SMALL_UBATCH && launch.projector.is_none() {
            changes.push(Change::Ubatch(SMALL_UBATCH));
        }
        changes
    }

    /// The longest contexts that get a better kind of placement, or else a quarter of this one.
    fn shorter_contexts(&self) -> Vec<Tokens> {
        let launch = &self.current.launch;
        let shortest = match self.wishes.goal {
            Some(goal) if self.current.verdict.fits() => goal.least_context().0,
            _ => SHORTEST_USEFUL_CHAT,
        };
        let useful = Tokens(shortest * streams(launch))..launch.context;
        let mut contexts = Vec::new();
        for tier in [Tier::AllOnGpu, Tier::WeightsInRam] {
            if tier < self.current.tier || !self.current.verdict.fits() {
                contexts.extend(largest_in_tier(self.model, self.machine, self.wishes, tier));
            }
        }
        contexts.retain(|context| useful.contains(context));
        contexts.dedup();
        let quarter = Tokens((launch.context.0 / 4).next_multiple_of(1024));
        if contexts.is_empty() && useful.contains(&quarter) {
            contexts.push(quarter);
        }
        contexts
    }

    fn if_it_helps(&self, change: Change) -> Option<Advice> {
        self.if_it_gains(change, WORTHWHILE_GAIN)
    }

    fn if_it_gains(&self, change: Change, least: f64) -> Option<Advice> {
        let plan = self.after(change)?;
        let benefit = if self.current.verdict.fits() {
            Benefit::FasterDecode(plan.gain_over(self.current, least)?)
        } else {
            Benefit::Fits
        };
        Some(Advice {
            change,
            benefit,
            plan,
        })
    }

    fn more_ram(&self) -> Option<Advice> {
        if !matches!(self.current.verdict, Verdict::FromDisk | Verdict::OverRam) {
            return None;
        }
        if let Some(card) = self.machine.gpus.first().and_then(|gpu| gpu.card)
            && card.shares_ram
        {
            // Such a machine comes in a few sizes.
            let gib = Bytes::mib(1024);
            let sizes = card.ram_sizes_gb.iter().map(|gb| gib * (*gb).into());
            let mut larger = sizes.filter(|ram| *ram > self.machine.ram);
            return larger.find_map(|ram| self.if_it_helps(Change::Ram(ram)));
        }
        let with_a_tenth_more =
            (self.current.footprint.host.needed() + self.machine.system_share()).0 / 10 * 11;
        let ram = with_a_tenth_more.checked_next_multiple_of(RAM_STEP.0)?;
        self.if_it_helps(Change::Ram(Bytes(ram)))
    }

    /// The least that takes what a limit as high as the RAM would.
    fn higher_gpu_limit(&self) -> Option<Advice> {
        let (limit, _) =
            plan_with_higher_limit(self.model, self.machine, self.wishes, self.current)?;
        self.if_it_gains(Change::GpuLimit(limit), NOTABLE_GAIN)
    }

    /// The largest that costs next to nothing in generation, and nothing in a goal's turn.
    fn larger_ubatch(&self) -> Option<Advice> {
        let current = self.current;
        for tokens in LARGE_UBATCHES {
            if !current.verdict.fits() || current.launch.ubatch >= tokens {
                break;
            }
            let change = Change::Ubatch(tokens);
            let Some(plan) = self.after(change) else {
                continue;
            };
            let gain = plan.speeds[0].prefill / current.speeds[0].prefill;
            if gain < WORTHWHILE_PREFILL_GAIN {
                break;
            }
            let decode = plan.workload.speed(current.context).decode;
            let keeps_decode = decode >= KEPT_DECODE_SHARE * current.speeds[1].decode;
            if keeps_decode && (self.wishes.goal.is_none() || plan.keeps_turn_of(current)) {
                return Some(Advice {
                    change,
                    benefit: Benefit::FasterPrefill(gain),
                    plan,
                });
            }
        }
        None
    }

    fn mtp(&self) -> Option<Advice> {
        let is_open = self.wishes.may_try_mtp(self.model, self.machine)
            && self.current.verdict.fits()
            && !self.current.launch.speculation.is_on();
        if !is_open {
            return None;
        }
        self.if_it_helps(Change::Mtp)
    }

    fn more_precise_cache(&self) -> Option<Advice> {
        let (engine, current) = (self.wishes.engine, self.current);
        let states = self.model.states(engine);
        let has_cache = states.iter().any(|state| state.attention.is_some());
        if !has_cache || !current.verdict.fits() {
            return None;
        }
        let mut pairs = cache_pairs(engine, current.launch.cache);
        pairs.retain(|pair| self.bits(*pair) > self.bits(current.launch.cache));
        pairs.into_iter().map(Change::Cache).find_map(|change| {
            let plan = self.after(change)?;
            let keeps_placement = plan.blocks == current.blocks
                && plan.launch.ubatch >= current.launch.ubatch
                && plan.launch.projector_on_gpu == current.launch.projector_on_gpu;
            (keeps_placement && plan.keeps_turn_of(current)).then_some(Advice {
                change,
                benefit: Benefit::MorePreciseCache,
                plan,
            })
        })
    }
}
