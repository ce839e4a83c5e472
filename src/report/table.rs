//! A comparison as Markdown, CSV and JSON.

use jzon::{JsonValue, object};

use super::json::rounded;
use super::plan_json;
use crate::plan::{BestPick, Column, Row};
use crate::units::with_decimals;

fn is_best(best: Option<&BestPick>, index: usize) -> bool {
    best.is_some_and(|best| best.row == index)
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

pub fn comparison_markdown(rows: &[Row], best: Option<&BestPick>) -> String {
    let line = |cells: [String; Column::ALL.len()]| format!("| {} |\n", cells.join(" | "));
    let mut text = line(Column::ALL.map(|column| column.title().into()))
        + &line(Column::ALL.map(|_| "---".into()));
    for row in rows {
        text += &line(Column::ALL.map(|column| markdown_text(&row.text(column))));
    }
    if let Some(best) = best {
        let row = &rows[best.row];
        text += &format!(
            "\nBest pick: {} with {}. {}\n",
            markdown_text(&row.name),
            row.cache,
            best.reason
        );
    }
    text
}

/// A spreadsheet would run a cell that starts like a formula. The csv crate would add 17 kB to the WASM file.
fn csv_text(text: &str) -> String {
    let guard = if text
        .trim_start_matches(' ')
        .starts_with(['=', '+', '-', '@', '\t', '\r', '\n'])
    {
        "'"
    } else {
        ""
    };
    format!("\"{guard}{}\"", text.replace('"', "\"\""))
}

/// Sizes are MiB, so that a spreadsheet can compute with them.
pub fn comparison_csv(rows: &[Row], best: Option<&BestPick>) -> String {
    let is_size = |column| matches!(column, Column::Size | Column::Vram | Column::Ram);
    let titles = Column::ALL.map(|column| {
        format!(
            "{}{}",
            column.title(),
            if is_size(column) { " (MiB)" } else { "" }
        )
    });
    let cell = |row: &Row, column: Column| match (column, row.number(column)) {
        (Column::Model | Column::Cache | Column::Verdict | Column::Flags, _) => {
            csv_text(&row.text(column))
        }
        (Column::BitsPerWeight | Column::Speed, Some(number)) => with_decimals(number, 2),
        (_, Some(number)) => with_decimals(
            number
                / if is_size(column) {
                    f64::from(1 << 20)
                } else {
                    1.0
                },
            0,
        ),
        (_, None) => String::new(),
    };
    let mut text = titles.join(",") + ",Best pick\n";
    for (index, row) in rows.iter().enumerate() {
        text += &Column::ALL.map(|column| cell(row, column)).join(",");
        text += if is_best(best, index) {
            ",yes\n"
        } else {
            ",\n"
        };
    }
    text
}

pub fn comparison_json(rows: &[Row], best: Option<&BestPick>) -> JsonValue {
    let row_json = |row: &Row| {
        let mut value = match &row.outcome {
            Ok(outcome) => plan_json(&outcome.plan),
            Err(refusal) => object! {"fits": false, "error": refusal.to_string()},
        };
        let count = |column| row.number(column).map(|number| number as u64);
        value["name"] = row.name.as_str().into();
        value["path"] = row.path.as_str().into();
        value["size"] = row.summary.size.0.into();
        value["bits_per_weight"] = rounded(row.summary.bits_per_weight).into();
        value["cache_type_k"] = row.cache.k.name().into();
        value["cache_type_v"] = row.cache.v.name().into();
        value["largest_context"] = count(Column::LargestContext).into();
        value["gpu_layers"] = count(Column::GpuLayers).into();
        value["cpu_layers"] = count(Column::CpuLayers).into();
        value
    };
    object! {
        "rows": rows.iter().map(row_json).collect::<Vec<_>>(),
        "best": best.map(|best| object! {"row": best.row, "reason": best.reason.as_str()}),
    }
}
