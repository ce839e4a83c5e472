//! What another context or cache type would bring: a grid of outcomes, and charts against the context.

use serde::{Deserialize, Serialize};

use super::outcome::tier_in_words;
use super::speed::rounded;
use super::{Grade, Outcome};
use crate::engine::{CachePair, QUALITY_SOURCE};
use crate::hardware::Machine;
use crate::launch::{ALL_LAYERS, Devices, Launch};
use crate::memory::Layout;
use crate::model::Model;
use crate::plan::{Plan, Wishes, cache_pairs, plan, streams};
use crate::units::{Bytes, Tokens};

const GRID_COLUMNS: usize = 6;
const CHART_POINTS: usize = 8;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GridCell {
    pub context: Tokens,
    pub grade: Grade,
    pub placement: String,
    /// With a full context.
    pub speed: Option<String>,
    pub is_current: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GridRow {
    pub pair: CachePair,
    /// Its bits, and what is published about its quality.
    pub about: String,
    /// `None` where llama-server would refuse the launch.
    pub cells: Vec<Option<GridCell>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case", prefix = "line-")]
pub enum SeriesKind {
    Plan,
    Other,
    Limit,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Series {
    pub kind: SeriesKind,
    pub label: String,
    pub values: Vec<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Chart {
    pub title: String,
    /// The contexts, one for each value of a series.
    pub ticks: Vec<String>,
    pub series: Vec<Series>,
    /// The points at which the placement is of another kind than before, with that kind.
    pub changes: Vec<(usize, String)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TradeOffs {
    pub contexts: Vec<String>,
    pub grid: Vec<GridRow>,
    pub quality_source: String,
    pub charts: Vec<Chart>,
}

impl TradeOffs {
    /// `current` is the plan for these wishes. Its context and cache types are always in the grid.
    pub fn of(model: &Model, machine: &Machine, wishes: &Wishes, current: &Plan) -> Self {
        let launch = &current.launch;
        let longest = Tokens(model.trained_context().0 * streams(launch)).min(Tokens::MAX);
        let mut contexts = doublings(longest, GRID_COLUMNS);
        if let Err(index) = contexts.binary_search(&launch.context) {
            contexts.insert(index, launch.context);
        }
        let cell = |pair, context| {
            let wishes = wishes.with_cache(pair).with_context(context);
            let plan = plan(model, machine, &wishes).ok()?;
            Some(GridCell {
                context,
                grade: Outcome::of(&plan).grade,
                placement: tier_in_words(plan.tier).into(),
                speed: plan
                    .speed()
                    .map(|[_, full]| format!("{} tokens/s", rounded(full.decode))),
                is_current: (pair, context) == (launch.cache, launch.context),
            })
        };
        let row = |pair: CachePair| GridRow {
            pair,
            about: format!(
                "{:.1} bits. {}",
                pair.bits_per_value(wishes.engine),
                pair.quality()
            ),
            cells: contexts.iter().map(|it| cell(pair, *it)).collect(),
        };
        let at_context = |context| plan(model, machine, &wishes.with_context(context)).ok();
        let plans: Vec<Plan> = doublings(longest, CHART_POINTS)
            .into_iter()
            .filter_map(at_context)
            .collect();
        let pairs = cache_pairs(wishes.engine, launch.cache);
        Self {
            contexts: contexts.iter().map(|context| context.in_short()).collect(),
            grid: pairs.into_iter().map(row).collect(),
            quality_source: QUALITY_SOURCE.into(),
            charts: charts(model, machine, &plans),
        }
    }
}

/// Powers of two from 1k, and last `longest`.
fn doublings(longest: Tokens, count: usize) -> Vec<Tokens> {
    let mut contexts: Vec<Tokens> = (10..24)
        .map(|power| Tokens(1 << power))
        .filter(|it| *it < longest)
        .collect();
    contexts.push(longest);
    contexts.split_off(contexts.len().saturating_sub(count))
}

fn vram_without_offloading(model: &Model, machine: &Machine, plan: &Plan) -> Bytes {
    let launch = Launch {
        gpu_layers: Some(ALL_LAYERS),
        overrides: Vec::new(),
        devices: Devices::All,
        cache_on_gpu: true,
        ..plan.launch.clone()
    };
    Layout::new(model, &launch, machine)
        .footprint()
        .vram_needed()
}

fn charts(model: &Model, machine: &Machine, plans: &[Plan]) -> Vec<Chart> {
    let series = |kind, label: &str, values| Series {
        kind,
        label: label.into(),
        values,
    };
    let changed = (1..plans.len()).filter(|index| plans[*index].tier != plans[index - 1].tier);
    let chart = |title: &str, series| Chart {
        title: title.into(),
        ticks: plans
            .iter()
            .map(|plan| plan.launch.context.in_short())
            .collect(),
        series,
        changes: changed
            .clone()
            .map(|index| (index, tier_in_words(plans[index].tier).into()))
            .collect(),
    };
    let mut charts = Vec::new();
    if plans.len() < 2 {
        return charts;
    }
    if !machine.gpus.is_empty() {
        let limit: Bytes = machine.gpus.iter().map(|gpu| gpu.total).sum();
        let whole = |plan| vram_without_offloading(model, machine, plan).gib();
        let planned = |plan: &Plan| plan.footprint.vram_needed().gib();
        let limit = vec![limit.gib(); plans.len()];
        let whole = plans.iter().map(whole).collect();
        let planned = plans.iter().map(planned).collect();
        let all = vec![
            series(SeriesKind::Limit, "The card's limit", limit),
            series(SeriesKind::Other, "With everything on the GPU", whole),
            series(SeriesKind::Plan, "The plan", planned),
        ];
        charts.push(chart("VRAM, in GiB", all));
    }
    if plans.iter().all(|plan| plan.speed().is_some()) {
        let empty = plans.iter().map(|plan| plan.speeds[0].decode).collect();
        let full = plans.iter().map(|plan| plan.speeds[1].decode).collect();
        let all = vec![
            series(SeriesKind::Other, "Empty context", empty),
            series(SeriesKind::Plan, "Full context", full),
        ];
        charts.push(chart("Tokens per second, estimated", all));
    }
    charts
}
