//! The chosen model in a few figures.

use headroom::gguf::file_name;
use headroom::link::Key;
use headroom::memory::bytes_per_token;
use headroom::plan::Topic;

use super::fields::{Options, checkbox, labelled, select, select_field};
use super::parts::hint;
use crate::dom::{Node, el};
use crate::page::Page;
use crate::shelf::Item;

fn files(page: Page, is_wanted: &dyn Fn(usize, &Item) -> bool) -> Options {
    let shelf = page.shelf.read();
    let wanted = shelf
        .items
        .iter()
        .enumerate()
        .filter(|(index, item)| is_wanted(*index, item));
    wanted
        .map(|(index, item)| (index.to_string(), file_name(&item.path).into()))
        .collect()
}

/// What else runs, where the shelf has something to choose from.
fn companions(page: Page, has_mtp: bool) -> Node {
    let chosen = page.shelf.read().chosen(&page.selection.read());
    let optional = |key, label, topic, files: Options| {
        let with_none = [vec![(String::new(), "None".into())], files].concat();
        (with_none.len() > 1).then(|| select_field(page, key, label, topic, with_none))
    };
    let models = files(page, &|_, item| item.model().is_some());
    let current = chosen.unwrap_or(0).to_string();
    el("div.fields")
        .maybe((models.len() > 1).then(|| {
            labelled(
                "chosen-model",
                "Model shown below",
                Topic::Quantizations,
                select(page, Key::Model, &current, models),
            )
        }))
        .maybe(optional(
            Key::Projector,
            "Vision projector",
            Topic::Vision,
            files(page, &|_, item| item.projector().is_some()),
        ))
        .maybe(optional(
            Key::Draft,
            "Draft model",
            Topic::Speculation,
            files(page, &|index, item| {
                item.model().is_some() && Some(index) != chosen
            }),
        ))
        .maybe((has_mtp || !page.get(Key::Mtp).is_empty()).then(|| {
            checkbox(
                page,
                Key::Mtp,
                "Draft with its MTP block",
                Topic::Speculation,
            )
        }))
}

pub fn section(page: Page) -> Node {
    let Some(model) = page.model.get() else {
        return Node::default();
    };
    let (summary, engine) = (model.summary(), page.setup.read().wishes.engine);
    let mut facts = summary.facts();
    let cache = page.plan().map(|plan| plan.launch.cache);
    facts.extend(cache.map(|pair| {
        (
            "Cache per token",
            format!("{} in {pair}", bytes_per_token(&model, engine, pair)),
        )
    }));
    let facts = facts.iter().map(|(label, fact)| {
        el("div")
            .child(el("dt").text(label))
            .child(el("dd").text(fact))
    });
    let is_example = !page.get(Key::Example).is_empty();
    let title = el("h2")
        .text(&summary.name)
        .maybe(is_example.then(|| el("span.tag").text("Example")));
    let about = if is_example {
        " is an example header. A publisher's file can differ, so use your own before you rely on it."
    } else {
        ""
    };
    el("section.card")
        .attr("id", "summary")
        .attr("aria-label", "Summary")
        .child(title)
        .child(hint(&format!("{}{about}", file_name(&model.path))))
        .child(el("dl.facts").children(facts))
        .child(companions(page, model.can_draft_with_mtp(engine)))
}
