//! Checking a pasted command.

use headroom::export::posix_line;
use headroom::gguf::file_name;
use headroom::launch::{Command, Launch};
use headroom::link::Key;
use headroom::plan::{Topic, check_launch, review};
use headroom::{Machine, Model};

use super::fields::{labelled, text_box};
use super::fit_table::vram_bar;
use super::parts::{code, head_row, hint, scrolling_table, verdict};
use super::{breakdown, notes};
use crate::browser::value_of;
use crate::dom::{Node, el};
use crate::page::Page;

fn error(text: &str) -> Node {
    el("p.error").text(text)
}

fn on_each_card(model: &Model, machines: &[Machine], launch: &Launch, has_faults: bool) -> Node {
    let row = |machine: &Machine| {
        let row = el("tr").child(el("th").attr("scope", "row").text(&machine.name()));
        let Ok(plan) = check_launch(model, machine, launch) else {
            return row.child(el("td").attr("colspan", "3").text("Refused"));
        };
        let outcome = el("td")
            .text(if has_faults { "Once mended: " } else { "" })
            .child(verdict(plan.verdict));
        row.child(outcome.child(el("small").text(&plan.balance_in_words())))
            .child(el("td.vram").children(plan.footprint.gpus.iter().map(vram_bar)))
            .child(el("td").text(&plan.footprint.host.at_start().to_string()))
    };
    scrolling_table(
        "The command on each card",
        head_row(&["GPU", "Verdict", "VRAM", "RAM"]),
        el("tbody").children(machines.iter().map(row)),
    )
}

fn sized(page: Page, model: &Model, launch: &Launch, has_faults: bool) -> Node {
    let machine = page.machine();
    let review = review(model, &machine, launch);
    let other_file = launch
        .model
        .as_deref()
        .map(file_name)
        .filter(|name| *name != file_name(&model.path));
    let other_file = other_file.map(|name| {
        el("p.warning").text(&format!(
            "The command names {name}. It is sized here with {}.",
            file_name(&model.path)
        ))
    });
    let (findings, figures) = match &review.checked {
        Ok(plan) => (
            notes::warnings(&plan.notes),
            Some(breakdown::table(plan, "Memory of the command")),
        ),
        Err(refusal) => (error(&refusal.to_string()), None),
    };
    let better = review.better.as_ref().ok().map(|better| {
        let is_better = has_faults
            || !review
                .checked
                .as_ref()
                .is_ok_and(|plan| !better.improves_on(plan));
        let title = format!(
            "{} on {}",
            if is_better {
                "A better plan"
            } else {
                "Headroom's plan, no faster,"
            },
            machine.name()
        );
        let outcome = el("p.outcome")
            .child(verdict(better.verdict))
            .text(&format!(
                " {} tokens; {}.",
                better.launch.context,
                better.placement_in_words(model)
            ));
        el("div")
            .attr("id", "better")
            .child(code(page, &title, &posix_line(&page.job(better, None))))
            .child(outcome)
    });
    el("div")
        .maybe(other_file)
        .child(findings)
        .child(on_each_card(
            model,
            &page.setup.read().machines,
            launch,
            has_faults,
        ))
        .child(el("div.halves").maybe(figures).maybe(better))
}

fn outcome(page: Page, text: &str) -> Node {
    let parsed = match Command::read(text) {
        Ok(command) => command.parse(page.setup.read().wishes.engine),
        Err(why) => return error(&why),
    };
    let figures = match page.model.get() {
        Some(model) => sized(page, &model, &parsed.launch, !parsed.faults.is_empty()),
        None => hint("Add the command's model above to see what it needs."),
    };
    el("div")
        .child(
            el("div")
                .attr("role", "alert")
                .children(parsed.faults.iter().take(20).map(|fault| error(fault))),
        )
        .child(figures)
}

pub fn section(page: Page) -> Node {
    let text = page.command.get();
    let area = text_box(
        "textarea",
        &text,
        "llama-server -m model.gguf -ngl 99 -c 65536 …",
    )
    .attr("rows", "3");
    let area = area.on("input", move |event| {
        page.set(Key::Command, &value_of(&event))
    });
    super::parts::section("check", "Check a command")
        .child(labelled(
            "command",
            "A llama-server command, from a shell, PowerShell or llama-swap",
            Topic::Checking,
            area,
        ))
        .maybe((!text.trim().is_empty()).then(|| outcome(page, &text)))
}
