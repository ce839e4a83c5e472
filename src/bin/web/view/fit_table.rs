//! A row for each machine: does it fit, how, and how fast.

use headroom::link::Key;
use headroom::memory::GpuUse;
use headroom::plan::Topic;
use headroom::{Machine, Model, Plan, Tokens};

use super::cards::remove_row;
use super::parts::{bar, button, copy_button, guide_link, head_row, hint, legend, verdict};
use crate::browser;
use crate::dom::{Node, el};
use crate::page::Page;

const TITLES: [&str; 7] = [
    "GPU",
    "Verdict",
    "Placement",
    "VRAM",
    "RAM",
    "Largest context",
    "Tokens/s",
];

pub fn vram_bar(gpu: &GpuUse) -> Node {
    let outside = gpu.margin + gpu.scratch + gpu.reserve;
    let parts = [
        ("weights", gpu.model),
        ("cache", gpu.context),
        ("compute", gpu.compute),
        ("extra", gpu.extra),
        ("reserve", outside),
    ];
    el("div")
        .child(bar(&parts, gpu.capacity))
        .child(el("small").text(&format!("{} of {}", gpu.needed(), gpu.capacity)))
}

fn cells(model: &Model, plan: &Plan, largest: Option<Tokens>) -> [Node; 6] {
    let small = |text: &str| el("small").text(text);
    let host = &plan.footprint.host;
    let speed = match plan.speed() {
        Some([empty, full]) => el("td")
            .text(&empty.decode_in_words())
            .child(small(&format!("{} when full", full.decode_in_words()))),
        None => el("td").text("–"),
    };
    [
        el("td")
            .child(verdict(plan.verdict))
            .child(small(&plan.balance_in_words())),
        el("td.placement").text(&plan.placement_in_words(model)),
        el("td.vram").children(plan.footprint.gpus.iter().map(vram_bar)),
        el("td")
            .text(&host.at_start().to_string())
            .child(small(&format!("of {}", host.capacity))),
        el("td").text(&largest.map_or("–".into(), |tokens| tokens.to_string())),
        speed,
    ]
}

fn row(page: Page, model: &Model, index: usize, machine: &Machine, can_remove: bool) -> Node {
    let (name, is_chosen) = (machine.name(), page.row.get() == index);
    let radio = el("input")
        .attr("type", "radio")
        .attr("name", "row")
        .checked(is_chosen);
    let remove = button("×", move || remove_row(page, index))
        .attr("class", "remove")
        .attr("aria-label", &format!("Remove {name}"));
    let head = el("div")
        .child(el("label").child(radio).text(&name))
        .maybe(can_remove.then_some(remove));
    let choose = move |event: web_sys::Event| {
        if browser::property(&event.target().into(), "tagName") != "BUTTON" {
            page.set(Key::Row, &index.to_string());
        }
    };
    let row = el(if is_chosen { "tr.chosen" } else { "tr" })
        .child(el("th").attr("scope", "row").child(head))
        .on("click", choose);
    match &page.plans.read()[index] {
        Ok(plan) => {
            let cells = cells(model, plan, page.largest_contexts.read()[index]);
            row.children(
                cells
                    .into_iter()
                    .zip(&TITLES[1..])
                    .map(|(cell, title)| cell.attr("data-title", title)),
            )
        }
        Err(refusal) => row.child(
            el("td.refused")
                .attr("colspan", "6")
                .child(el("b").text("Refused. "))
                .text(&refusal.to_string()),
        ),
    }
}

pub fn section(page: Page) -> Node {
    let Some(model) = page.model.get() else {
        return Node::default();
    };
    let machines = page.setup.read().machines.clone();
    let rows = machines
        .iter()
        .enumerate()
        .map(|(index, machine)| row(page, &model, index, machine, machines.len() > 1));
    let table = el("table.fit")
        .child(el("thead").child(head_row(&TITLES)))
        .child(el("tbody").children(rows));
    let context = page.plan().map_or(String::new(), |plan| {
        format!(" at {} tokens", plan.launch.context)
    });
    let parts = [
        ("weights", "Weights"),
        ("cache", "Cache"),
        ("compute", "Compute"),
        ("extra", "Projector or draft"),
        ("reserve", "Margin and reserve"),
    ];
    // The address holds the link, so this jumps without it.
    let to_check = el("a")
        .attr("href", "#check")
        .text("check a command")
        .on("click", |event| {
            event.prevent_default();
            browser::focus("command");
        });
    let footnote = hint(&format!(
        "For {}. The largest context keeps the cache and all attention on the GPU. Speeds are estimates. ",
        machines[0].system.label()
    ));
    let head = el("div.title-row")
        .child(el("h2").text(&format!("How it fits{context}")))
        .child(copy_button(
            page,
            "Copy link",
            "to this page",
            Box::new(browser::address),
        ));
    el("section.card.leading")
        .attr("id", "fit")
        .attr("aria-label", "Fit table")
        .child(head)
        .child(table)
        .child(legend(&parts))
        .child(footnote.child(guide_link(Topic::Accuracy, "How accurate is this?")))
        .child(
            hint("Does a command of yours fail? You can ")
                .child(to_check)
                .text("."),
        )
}
