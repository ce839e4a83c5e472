//! A comparison as Markdown, CSV, JSON, and as the files for a configuration.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use strum::VariantArray;

use super::figures::to_hundredths;
use super::pick::Answers;
use super::{Comparison, Figures, column_title};
use crate::engine::CacheType;
use crate::plan::Row;
use crate::scenario::{Choice, Column, Sort};
use crate::units::{Bytes, Tokens};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::VariantArray)]
pub enum ComparisonFormat {
    Markdown,
    Csv,
    Json,
    LlamaSwap,
    Preset,
    ModelCard,
}

impl ComparisonFormat {
    pub fn label(self) -> &'static str {
        match self {
            Self::Markdown => "Markdown",
            Self::Csv => "CSV",
            Self::Json => "JSON",
            Self::LlamaSwap => "llama-swap",
            Self::Preset => "Models preset",
            Self::ModelCard => "files by machines",
        }
    }

    pub fn file_name(self) -> &'static str {
        match self {
            Self::Markdown => "comparison.md",
            Self::Csv => "comparison.csv",
            Self::Json => "comparison.json",
            Self::LlamaSwap => "llama-swap.yaml",
            Self::Preset => "models.ini",
            Self::ModelCard => "files-by-machines.md",
        }
    }
}

/// The JSON of `headroom scan`. The keys are a stable interface.
#[derive(Serialize)]
struct ComparisonFigures<'a> {
    rows: Vec<RowFigures<'a>>,
    best: Option<Best>,
    neighbours: Vec<String>,
    /// Of `rows`, by preference.
    answers: BTreeMap<String, Option<usize>>,
    ranking: Vec<Option<usize>>,
    notes: Vec<String>,
    machine: &'a str,
    skipped: &'a [String],
    incomplete: Option<String>,
}

#[derive(Serialize)]
struct Best {
    row: usize,
    reason: String,
}

#[derive(Serialize)]
pub(super) struct RowFigures<'a> {
    #[serde(flatten)]
    launch: LaunchOrRefusal,
    name: &'a str,
    path: &'a str,
    size: Bytes,
    bits_per_weight: f64,
    kl_divergence: f64,
    loss: String,
    score: f64,
    score_is_published: bool,
    cache_type_k: CacheType,
    cache_type_v: CacheType,
    largest_context: Option<Tokens>,
    largest_context_on_gpu: Option<Tokens>,
    gpu_layers: Option<usize>,
    cpu_layers: Option<usize>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum LaunchOrRefusal {
    Launch(Box<Figures>),
    Refusal {
        fits: bool,
        error: String,
        tokens_per_second: (),
    },
}

