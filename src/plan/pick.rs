//! The fast, the balanced and the best choice among rows. `docs/choosing.md` gives the reasons for the weights.

use std::cmp::Ordering;

use super::beside::fills_in_code;
use super::{Goal, Plan, Preference, Row, Tier, Use};
use crate::quality::Loss;
use crate::units::{Bytes, Tokens};

/// Q4_K_M and its like. More bits than these are not worth a dense model's weights in RAM.
const MOST_SPILLED_BITS: f64 = 5.3;
/// A fast choice that gains less than this is the balanced one again.
const NOTABLY_FASTER: f64 = 1.2;

// These are in doublings of a model's size, as `Quality::worth` is.
/// The most that a fast choice gives up against the balanced one.
const FAST_GIVES_UP: f64 = 4.0;
/// Weights in RAM also make prompts slow, and take the RAM from other programs.
const COST_OF_OFFLOADING: f64 = 0.15;
/// Of having only the goal's shortest useful context. It halves as the context doubles.
const COST_OF_SHORT_CONTEXT: f64 = 0.4;

/// What a pick leaves to the system and other programs: an eighth of the RAM, from 2 to 8 GiB.
pub fn ram_for_system(ram: Bytes) -> Bytes {
    Bytes(ram.0 / 8).clamp(Bytes::mib(2048), Bytes::mib(8192))
}

pub fn leaves_ram(plan: &Plan) -> bool {
    let host = &plan.footprint.host;
    let installed = host.capacity + host.for_system;
    host.at_start() + ram_for_system(installed).max(host.for_system) <= installed
}

/// What a pick has to reach, and what it favours.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Demands {
    /// Where the planner chooses the context, the goal's shortest useful one.
    pub context: Tokens,
    pub goal: Goal,
    /// Tokens per second, for each chat.
    pub min_speed: f64,
    pub purpose: Use,
    pub preference: Preference,
}

impl Demands {
    pub fn are_met_by(&self, plan: &Plan) -> bool {
        plan.verdict.fits() && leaves_ram(plan) && plan.speed_of_each_chat() >= self.min_speed
    }

    /// Its name is all that tells a base model, a reranker or a model that fills in the middle.
    pub fn is_suited_by(&self, row: &Row, plan: &Plan) -> bool {
        let embeds = plan.launch.serves_embeddings();
        let names = format!("{} {}", row.name, row.summary.name).to_lowercase();
        let chats = !embeds
            && !row
                .name
                .split(['-', '_', '.'])
                .any(|it| it.eq_ignore_ascii_case("base"));
        match self.purpose {
            Use::Chat | Use::Coding => chats,
            Use::Autocomplete => !embeds && fills_in_code(&names),
            Use::Vision => chats && plan.launch.projector.is_some(),
            Use::Embedding => embeds && !names.contains("rerank"),
        }
    }

    /// Chat is the default, so it also stands for a user who has named no use, and turns no file down.
    pub fn allows(&self, row: &Row, plan: &Plan) -> bool {
        self.purpose == Use::Chat || self.is_suited_by(row, plan)
    }

    /// The tokens per second that the balanced choice aims at.
    pub fn aim(&self, plan: &Plan) -> f64 {
        let purpose = if plan.launch.serves_embeddings() {
            Use::Embedding
        } else {
            self.purpose
        };
        purpose.aim().max(self.min_speed)
    }
}

/// A row that fits, with its index and the plan that it is judged by.
#[derive(Clone, Copy)]
pub struct Candidate<'a> {
    pub index: usize,
    pub row: &'a Row,
    pub plan: &'a Plan,
}

/// The fields are compared in this order.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Rank {
    needs: Needs,
    merit: f64,
}

/// What no quality or speed makes up for.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Needs {
    suits_use: bool,
    is_complete: bool,
    leaves_ram: bool,
    has_no_severe_loss: bool,
    is_fast_enough: bool,
    /// Autocomplete reads a prompt at every key, which is slow with weights in RAM.
    reads_quickly: bool,
    reach: Tokens,
}

