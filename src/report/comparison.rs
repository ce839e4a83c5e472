//! Several models by several cache types, as a table with a pick.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};
use strum::VariantArray;

use super::speed::rounded;
use super::{Grade, Outcome};
use crate::engine::CachePair;
use crate::plan::{Row, USABLE_DECODE, best_pick};
use crate::scenario::{Column, Selection, Sort};
use crate::units::{Bytes, Tokens, grouped};

/// The rows of a comparison, as far as they are worked out.
#[derive(Clone, Debug, Default)]
pub struct Comparison {
    pub machine: String,
    /// The context that was asked for.
    pub context: Tokens,
    pub rows: Vec<Row>,
    /// For each row, the files that it runs.
    pub selections: Vec<Selection>,
    /// A text for each file that could not be read.
    pub skipped: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ComparisonLine {
    /// One for each [`Column`].
    pub cells: Vec<String>,
    pub grade: Option<Grade>,
    pub is_best: bool,
    pub selection: Selection,
    pub cache: CachePair,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pick {
    pub title: String,
    pub reason: String,
    pub selection: Selection,
    pub cache: CachePair,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ComparisonTable {
    /// The first rows, in the chosen order.
    pub lines: Vec<ComparisonLine>,
    pub row_count: usize,
    pub pick: Option<Pick>,
}

impl Comparison {
    pub fn add(&mut self, rows: Vec<Row>, selection: Selection) {
        self.rows.extend(rows);
        self.selections.resize(self.rows.len(), selection);
    }

    pub fn best(&self) -> Option<usize> {
        best_pick(&self.rows, self.context)
    }

    pub fn pick(&self) -> Option<Pick> {
        let index = self.best()?;
        let row = &self.rows[index];
        let plan = row.plan.as_ref().ok()?;
        let (bits, context) = (row.summary.bits_per_weight, plan.context.in_words());
        let basis = if plan.knows_speed {
            "an estimate"
        } else {
            "supposing a mid-range card"
        };
        let reason = if plan.speeds[0].decode < USABLE_DECODE {
            format!(
                "None reaches {USABLE_DECODE} tokens per second ({basis}), and this is the fastest that fits {context}."
            )
        } else {
            format!(
                "It has the most bits per weight ({bits:.2}) of those that reach {context} at {USABLE_DECODE} tokens \
                 per second or more ({basis})."
            )
        };
        Some(Pick {
            title: format!("Best pick: {} with {}.", row.name, row.cache),
            reason,
            selection: self.selections[index],
            cache: row.cache,
        })
    }

    /// The places of the rows, in that order; without one, as they were added.
    pub(super) fn order(&self, sort: Option<Sort>) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.rows.len()).collect();
        if let Some(Sort {
            column,
            is_descending,
        }) = sort
        {
            order.sort_by(|a, b| {
                let (a, b) = (&self.rows[*a], &self.rows[*b]);
                let order = compare_by(column, a, b);
                (if is_descending {
                    order.reverse()
                } else {
                    order
                })
                .then(a.path.cmp(&b.path))
            });
        }
        order
    }

    pub fn table(&self, sort: Option<Sort>, most_lines: usize) -> ComparisonTable {
        let best = self.best();
        let line = |index: usize| {
            let row = &self.rows[index];
            ComparisonLine {
                cells: Column::VARIANTS
                    .iter()
                    .map(|column| cell_text(row, *column))
                    .collect(),
                grade: row.plan.as_ref().ok().map(|plan| Outcome::of(plan).grade),
                is_best: best == Some(index),
                selection: self.selections[index],
                cache: row.cache,
            }
        };
        ComparisonTable {
            lines: self
                .order(sort)
                .into_iter()
                .take(most_lines)
                .map(line)
                .collect(),
            row_count: self.rows.len(),
            pick: self.pick(),
        }
    }
}

pub fn column_title(column: Column) -> &'static str {
    match column {
        Column::Model => "Model",
        Column::Size => "Size",
        Column::BitsPerWeight => "Bits per weight",
        Column::Cache => "Cache",
        Column::Verdict => "Verdict",
        Column::Context => "Context",
        Column::LargestContext => "Largest context",
        Column::Vram => "VRAM",
        Column::Ram => "RAM",
        Column::GpuLayers => "GPU layers",
        Column::CpuLayers => "CPU layers",
        Column::Speed => "Tokens/s",
        Column::Flags => "Flags",
    }
}

/// The cell as a number, in bytes for sizes.
pub(super) fn cell_number(row: &Row, column: Column) -> Option<f64> {
    let plan = row.plan.as_ref().ok();
    Some(match column {
        Column::Size => row.summary.size.0 as f64,
        Column::BitsPerWeight => row.summary.bits_per_weight,
        Column::Context => plan?.context.0 as f64,
        Column::LargestContext => row.largest_context?.0 as f64,
        Column::Vram => plan?.footprint.vram_needed().0 as f64,
        Column::Ram => plan?.footprint.host.at_start().0 as f64,
        Column::GpuLayers => plan?.layers_on_gpu() as f64,
        Column::CpuLayers => (plan?.blocks.len() - plan?.layers_on_gpu()) as f64,
        Column::Speed => plan?.speed()?[0].decode,
        Column::Model | Column::Cache | Column::Verdict | Column::Flags => return None,
    })
}

/// The cell as people read it.
pub(super) fn cell_text(row: &Row, column: Column) -> String {
    match (column, cell_number(row, column), &row.plan) {
        (Column::Model, ..) => row.name.clone(),
        (Column::Cache, ..) => row.cache.to_string(),
        (Column::Verdict, _, plan) => plan
            .as_ref()
            .map_or("refused", |plan| plan.verdict.key())
            .into(),
        (Column::Flags, _, Err(refusal)) => refusal.to_string(),
        (Column::Flags, _, Ok(plan)) => {
            let flags = plan.placement_flags();
            let words = flags.iter().flat_map(|flag| flag.words());
            words.cloned().collect::<Vec<_>>().join(" ")
        }
        (Column::Size | Column::Vram | Column::Ram, Some(bytes), _) => {
            Bytes(bytes as u64).to_string()
        }
        (Column::BitsPerWeight, Some(bits), _) => format!("{bits:.2}"),
        (Column::Speed, Some(speed), _) => rounded(speed),
        (_, Some(count), _) => grouped(count as u64),
        (_, None, _) => "-".into(),
    }
}

fn compare_by(column: Column, a: &Row, b: &Row) -> Ordering {
    let verdict = |row: &Row| row.plan.as_ref().map(|plan| plan.verdict).map_err(|_| ());
    let number = |row| cell_number(row, column).unwrap_or(-1.0);
    match column {
        Column::Verdict => verdict(a).cmp(&verdict(b)),
        Column::Model | Column::Cache | Column::Flags => {
            cell_text(a, column).cmp(&cell_text(b, column))
        }
        _ => number(a).total_cmp(&number(b)),
    }
}
