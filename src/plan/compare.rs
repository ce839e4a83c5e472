//! Several models by several cache types, on one machine.

use std::cmp::Ordering;

use super::{Plan, Refusal, Wishes, largest_context, plan};
use crate::engine::CachePair;
use crate::gguf::file_name;
use crate::hardware::Machine;
use crate::model::{Model, Summary};
use crate::units::{Tokens, with_decimals};

/// Tokens per second: a little faster than people read.
const USABLE_DECODE: f64 = 10.0;

#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    pub plan: Plan,
    pub placement: String,
    pub largest_context: Option<Tokens>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub path: String,
    /// The file's name without its part number and extension.
    pub name: String,
    pub summary: Summary,
    pub cache: CachePair,
    pub outcome: Result<Outcome, Refusal>,
}

/// One model's rows, one for each pair.
pub fn compare(model: &Model, machine: &Machine, wishes: &Wishes, pairs: &[CachePair]) -> Vec<Row> {
    let summary = model.summary();
    let row = |cache: &CachePair| {
        let wishes = wishes.with_cache(*cache);
        let outcome = plan(model, machine, &wishes).map(|plan| Outcome {
            placement: plan.placement_in_words(model),
            largest_context: largest_context(model, machine, &wishes),
            plan,
        });
        Row {
            path: model.path.clone(),
            name: model.stem().into(),
            summary: summary.clone(),
            cache: *cache,
            outcome,
        }
    };
    pairs.iter().map(row).collect()
}

#[derive(Clone, Debug, PartialEq)]
pub struct BestPick {
    pub row: usize,
    pub reason: String,
}

/// The most bits per weight that reach the wanted context at a usable speed; failing that, the nearest to it.
pub fn best_pick(rows: &[Row], wanted: Tokens) -> Option<BestPick> {
    let fitting = rows
        .iter()
        .enumerate()
        .filter_map(|(index, row)| Some((index, row, &row.outcome.as_ref().ok()?.plan)));
    let rank = |(_, row, plan): &(usize, &Row, &Plan)| {
        let (reach, decode) = (plan.context.min(wanted), plan.speeds[0].decode);
        let (weight_bits, cache_bits) = (
            row.summary.bits_per_weight,
            row.cache.bits_per_value(plan.launch.engine),
        );
        // The best kind of placement comes before the cache's bits, which it would otherwise be given up for.
        let quality = [weight_bits, -f64::from(plan.tier as u8), cache_bits, decode];
        (
            decode >= USABLE_DECODE,
            reach,
            if decode >= USABLE_DECODE {
                quality
            } else {
                [decode; 4]
            },
        )
    };
    let fitting = fitting.filter(|(_, _, plan)| plan.verdict.fits());
    let (index, row, plan) = fitting.reduce(|best, next| {
        if rank(&next) > rank(&best) {
            next
        } else {
            best
        }
    })?;
    let (bits, context) = (with_decimals(row.summary.bits_per_weight, 2), plan.context);
    let basis = if plan.knows_speed {
        "an estimate"
    } else {
        "supposing a mid-range card"
    };
    let reason = if plan.speeds[0].decode < USABLE_DECODE {
        format!(
            "None reaches 10 tokens per second ({basis}), and this is the fastest that fits {context} tokens."
        )
    } else {
        format!(
            "It has the most bits per weight ({bits}) of those that reach {context} tokens at 10 tokens per second or more ({basis})."
        )
    };
    Some(BestPick { row: index, reason })
}

/// For each model that fits at all, the plan with its best pair.
pub fn best_of_each_model(rows: &[Row], wanted: Tokens) -> Vec<&Plan> {
    let models = rows.chunk_by(|a, b| a.path == b.path);
    models
        .filter_map(|rows| {
            Some(
                &rows[best_pick(rows, wanted)?.row]
                    .outcome
                    .as_ref()
                    .ok()?
                    .plan,
            )
        })
        .collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Column {
    Model,
    Size,
    BitsPerWeight,
    Cache,
    Verdict,
    Context,
    LargestContext,
    Vram,
    Ram,
    GpuLayers,
    CpuLayers,
    Speed,
    Flags,
}

impl Column {
    pub const ALL: [Self; 13] = {
        use Column::*;
        [
            Model,
            Size,
            BitsPerWeight,
            Cache,
            Verdict,
            Context,
            LargestContext,
            Vram,
            Ram,
            GpuLayers,
            CpuLayers,
            Speed,
            Flags,
        ]
    };

    pub fn title(self) -> &'static str {
        const TITLES: &str = "Model,Size,Bits per weight,Cache,Verdict,Context,Largest context,VRAM,RAM,GPU layers,\
            CPU layers,Tokens/s,Flags";
        TITLES.split(',').nth(self as usize).unwrap_or_default()
    }
}

impl Row {
    /// The cell as a number, in bytes for sizes.
    pub fn number(&self, column: Column) -> Option<f64> {
        let outcome = self.outcome.as_ref().ok();
        let plan = outcome.map(|outcome| &outcome.plan);
        Some(match column {
            Column::Size => self.summary.size.0 as f64,
            Column::BitsPerWeight => self.summary.bits_per_weight,
            Column::Context => plan?.context.0 as f64,
            Column::LargestContext => outcome?.largest_context?.0 as f64,
            Column::Vram => plan?.footprint.vram_needed().0 as f64,
            Column::Ram => plan?.footprint.host.at_start().0 as f64,
            Column::GpuLayers => plan?.layers_on_gpu() as f64,
            Column::CpuLayers => (plan?.blocks.len() - plan?.layers_on_gpu()) as f64,
            Column::Speed => plan?.speed()?[0].decode,
            Column::Model | Column::Cache | Column::Verdict | Column::Flags => return None,
        })
    }

    /// The cell as people read it.
    pub fn text(&self, column: Column) -> String {
        match (column, self.number(column), &self.outcome) {
            (Column::Model, ..) => file_name(&self.name).into(),
            (Column::Cache, ..) => self.cache.to_string(),
            (Column::Verdict, _, outcome) => outcome
                .as_ref()
                .map_or("refused", |found| found.plan.verdict.key())
                .into(),
            (Column::Flags, _, Ok(outcome)) => placement_flags(&outcome.plan),
            (Column::Flags, _, Err(refusal)) => refusal.to_string(),
            (Column::Size | Column::Vram | Column::Ram, Some(bytes), _) => {
                crate::units::Bytes(bytes as u64).to_string()
            }
            (Column::BitsPerWeight, Some(bits), _) => with_decimals(bits, 2),
            (_, Some(count), _) => crate::units::grouped(count.round() as u64),
            (_, None, _) => "-".into(),
        }
    }

    pub fn order(&self, other: &Self, column: Column) -> Ordering {
        let verdict = |row: &Self| {
            row.outcome
                .as_ref()
                .map_or(u8::MAX, |outcome| outcome.plan.verdict as u8)
        };
        match column {
            Column::Verdict => verdict(self).cmp(&verdict(other)),
            Column::Model | Column::Cache | Column::Flags => {
                self.text(column).cmp(&other.text(column))
            }
            _ => self
                .number(column)
                .unwrap_or(-1.0)
                .total_cmp(&other.number(column).unwrap_or(-1.0)),
        }
    }
}

fn placement_flags(plan: &Plan) -> String {
    let flags = plan.launch.flags();
    let words = flags
        .iter()
        .filter(|flag| super::wishes::is_placement(flag))
        .flat_map(|flag| flag.words());
    words.cloned().collect::<Vec<_>>().join(" ")
}