impl Candidate<'_> {
    pub fn speed(&self) -> f64 {
        self.plan.speed_of_each_chat()
    }

    pub fn is_offloaded(&self) -> bool {
        !matches!(self.plan.tier, Tier::AllOnGpu | Tier::CpuOnly)
    }
}

pub struct Picker<'a> {
    pub demands: Demands,
    pub candidates: Vec<Candidate<'a>>,
}

impl<'a> Picker<'a> {
    pub fn new(demands: Demands, rows: &'a [Row]) -> Self {
        Self::of_plans(demands, rows, Row::fitting_plan)
    }

    /// As if the limit of a GPU on shared RAM were raised.
    pub fn with_higher_limit(demands: Demands, rows: &'a [Row]) -> Self {
        Self::of_plans(demands, rows, |row| match &row.with_higher_limit {
            Some((_, plan)) => Some(plan),
            None => row.fitting_plan(),
        })
    }

    fn of_plans(demands: Demands, rows: &'a [Row], plan_of: fn(&Row) -> Option<&Plan>) -> Self {
        let candidate = |(index, row)| {
            let plan = plan_of(row)?;
            demands
                .allows(row, plan)
                .then_some(Candidate { index, row, plan })
        };
        Self {
            demands,
            candidates: rows.iter().enumerate().filter_map(candidate).collect(),
        }
    }

    fn needs(&self, it: &Candidate) -> Needs {
        Needs {
            suits_use: self.demands.is_suited_by(it.row, it.plan),
            is_complete: !it.row.is_incomplete,
            leaves_ram: leaves_ram(it.plan),
            has_no_severe_loss: it.row.quality.loss() < Loss::Severe,
            is_fast_enough: it.speed() >= self.demands.min_speed,
            reads_quickly: self.demands.purpose != Use::Autocomplete || !it.is_offloaded(),
            reach: if it.plan.launch.serves_embeddings() && it.plan.is_context_chosen {
                self.demands.context
            } else {
                it.plan.context.min(self.demands.context)
            },
        }
    }

    fn rank(&self, it: &Candidate, preference: Preference) -> Rank {
        let needs = self.needs(it);
        let slowness = self.demands.aim(it.plan) / it.speed();
        let cost_of_time = match preference {
            Preference::Fast => slowness.log2(),
            Preference::Best if needs.is_fast_enough => 0.25 * slowness.min(2.0),
            _ => 0.5 * slowness.min(2.0) + (slowness / 2.0).log2().max(0.0),
        };
        let least = self.demands.goal.least_context();
        // A context earns nothing with a cache of under 8 bits, or with one in RAM, which crawls when it is full.
        let has_poor_cache = it.row.cache.bits_per_value(it.plan.launch.engine) < 8.0
            || !it.plan.launch.cache_on_gpu;
        let shortness = if it.plan.launch.serves_embeddings() || has_poor_cache {
            1.0
        } else {
            (least.0 as f64 / it.plan.context.0 as f64).min(1.0)
        };
        Rank {
            needs,
            merit: it.row.quality.worth
                - cost_of_time
                - COST_OF_SHORT_CONTEXT * shortness
                - COST_OF_OFFLOADING
                    * f64::from(u8::from(
                        it.is_offloaded() || !it.plan.launch.projector_on_gpu,
                    )),
        }
    }

    /// Whether a dense model is partly in RAM for bits that a smaller file of it can do without.
    fn spills_for_bits(&self, it: &Candidate) -> bool {
        let bits = it.row.summary.bits_per_weight;
        let is_good_and_smaller = |other: &Candidate| {
            other.row.quality.model == it.row.quality.model
                && other.row.summary.bits_per_weight < bits
                && other.row.quality.loss() <= Loss::Small
                && self.needs(other) >= self.needs(it)
        };
        it.is_offloaded()
            && !it.plan.has_experts
            && bits > MOST_SPILLED_BITS
            && self.candidates.iter().any(is_good_and_smaller)
    }

