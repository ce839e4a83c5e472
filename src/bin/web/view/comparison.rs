//! Several models by several cache types, for one machine.

use headroom::export::{
    comparison_csv, comparison_json, comparison_markdown, json_text, llama_swap_fleet,
};
use headroom::link::Key;
use headroom::plan::{Change, Column, Topic, best_of_each_model};

use super::fields::{labelled, select, text_field};
use super::notes::apply;
use super::parts::{button, copy_button, hint, scrolling_table, verdict};
use crate::browser;
use crate::comparing::Comparison;
use crate::dom::{Node, el};
use crate::page::Page;

/// More rows than this are slow to lay out, and are shown on request.
const FIRST_ROWS: usize = 60;
const FILES: [(&str, &str); 4] = [
    ("Markdown", "comparison.md"),
    ("CSV", "comparison.csv"),
    ("JSON", "comparison.json"),
    ("llama-swap", "llama-swap.yaml"),
];

/// The setting is a column's number, with a minus for the largest first.
fn sorting(page: Page) -> (Column, bool) {
    let setting = page.get(Key::Sort);
    let column = setting
        .trim_start_matches('-')
        .parse()
        .ok()
        .and_then(|index: usize| Column::ALL.get(index));
    column.map_or((Column::Size, false), |column| {
        (*column, setting.starts_with('-'))
    })
}

fn sorted(comparison: &Comparison, (column, is_falling): (Column, bool)) -> Vec<usize> {
    let mut order: Vec<usize> = Vec::new();
    for (index, row) in comparison.rows.iter().enumerate() {
        let goes_before = |other: &usize| {
            let other = &comparison.rows[*other];
            let order = if is_falling {
                row.order(other, column)
            } else {
                other.order(row, column)
            };
            order.then(other.path.cmp(&row.path)).is_le()
        };
        order.insert(order.partition_point(goes_before), index);
    }
    order
}

fn head(page: Page, (sorted_by, is_falling): (Column, bool)) -> Node {
    let cell = |column: Column| {
        let is_sorted = column == sorted_by;
        let setting = format!(
            "{}{}",
            if is_sorted && !is_falling { "-" } else { "" },
            column as usize
        );
        let direction = if is_falling {
            "descending"
        } else {
            "ascending"
        };
        el("th")
            .attr("scope", "col")
            .attr_if(is_sorted, "aria-sort", direction)
            .child(button(column.title(), move || {
                page.set(Key::Sort, &setting)
            }))
    };
    el("tr").children(Column::ALL.map(cell))
}

fn line(page: Page, comparison: &Comparison, index: usize) -> Node {
    let (row, (item, texts)) = (&comparison.rows[index], &comparison.lines[index]);
    let (item, pair) = (*item, row.cache);
    let is_best = comparison
        .best
        .as_ref()
        .is_some_and(|best| best.row == index);
    let choose = move || {
        page.set(Key::Model, &item.to_string());
        apply(page, Change::Cache(pair));
    };
    let name = el("th")
        .attr("scope", "row")
        .child(button(&texts[0], choose))
        .maybe(is_best.then(|| el("span.tag").text("Best pick")));
    let cell = |(column, text): (&Column, &String)| match (column, &row.outcome) {
        (Column::Verdict, Ok(outcome)) => el("td").child(verdict(outcome.plan.verdict)),
        _ => el("td").text(text),
    };
    el(if is_best { "tr.chosen" } else { "tr" })
        .child(name)
        .children(Column::ALL.iter().zip(texts).skip(1).map(cell))
}

fn export(page: Page, file: &str) -> String {
    let Comparison { rows, best, .. } = &*page.comparison.read_untracked();
    match file.rsplit('.').next() {
        Some("md") => comparison_markdown(rows, best.as_ref()),
        Some("csv") => comparison_csv(rows, best.as_ref()),
        Some("json") => json_text(&comparison_json(rows, best.as_ref())),
        _ => {
            let plans = best_of_each_model(rows, page.choices.read_untracked().wishes.context);
            llama_swap_fleet(
                &plans
                    .into_iter()
                    .map(|plan| page.job(plan, page.known_pinning().as_ref()))
                    .collect::<Vec<_>>(),
            )
        }
    }
}

pub fn section(page: Page) -> Node {
    if page.shelf.read().models().nth(1).is_none() {
        return Node::default();
    }
    let (comparison, sorting) = (page.comparison.read(), sorting(page));
    let count = if page.scratch.read().shows_all_rows {
        usize::MAX
    } else {
        FIRST_ROWS
    };
    let order = sorted(&comparison, sorting);
    let body = el("tbody").children(
        order
            .iter()
            .take(count)
            .map(|index| line(page, &comparison, *index)),
    );
    let show_all = (order.len() > count).then(|| {
        button(&format!("Show all {} rows", order.len()), move || {
            page.scratch.write().shows_all_rows = true
        })
    });

    let machines = page
        .setup
        .read()
        .machines
        .iter()
        .enumerate()
        .map(|(index, machine)| (index.to_string(), machine.name()))
        .collect();
    let defaults: Vec<String> = page
        .choices
        .read()
        .pairs
        .iter()
        .map(ToString::to_string)
        .collect();
    let fields = el("div.fields")
        .child(labelled(
            "compared-machine",
            "Compare on",
            Topic::Hardware,
            select(page, Key::Row, &page.row.get().to_string(), machines),
        ))
        .child(text_field(
            page,
            Key::Pairs,
            "Cache types, as K/V pairs",
            Topic::CacheTypes,
            &defaults.join(","),
        ));
    let pick = match comparison
        .best
        .as_ref()
        .and_then(|best| Some((comparison.rows.get(best.row)?, best)))
    {
        Some((row, best)) => el("p.pick")
            .child(el("b").text(&format!("Best pick: {} with {}. ", row.name, row.cache)))
            .text(&best.reason),
        None => el("p.pick").text(if comparison.is_working {
            "Comparing…"
        } else {
            "None of these fits. Try a shorter context or more RAM."
        }),
    };
    let exports = FILES.iter().map(|(name, file)| {
        let download = button(&format!("Download {name}"), move || {
            drop(browser::download(file, &export(page, file)))
        });
        el("span.pair").child(download).child(copy_button(
            page,
            "Copy",
            name,
            Box::new(move || export(page, file)),
        ))
    });
    super::parts::section("comparison", "Which one to take")
        .attr(
            "aria-busy",
            if comparison.is_working {
                "true"
            } else {
                "false"
            },
        )
        .child(fields)
        .child(pick)
        .child(
            scrolling_table("Comparison", head(page, sorting), body)
                .attr("class", "scroll compared"),
        )
        .maybe(show_all)
        .child(hint(
            "Choose a name to see its commands. Speeds are estimates for an empty context.",
        ))
        .child(el("p.buttons").children(exports))
}
