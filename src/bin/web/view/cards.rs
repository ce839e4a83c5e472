//! Choosing the rows of the fit table.

use headroom::Bytes;
use headroom::hardware::Card;
use headroom::link::{Key, NO_GPU};
use headroom::plan::Topic;

use super::fields::{labelled, scratch_box};
use super::parts::{button, hint};
use crate::dom::{Node, el};
use crate::page::Page;

const MAX_MATCHES: usize = 8;

fn change_rows(page: Page, change: &dyn Fn(&mut Vec<String>, usize) -> usize) {
    let mut rows: Vec<String> = page
        .settings
        .read_untracked()
        .get(Key::Rows)
        .split(',')
        .map(Into::into)
        .collect();
    let chosen = (*page.row.read_untracked()).min(rows.len() - 1);
    let chosen = change(&mut rows, chosen);
    page.set(Key::Rows, &rows.join(","));
    page.set(Key::Row, &chosen.to_string());
}

pub fn remove_row(page: Page, index: usize) {
    change_rows(page, &|rows, chosen| {
        rows.remove(index.min(rows.len() - 1));
        chosen.saturating_sub(usize::from(index < chosen))
    });
}

/// It takes the place of an earlier paste's row.
pub fn put_pasted_row_first(page: Page, row: String) {
    change_rows(page, &|rows, _| {
        rows.retain(|other| !other.contains('@') && *other != row);
        rows.insert(0, row.clone());
        0
    });
}

fn add(page: Page, card: &str, joins_chosen: bool) {
    change_rows(
        page,
        &|rows, chosen| match rows.iter().position(|row| row == card) {
            _ if joins_chosen => {
                rows[chosen] += &format!("+{card}");
                chosen
            }
            Some(found) => found,
            None => {
                rows.push(card.into());
                rows.len() - 1
            }
        },
    );
    page.scratch.write().card_search.clear();
}

/// Each match as its word in a row, and its name.
fn matches(query: &str) -> Vec<(String, String)> {
    let cards = Card::search(query)
        .into_iter()
        .take(MAX_MATCHES)
        .map(|card| (card.id.into(), card.name.into()));
    // A small bare number is meant as GiB.
    let size = query.parse::<Bytes>().ok().map(|size| {
        if size < Bytes::mib(512) {
            size * 1024
        } else {
            size
        }
    });
    let size = size.filter(|size| !size.is_zero()).map(|size| {
        (
            size.whole_mib().to_string(),
            format!("Any card with {size}"),
        )
    });
    cards.chain(size).collect()
}

pub fn picker(page: Page) -> Node {
    let (query, chosen) = (
        page.scratch.read().card_search.trim().to_string(),
        page.machine(),
    );
    let found = if query.is_empty() {
        Vec::new()
    } else {
        matches(&query)
    };
    let entry = |(card, name): &(String, String)| {
        let (alone, joined) = (card.clone(), card.clone());
        let join = || {
            button(&format!("Add beside {}", chosen.name()), move || {
                add(page, &joined, true)
            })
        };
        el("li")
            .child(button(&format!("Add {name}"), move || {
                add(page, &alone, false)
            }))
            .maybe((!chosen.gpus.is_empty()).then(join))
    };
    let first = found.first().map(|(card, _)| card.clone());
    let submit = move |event: web_sys::Event| {
        event.prevent_default();
        first.iter().for_each(|card| add(page, card, false));
    };
    let search = scratch_box(
        page,
        "input",
        "3090, or any size such as 16 GB",
        |scratch| &mut scratch.card_search,
    );
    let form = el("form.inline").child(labelled(
        "card-search",
        "Add a GPU",
        Topic::Hardware,
        search,
    ));
    let problem = page
        .scratch
        .read()
        .rejected
        .iter()
        .find(|(key, ..)| *key == Key::Rows)
        .map(|(.., why)| el("p.problem").text(why));
    let nothing = (!query.is_empty() && found.is_empty())
        .then(|| hint("No card matches. Type its memory instead, such as 16 GB."));
    el("section.card.attached")
        .attr("aria-label", "Rows of the table")
        .attr_if(page.model.read().is_none(), "hidden", "")
        .child(
            form.child(button("Add a machine with no GPU", move || {
                add(page, NO_GPU, false)
            }))
            .on("submit", submit),
        )
        .child(el("ul.matches").children(found.iter().map(entry)))
        .child(el("div").attr("role", "status").maybe(problem.or(nothing)))
}