    /// All but the dense models that are partly in RAM for bits that they can do without.
    fn unspilled(&self) -> impl Iterator<Item = Candidate<'a>> {
        let all = self.candidates.iter().copied();
        all.filter(|it| !self.spills_for_bits(it))
    }

    /// Of these files, the one to take of each model, with the best model first.
    fn of_each_model(
        &self,
        files: impl Iterator<Item = Candidate<'a>>,
        preference: Preference,
    ) -> Vec<Candidate<'a>> {
        let mut files = Vec::from_iter(files);
        files.sort_by_key(|it| &it.row.quality.model);
        let models = files.chunk_by(|a, b| a.row.quality.model == b.row.quality.model);
        let ranked = |own: &[Candidate<'a>]| {
            let ranked = own.iter().map(|it| (self.rank(it, preference), *it));
            let (mut rank, it) = ranked.reduce(|a, b| if b.0 > a.0 { b } else { a })?;
            // Speed counts for more between models than between files: fewer bits gain little of it, and cost much.
            let halvings = (self.demands.aim(it.plan) / it.speed()).log2();
            rank.merit -= match preference {
                Preference::Fast => 3.0 * halvings,
                Preference::Balanced => (2.0 + 6.0 * halvings) * halvings.max(0.0),
                Preference::Best => 0.0,
            };
            Some((rank, it))
        };
        let mut ranked = Vec::from_iter(models.filter_map(ranked));
        ranked.sort_by(|(a, _), (b, _)| b.partial_cmp(a).unwrap_or(Ordering::Equal));
        ranked.into_iter().map(|(_, it)| it).collect()
    }

    /// By the weights of a fast choice the smallest models would come first, so that has the balanced order.
    pub fn models(&self, preference: Preference) -> Vec<Candidate<'a>> {
        match preference {
            Preference::Best => self.of_each_model(self.candidates.iter().copied(), preference),
            _ => self.of_each_model(self.unspilled(), Preference::Balanced),
        }
    }

    pub fn answer(&self, preference: Preference) -> Option<Candidate<'a>> {
        let first = *self.models(preference).first()?;
        if preference != Preference::Fast {
            return Some(first);
        }
        let is_good_and_faster = |it: &Candidate| {
            let (own, other) = (&it.row.quality, &first.row.quality);
            it.speed() >= NOTABLY_FASTER * first.speed()
                && own.worth >= other.worth - FAST_GIVES_UP
                && own.loss() <= other.loss().max(Loss::Small)
        };
        let faster = self.unspilled().filter(is_good_and_faster);
        let ranked = self.of_each_model([first].into_iter().chain(faster), preference);
        ranked.first().copied()
    }

    /// The answer for the user's preference.
    pub fn pick(&self) -> Option<Candidate<'a>> {
        self.answer(self.demands.preference)
    }

    /// A file of each model: the pick, and then the best first.
    pub fn ranking(&self) -> Vec<Candidate<'a>> {
        let Some(pick) = self.pick() else {
            return Vec::new();
        };
        let mut ranking = self.models(self.demands.preference);
        ranking.retain(|it| it.row.quality.model != pick.row.quality.model);
        ranking.insert(0, pick);
        ranking
    }
}

/// The smallest file of the same model that is more precise than this row's.
pub fn next_more_precise(rows: &[Row], row: &Row) -> Option<usize> {
    let is_more_precise = |other: &Row| {
        other.quality.model == row.quality.model
            && other.quality.divergence < 0.9 * row.quality.divergence
            && other.summary.size > row.summary.size
    };
    let others = (0..rows.len()).filter(|index| is_more_precise(&rows[*index]));
    others.min_by_key(|index| (rows[*index].summary.size, rows[*index].cache != row.cache))
}
