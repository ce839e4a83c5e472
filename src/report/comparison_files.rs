//! A comparison as Markdown, CSV, JSON and a llama-swap file.

use serde::{Deserialize, Serialize};
use strum::VariantArray;

use super::comparison::{cell_number, cell_text};
use super::figures::to_hundredths;
use super::{Comparison, Figures, column_title};
use crate::engine::CacheType;
use crate::export::llama_swap_fleet;
use crate::plan::{Row, best_of_each_model};
use crate::scenario::{Column, Scenario, Sort};
use crate::units::{Bytes, Tokens};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::VariantArray)]
pub enum ComparisonFormat {
    Markdown,
    Csv,
    Json,
    LlamaSwap,
}

impl ComparisonFormat {
    pub fn label(self) -> &'static str {
        match self {
            Self::Markdown => "Markdown",
            Self::Csv => "CSV",
            Self::Json => "JSON",
            Self::LlamaSwap => "llama-swap",
        }
    }

    pub fn file_name(self) -> &'static str {
        match self {
            Self::Markdown => "comparison.md",
            Self::Csv => "comparison.csv",
            Self::Json => "comparison.json",
            Self::LlamaSwap => "llama-swap.yaml",
        }
    }
}

/// The JSON of `headroom scan`. The keys are a stable interface.
#[derive(Serialize)]
struct ComparisonFigures<'a> {
    rows: Vec<RowFigures<'a>>,
    best: Option<Best>,
    machine: &'a str,
    skipped: &'a [String],
}

#[derive(Serialize)]
struct Best {
    row: usize,
    reason: String,
}

#[derive(Serialize)]
struct RowFigures<'a> {
    #[serde(flatten)]
    launch: LaunchOrRefusal,
    name: &'a str,
    path: &'a str,
    size: Bytes,
    bits_per_weight: f64,
    cache_type_k: CacheType,
    cache_type_v: CacheType,
    largest_context: Option<Tokens>,
    gpu_layers: Option<usize>,
    cpu_layers: Option<usize>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum LaunchOrRefusal {
    Launch(Figures),
    Refusal { fits: bool, error: String },
}

impl<'a> RowFigures<'a> {
    fn of(row: &'a Row) -> Self {
        let plan = row.plan.as_ref().ok();
        Self {
            launch: match &row.plan {
                Ok(plan) => LaunchOrRefusal::Launch(Figures::of(plan)),
                Err(refusal) => LaunchOrRefusal::Refusal {
                    fits: false,
                    error: refusal.to_string(),
                },
            },
            name: &row.name,
            path: &row.path,
            size: row.summary.size,
            bits_per_weight: to_hundredths(row.summary.bits_per_weight),
            cache_type_k: row.cache.k,
            cache_type_v: row.cache.v,
            largest_context: row.largest_context,
            gpu_layers: plan.map(|plan| plan.layers_on_gpu()),
            cpu_layers: plan.map(|plan| plan.blocks.len() - plan.layers_on_gpu()),
        }
    }
}

fn markdown_text(text: &str) -> String {
    let escape = |(index, c): (usize, char)| match c {
        // Within a word, as in Q4_K_M, it starts no emphasis.
        '_' if !text[..index].ends_with(char::is_alphanumeric) => "\\_".into(),
        '\\' | '|' | '*' | '`' | '[' | ']' | '<' | '>' | '&' | '~' | '$' => format!("\\{c}"),
        _ if c.is_control() => " ".into(),
        _ => c.to_string(),
    };
    text.char_indices().map(escape).collect()
}

/// A spreadsheet would run a cell that starts like a formula.
fn spreadsheet_text(text: String) -> String {
    let is_formula = text
        .trim_start_matches(' ')
        .starts_with(['=', '+', '-', '@', '\t', '\r', '\n']);
    if is_formula { format!("'{text}") } else { text }
}

fn is_size(column: Column) -> bool {
    matches!(column, Column::Size | Column::Vram | Column::Ram)
}

/// Sizes are MiB, so that a spreadsheet can compute with them.
fn csv_cell(row: &Row, column: Column) -> String {
    match (column, cell_number(row, column)) {
        (Column::Model | Column::Cache | Column::Verdict | Column::Flags, _) => {
            spreadsheet_text(cell_text(row, column))
        }
        (Column::BitsPerWeight | Column::Speed, Some(number)) => format!("{number:.2}"),
        (_, Some(bytes)) if is_size(column) => format!("{:.0}", bytes / Bytes::mib(1).0 as f64),
        (_, Some(count)) => format!("{count:.0}"),
        (_, None) => String::new(),
    }
}

impl Comparison {
    pub fn write(
        &self,
        format: ComparisonFormat,
        scenario: &Scenario,
        sort: Option<Sort>,
    ) -> String {
        match format {
            ComparisonFormat::Markdown => self.markdown(sort),
            ComparisonFormat::Csv => self.csv(sort).expect("writing to memory cannot fail"),
            ComparisonFormat::Json => format!("{:#}\n", self.json(sort)),
            ComparisonFormat::LlamaSwap => {
                let (plans, pinning) = (
                    best_of_each_model(&self.rows, self.context),
                    scenario.pinning(),
                );
                let jobs: Vec<_> = plans
                    .iter()
                    .map(|plan| scenario.job(plan, pinning.as_ref()))
                    .collect();
                llama_swap_fleet(&jobs, scenario.hardware.chosen().system)
            }
        }
    }

    pub fn json(&self, sort: Option<Sort>) -> serde_json::Value {
        let (order, best) = (self.order(sort), self.best());
        let best_row = order.iter().position(|index| Some(*index) == best);
        serde_json::json!(ComparisonFigures {
            rows: order
                .iter()
                .map(|index| RowFigures::of(&self.rows[*index]))
                .collect(),
            best: best_row.zip(self.pick()).map(|(row, pick)| Best {
                row,
                reason: pick.reason
            }),
            machine: &self.machine,
            skipped: &self.skipped,
        })
    }

    fn markdown(&self, sort: Option<Sort>) -> String {
        let line = |cell: &dyn Fn(Column) -> String| {
            let cells: Vec<String> = Column::VARIANTS
                .iter()
                .map(|column| cell(*column))
                .collect();
            format!("| {} |\n", cells.join(" | "))
        };
        let mut text = line(&|column| column_title(column).into()) + &line(&|_| "---".into());
        for index in self.order(sort) {
            text += &line(&|column| markdown_text(&cell_text(&self.rows[index], column)));
        }
        text += &format!("\nOn {}.", markdown_text(&self.machine));
        if let Some(pick) = self.pick() {
            text += &format!(" {} {}", markdown_text(&pick.title), pick.reason);
        }
        text + "\n"
    }

    fn csv(&self, sort: Option<Sort>) -> Result<String, Box<dyn std::error::Error>> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        let columns = || Column::VARIANTS.iter().copied();
        let title = |column| {
            format!(
                "{}{}",
                column_title(column),
                if is_size(column) { " (MiB)" } else { "" }
            )
        };
        writer.write_record(columns().map(title).chain(["Best pick".into()]))?;
        let best = self.best();
        for index in self.order(sort) {
            let mark = if best == Some(index) { "yes" } else { "" };
            writer.write_record(
                columns()
                    .map(|column| csv_cell(&self.rows[index], column))
                    .chain([mark.into()]),
            )?;
        }
        Ok(String::from_utf8(writer.into_inner()?)?)
    }
}
