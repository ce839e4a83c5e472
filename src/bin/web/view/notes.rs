//! Warnings and advice.

use headroom::link::Key;
use headroom::plan::{Advice, Change, Note, advise};

use super::parts::{button, guide_link, section};
use crate::dom::{Node, el};
use crate::page::Page;

pub fn warnings(notes: &[Note]) -> Node {
    el("div.warnings").children(notes.iter().map(|note| {
        el("p.warning")
            .text(&note.text)
            .text(" ")
            .child(guide_link(note.topic, "Read more"))
    }))
}

pub fn apply(page: Page, change: Change) {
    match change {
        Change::Context(tokens) => page.set(Key::Context, &tokens.0.to_string()),
        Change::Cache(pair) => {
            page.set(Key::CacheK, pair.k.name());
            page.set(Key::CacheV, pair.v.name());
        }
        Change::Ubatch(tokens) => page.set(Key::Batch, &format!("{}/{tokens}", 4 * tokens)),
        Change::Ram(size) => page.set(Key::Ram, &(size.whole_mib() / 1024).to_string()),
    }
}

pub fn advice(page: Page) -> Node {
    let Some((model, plan)) = page.model.get().zip(page.plan()) else {
        return Node::default();
    };
    let advice = advise(&model, &page.machine(), &page.choices.read().wishes, &plan);
    let line = |advice: &Advice| {
        let change = advice.change;
        let action = button("Apply", move || apply(page, change))
            .attr("aria-label", &format!("Apply: {}", advice.text));
        el("li").child(el("span").text(&advice.text)).child(action)
    };
    let lines: Vec<Node> = advice.iter().map(line).collect();
    if lines.is_empty() {
        Node::default()
    } else {
        section("advice", "What would help").child(el("ul.advice").children(lines))
    }
}
