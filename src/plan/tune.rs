//! Chooses between launches by the seconds of a goal's turn: which cards to use and, with a goal, the ubatch, the
//! cache types and MTP.
//!
//! Placing a candidate in full takes several replays of its graph. So each is first placed as if compute buffers
//! took no memory, which is quick and gives an upper bound on its speed. Only those that could still win are
//! placed in full.

use super::search::{Found, Search, card_lists};
use super::tier::tier_of;
use super::{Goal, Refusal, Tier, Verdict, Wishes, base, ram};
use crate::diagnostic::LaunchWarning;
use crate::engine::{CachePair, Engine, Flag};
use crate::hardware::Machine;
use crate::launch::Launch;
use crate::memory::{Abort, Footprint, Layout, refusal};
use crate::model::Model;
use crate::units::Bytes;

const SMALL_UBATCHES: [u32; 2] = [256, 128];
const LARGE_UBATCHES: [u32; 4] = [1024, 2048, 4096, 8192];
/// Each step away from the defaults has to save this share of the turn, as the estimate is not more precise.
const COST_OF_A_STEP: f64 = 0.002;
/// Of two launches that are equally fast, the one with fewer cards wins.
const COST_OF_A_CARD: f64 = 0.0001;

/// A launch, placed and fitted into RAM.
pub struct Placed {
    pub launch: Launch,
    pub footprint: Footprint,
    pub notes: Vec<LaunchWarning>,
}

/// A launch before it is placed.
#[derive(Clone)]
struct Settings {
    base: Launch,
    notes: Vec<LaunchWarning>,
    /// How far it is from the defaults.
    steps: u32,
}

struct Candidate<'a> {
    settings: &'a Settings,
    cards: &'a [usize],
}

/// The least is the best. The fields are compared in this order.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Rank {
    is_refused: bool,
    verdict: Verdict,
    /// Without a goal, attention stays on the GPU wherever it can.
    tier: Tier,
    seconds: f64,
}

struct Tuner<'a> {
    model: &'a Model,
    machine: &'a Machine,
    wishes: &'a Wishes,
}

pub fn best(model: &Model, machine: &Machine, wishes: &Wishes) -> Result<Placed, Refusal> {
    if wishes.goal.is_some() && exceeds_all_memory(model, machine) {
        let mut untuned = wishes.clone();
        untuned.goal = None;
        return best(model, machine, &untuned);
    }
    let tuner = Tuner {
        model,
        machine,
        wishes,
    };
    let settings = tuner.settings()?;
    let lists = if wishes.fixes_placement() || machine.gpus.is_empty() {
        vec![Vec::new()]
    } else {
        card_lists(model, machine, wishes, &settings[0].base)
    };
    let mut candidates = Vec::new();
    for settings in &settings {
        candidates.extend(lists.iter().map(|cards| Candidate { settings, cards }));
    }
    Ok(match &candidates[..] {
        [only] => tuner.place(only),
        _ => tuner.best_of(&candidates),
    })
}

/// The disk then decides the speed, whatever the settings.
fn exceeds_all_memory(model: &Model, machine: &Machine) -> bool {
    let trunk = &model.layers[..model.trunk_layers()];
    let weights = trunk.iter().flat_map(|layer| &layer.all);
    let size: Bytes = weights.map(|index| model.weights[*index].size).sum();
    let cards = machine.gpus.iter().filter(|gpu| gpu.sharing().is_none());
    size > machine.usable_ram() + cards.map(|gpu| gpu.total).sum()
}

