//! Works out the comparison a few models at a time, so that the page stays responsive and rows appear as they come.

use headroom::engine::CachePair;
use headroom::link::Key;
use headroom::plan::{BestPick, Column, Row, best_pick, compare};
use headroom::{Machine, Wishes};

use crate::browser;
use crate::page::Page;
use crate::shelf::Selection;

const WORK_MS: f64 = 12.0;
const REDRAW_MS: f64 = 250.0;

#[derive(PartialEq)]
struct Question {
    edition: u32,
    selection: Selection,
    machine: Machine,
    wishes: Wishes,
    pairs: Vec<CachePair>,
}

#[derive(Default)]
pub struct Comparison {
    question: Option<Question>,
    /// The shelf's items before this one are done.
    next_item: usize,
    pub is_working: bool,
    pub rows: Vec<Row>,
    /// For each row, its item on the shelf and the text of its cells.
    pub lines: Vec<(usize, [String; Column::ALL.len()])>,
    pub best: Option<BestPick>,
}

pub fn keep_up(page: Page) {
    let ask = move |_| {
        let (shelf, choices) = (page.shelf.read(), page.choices.read());
        // The end of loading is what opens the best pick.
        drop(page.status.read());
        if page.sliding.get() > 0 || shelf.models().nth(1).is_none() {
            return;
        }
        let question = Some(Question {
            edition: shelf.edition,
            selection: Selection {
                model: None,
                ..page.selection.get()
            },
            machine: page.machine(),
            wishes: Wishes::with_cache(&choices.wishes, choices.pairs[0]),
            pairs: choices.pairs.clone(),
        });
        let mut comparison = page.comparison.write_untracked();
        if comparison.question != question {
            *comparison = Comparison {
                question,
                is_working: comparison.is_working,
                ..Comparison::default()
            };
        }
        if !std::mem::replace(&mut comparison.is_working, true) {
            browser::spawn(Box::pin(work(page)));
        }
    };
    crate::signal::effect(Box::new(ask));
}

/// Compares one more item, if there is one.
fn step(page: Page, comparison: &mut Comparison) -> Option<()> {
    let (shelf, index) = (page.shelf.read_untracked(), comparison.next_item);
    let question = comparison
        .question
        .as_ref()
        .filter(|question| question.edition == shelf.edition && index < shelf.items.len())?;
    if let Some(model) = shelf.assemble(index, &question.selection) {
        for row in compare(&model, &question.machine, &question.wishes, &question.pairs) {
            comparison
                .lines
                .push((index, Column::ALL.map(|column| row.text(column))));
            comparison.rows.push(row);
        }
    }
    comparison.next_item += 1;
    Some(())
}

async fn work(page: Page) {
    let mut drawn_at = browser::now();
    loop {
        let started = browser::now();
        let mut is_done = false;
        while !is_done && browser::now() - started < WORK_MS {
            is_done = step(page, &mut page.comparison.write_untracked()).is_none();
        }
        if is_done || browser::now() - drawn_at > REDRAW_MS {
            drawn_at = browser::now();
            let wanted = page.choices.read_untracked().wishes.context;
            let mut comparison = page.comparison.write();
            (comparison.best, comparison.is_working) =
                (best_pick(&comparison.rows, wanted), !is_done);
        }
        if is_done {
            return open_best_pick(page);
        }
        browser::sleep(0).await;
    }
}

/// Once all files are in, the rest of the page turns to the best pick, unless the user has chosen.
fn open_best_pick(page: Page) {
    let is_open = page.status.read_untracked().progress.is_none()
        && page.selection.read_untracked().model.is_none();
    let comparison = page.comparison.read_untracked();
    if let Some(best) = comparison.best.as_ref().filter(|_| is_open) {
        page.set(Key::Model, &comparison.lines[best.row].0.to_string());
    }
}