impl<'a> RowFigures<'a> {
    pub fn of(row: &'a Row) -> Self {
        let plan = row.plan.as_ref().ok();
        Self {
            launch: match &row.plan {
                Ok(plan) => LaunchOrRefusal::Launch(Box::new(Figures::of(plan))),
                Err(refusal) => LaunchOrRefusal::Refusal {
                    fits: false,
                    error: refusal.to_string(),
                    tokens_per_second: (),
                },
            },
            name: &row.name,
            path: &row.path,
            size: row.summary.size,
            bits_per_weight: to_hundredths(row.summary.bits_per_weight),
            kl_divergence: (row.quality.divergence * 1e5).round() / 1e5,
            loss: row.quality.loss().to_string(),
            score: to_hundredths(row.quality.score.points),
            score_is_published: row.quality.score.is_published,
            cache_type_k: row.cache.k,
            cache_type_v: row.cache.v,
            largest_context: row.largest.with_weights_in_ram,
            largest_context_on_gpu: row.largest.all_on_gpu,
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

pub(super) fn markdown_line(cells: &[String]) -> String {
    let cells: Vec<String> = cells.iter().map(|cell| markdown_text(cell)).collect();
    format!("| {} |\n", cells.join(" | "))
}

pub(super) fn markdown_head(titles: &[String]) -> String {
    markdown_line(titles) + &markdown_line(&vec!["---".into(); titles.len()])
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

impl Comparison {
    pub fn json(&self, sort: Option<Sort>) -> String {
        serde_json::to_string_pretty(&self.figures(sort)).expect("every key is a text") + "\n"
    }

    fn machine_in_words(&self) -> String {
        format!("{}, {}", self.machine.name, self.machine.rest)
    }

    /// The name and the best row of each file that fits and suits the use. Chat turns no file down.
    pub fn files_to_serve(&self, sort: Option<Sort>) -> Vec<(String, &Row, Choice)> {
        let (best, names, demands) = (self.best(), self.names(), self.demands);
        let file = |rows: Vec<usize>| {
            let index = self.best_of(self.file_of(rows[0]), best);
            let row = &self.rows[index];
            let is_served = demands.allows(row, row.fitting_plan()?);
            is_served.then(|| (names[index].clone(), row, self.choice(index)))
        };
        self.order(sort).into_iter().filter_map(file).collect()
    }

    /// The first lines of a configuration file, whose comments start with `mark`.
    pub fn comments(&self, mark: char) -> String {
        let comment = |text: String| {
            let line = text.replace(|c: char| c.is_whitespace() || c.is_control(), " ");
            format!("{mark} {line}\n")
        };
        let machine = format!("For {}.", self.machine_in_words());
        let (served, mut left_out) = (self.files_to_serve(None), self.names());
        left_out.dedup();
        left_out.retain(|name| served.iter().all(|(it, ..)| it != name));
        let left_out = left_out.first().map(|_| {
            format!(
                "Left out, for lack of room or as unsuited to the use: {}.",
                left_out.join(", ")
            )
        });
        [machine]
            .into_iter()
            .chain(left_out)
            .chain(self.incomplete())
            .map(comment)
            .collect()
    }

    pub fn figures(&self, sort: Option<Sort>) -> impl Serialize {
        let (order, picker, picks) = (self.order(sort).concat(), self.picker(), self.picks());
        let position = |row: usize| order.iter().position(|index| *index == row);
        let answers = Answers::of(&picker).0.into_iter();
        ComparisonFigures {
            rows: order
                .iter()
                .map(|index| RowFigures::of(&self.rows[*index]))
                .collect(),
            best: self
                .best()
                .and_then(position)
                .zip(picks.pick)
                .map(|(row, pick)| Best {
                    row,
                    reason: pick.reason,
                }),
            answers: answers
                .map(|(it, row)| (it.to_string(), position(row)))
                .collect(),
            ranking: picker
                .ranking()
                .iter()
                .map(|it| position(it.index))
                .collect(),
            notes: [picks.lack, picks.higher_limit, Some(self.basis())]
                .into_iter()
                .flatten()
                .collect(),
            neighbours: picks
                .others
                .iter()
                .map(|other| format!("{} {}", other.title, other.reason))
                .collect(),
            machine: &self.machine.name,
            skipped: &self.skipped,
            incomplete: self.incomplete(),
        }
    }

    pub fn markdown(&self, sort: Option<Sort>) -> String {
        let titles = Column::VARIANTS
            .iter()
            .map(|column| column_title(*column).into());
        let mut text = markdown_head(&titles.collect::<Vec<_>>());
        let names = self.names();
        for index in self.order(sort).concat() {
            text += &markdown_line(&self.cells(index, &names[index]));
        }
        let machine = markdown_text(&self.machine_in_words());
        text += &format!("\nOn {machine}. {}", self.basis());
        let picks = self.picks();
        for pick in picks.pick.into_iter().chain(picks.others) {
            text += &format!(" {} {}", markdown_text(&pick.title), pick.reason);
        }
        for note in picks.lack.iter().chain(&picks.higher_limit) {
            text += &format!(" {}", markdown_text(note));
        }
        text + "\n" + &self.incomplete_in_markdown()
    }

    pub fn incomplete_in_markdown(&self) -> String {
        self.incomplete().map_or(String::new(), |text| {
            format!("\n{}\n", markdown_text(&text))
        })
    }

    /// Sizes are MiB, so that a spreadsheet can compute with them.
    fn csv_cell(&self, row: &Row, name: &str, column: Column) -> String {
        match (column, self.cell_number(row, column)) {
            (Column::Model, _) => spreadsheet_text(name.into()),
            (
                Column::Cache | Column::Verdict | Column::Flags | Column::Placement | Column::Score,
                _,
            ) => spreadsheet_text(self.cell_text(row, column)),
            (Column::BitsPerWeight | Column::Speed, Some(number)) => format!("{number:.2}"),
            (Column::Loss, Some(divergence)) => format!("{divergence:.4}"),
            (_, Some(bytes)) if is_size(column) => format!("{:.0}", bytes / Bytes::mib(1).0 as f64),
            (_, Some(count)) => format!("{count:.0}"),
            (_, None) => String::new(),
        }
    }

    pub fn csv(&self, sort: Option<Sort>) -> Result<String, Box<dyn std::error::Error>> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        let title = |column: &Column| {
            let unit = if is_size(*column) { " (MiB)" } else { "" };
            format!("{}{unit}", column_title(*column))
        };
        let mut titles: Vec<String> = Column::VARIANTS.iter().map(title).collect();
        // A spreadsheet may know the columns by their positions, so newer ones come after these two.
        let best_column = Column::Placement as usize;
        let machine_column = best_column + 2;
        titles.insert(best_column, "Best pick".into());
        titles.insert(machine_column, "Machine".into());
        let incomplete = self.incomplete();
        titles.extend(incomplete.as_ref().map(|_| "Note".into()));
        writer.write_record(titles)?;
        let (best, names) = (self.best(), self.names());
        for index in self.order(sort).concat() {
            let cell = |column: &Column| self.csv_cell(&self.rows[index], &names[index], *column);
            let mut cells: Vec<String> = Column::VARIANTS.iter().map(cell).collect();
            let mark = if best == Some(index) { "yes" } else { "" };
            cells.insert(best_column, mark.into());
            cells.insert(machine_column, spreadsheet_text(self.machine_in_words()));
            cells.extend(incomplete.clone());
            writer.write_record(cells)?;
        }
        Ok(String::from_utf8(writer.into_inner()?)?)
    }
}