impl Tuner<'_> {
    /// The defaults, and with a goal every other choice of what the user has left open.
    fn settings(&self) -> Result<Vec<Settings>, Refusal> {
        let (base, notes) = base::launch_for(self.model, self.machine, self.wishes)?;
        let defaults = Settings {
            base,
            notes,
            steps: 0,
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
            }
        }
        Ok(all)
    }

    fn with_other_caches_and_mtp(&self, defaults: Settings) -> Vec<Settings> {
        let (model, wishes) = (self.model, self.wishes);
        let may_turn_mtp_on = model.can_draft_with_mtp(wishes.engine)
            && !defaults.base.speculation.is_on()
            && !wishes.forbids_mtp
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
                let steps = u32::from(base.cache != all[0].base.cache)
                    + u32::from(other.uses_mtp != wishes.uses_mtp);
                all.push(Settings { base, notes, steps });
            }
        }
        all
    }

    fn more_precise_caches(&self, default: CachePair) -> Vec<CachePair> {
        let (wishes, engine) = (self.wishes, self.wishes.engine);
        let is_set = wishes.cache_type_k.or(wishes.cache_type_v).is_some();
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
            all.push(other);
        }
        all
    }

    fn best_of(&self, candidates: &[Candidate]) -> Placed {
        let mut upper_bounds = self.upper_bounds(candidates);
        upper_bounds.sort_by(|a, b| a.0.partial_cmp(&b.0).unwrap_or(std::cmp::Ordering::Equal));
        let mut best: Option<(Rank, Placed)> = None;
        for (bound, candidate) in upper_bounds {
            if best.as_ref().is_some_and(|(rank, _)| bound >= *rank) {
                break;
            }
            let placed = self.place(candidate);
            let rank = self.rank(candidate, &placed.launch, &placed.footprint);
            if best.as_ref().is_none_or(|(other, _)| rank < *other) {
                best = Some((rank, placed));
            }
        }
        best.expect("the defaults are always a candidate").1
    }

    fn search(&self, candidate: &Candidate, is_optimistic: bool) -> Found {
        let base = &candidate.settings.base;
        // The user's `--device` may name no card of this machine.
        let has_no_card = candidate.cards.is_empty() && self.wishes.fixes_cards();
        if self.wishes.fixes_placement() || has_no_card {
            let layout = Layout::new(self.model, base, self.machine);
            let footprint = if is_optimistic {
                layout.floor()
            } else {
                layout.footprint()
            };
            return Found {
                launch: base.clone(),
                footprint,
                choice: None,
            };
        }
        let search = Search {
            model: self.model,
            machine: self.machine,
            base,
            keeps_projector: self.wishes.keeps_projector(),
            cards: candidate.cards,
            goal: self.wishes.goal,
            is_optimistic,
        };
        search.best()
    }

    /// For each candidate, the best rank that it can reach. The ubatch and a draft's length change little but the compute
    /// buffers, so candidates that differ only in those share one optimistic placement.
    fn upper_bounds<'a>(&self, candidates: &'a [Candidate<'a>]) -> Vec<(Rank, &'a Candidate<'a>)> {
        let kind = |it: &'a Candidate| {
            let base = &it.settings.base;
            (it.cards, base.cache, base.speculation.uses_mtp())
        };
        let mut placed: Vec<(&Candidate, Found)> = Vec::new();
        let mut upper_bounds = Vec::new();
        for candidate in candidates {
            let known = placed
                .iter()
                .position(|(other, _)| kind(other) == kind(candidate));
            let index = known.unwrap_or(placed.len());
            if known.is_none() {
                placed.push((candidate, self.search(candidate, true)));
            }
            let (base, found) = (&candidate.settings.base, &mut placed[index].1);
            let (launch, footprint) = (&mut found.launch, &mut found.footprint);
            (launch.batch, launch.ubatch) = (base.batch, base.ubatch);
            launch.speculation.length = base.speculation.length;
            // `fit_into_ram` may turn both off, and map the weights.
            (footprint.host.prompt_cache, footprint.host.checkpoints) = Default::default();
            let mut rank = self.rank(candidate, launch, footprint);
            if rank.verdict == Verdict::OverRam {
                rank.verdict = Verdict::FromDisk;
            }
            upper_bounds.push((rank, candidate));
        }
        upper_bounds
    }

    fn place(&self, candidate: &Candidate) -> Placed {
        let (model, machine, wishes) = (self.model, self.machine, self.wishes);
        let found = self.search(candidate, false);
        let mut placed = Placed {
            launch: found.launch,
            footprint: found.footprint,
            notes: candidate.settings.notes.clone(),
        };
        ram::fit_into_ram(model, machine, wishes, &mut placed);
        placed
    }

    fn rank(&self, candidate: &Candidate, launch: &Launch, footprint: &Footprint) -> Rank {
        let layout = Layout::new(self.model, launch, self.machine);
        let handicap = COST_OF_A_STEP * f64::from(candidate.settings.steps)
            + COST_OF_A_CARD * candidate.cards.len() as f64;
        Rank {
            is_refused: footprint.abort == Abort::Yes || refusal(&layout).is_some(),
            verdict: Verdict::of(&layout, footprint).max(Verdict::Tight),
            tier: match self.wishes.goal {
                Some(_) => Tier::WeightsInRam,
                None => tier_of(&layout).max(Tier::WeightsInRam),
            },
            seconds: self.wishes.goal.unwrap_or_default().seconds(&layout) * (1.0 + handicap),
        }
    }
}
