//! Form fields that are bound to a setting.

use headroom::link::Key;
use headroom::plan::Topic;

use super::parts::help;
use crate::browser::{property, value_of};
use crate::dom::{Node, el};
use crate::page::{Page, Scratch};

pub fn labelled(id: &str, label: &str, topic: Topic, control: Node) -> Node {
    let head = el("div.label")
        .child(el("label").attr("for", id).text(label))
        .child(help(topic, label));
    el("div.field").child(head).child(control.attr("id", id))
}

pub fn text_box(selector: &'static str, value: &str, placeholder: &str) -> Node {
    let input = el(selector)
        .attr("value", value)
        .attr("placeholder", placeholder);
    input
        .attr("autocomplete", "off")
        .attr("autocapitalize", "off")
        .attr("spellcheck", "false")
}

/// A box whose text is neither saved nor shared.
pub fn scratch_box(
    page: Page,
    selector: &'static str,
    placeholder: &str,
    place: fn(&mut Scratch) -> &mut String,
) -> Node {
    drop(page.scratch.read());
    let value = place(&mut page.scratch.write_untracked()).clone();
    text_box(selector, &value, placeholder).on("input", move |event| {
        *place(&mut page.scratch.write()) = value_of(&event)
    })
}

pub fn text_field(page: Page, key: Key, label: &str, topic: Topic, placeholder: &str) -> Node {
    let rejected = page
        .scratch
        .read()
        .rejected
        .iter()
        .find(|(other, ..)| *other == key)
        .cloned();
    let unread = page
        .choices
        .read()
        .problems
        .iter()
        .find(|(other, _)| *other == key)
        .map(|(_, why)| why.clone());
    let (value, problem) = rejected.map_or((page.get(key), unread), |(_, typed, why)| {
        (typed, Some(why))
    });
    let problem_id = format!("{}-problem", key.name());
    let input = text_box("input", &value, placeholder)
        .attr_if(problem.is_some(), "aria-invalid", "true")
        .attr_if(problem.is_some(), "aria-describedby", &problem_id)
        .on("input", move |event| page.set(key, &value_of(&event)));
    let problem = problem.map(|why| {
        el("p.problem")
            .attr("id", &problem_id)
            .attr("role", "alert")
            .text(&format!("Not taken: {why}."))
    });
    labelled(key.name(), label, topic, input).maybe(problem)
}

pub type Options = Vec<(String, String)>;

pub fn options(pairs: &[(&str, &str)]) -> Options {
    pairs
        .iter()
        .map(|(value, label)| (value.to_string(), label.to_string()))
        .collect()
}

pub fn select(page: Page, key: Key, current: &str, options: Options) -> Node {
    let shown = options
        .iter()
        .find(|(value, _)| value == current)
        .or(options.first())
        .map_or("", |(value, _)| value);
    let choices = options
        .iter()
        .map(|(value, label)| el("option").attr("value", value).text(label));
    el("select")
        .children(choices)
        .attr("value", shown)
        .on("change", move |event| page.set(key, &value_of(&event)))
}

pub fn select_field(page: Page, key: Key, label: &str, topic: Topic, options: Options) -> Node {
    labelled(
        key.name(),
        label,
        topic,
        select(page, key, &page.get(key), options),
    )
}

pub fn checkbox(page: Page, key: Key, label: &str, topic: Topic) -> Node {
    let toggle = move |event: web_sys::Event| {
        page.set(
            key,
            if property(&event.target().into(), "checked").is_truthy() {
                "1"
            } else {
                ""
            },
        )
    };
    let input = el("input")
        .attr("type", "checkbox")
        .checked(!page.get(key).is_empty())
        .on("change", toggle);
    el("div.check")
        .child(el("label").child(input).text(label))
        .child(help(topic, label))
}
