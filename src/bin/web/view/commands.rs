//! The chosen row's commands.

use headroom::Plan;
use headroom::export::{download_command, launch_from_hub, posix_line};
use headroom::link::Key;
use headroom::plan::Topic;

use super::fields::text_field;
use super::parts::{code, hint, verdict};
use super::{cpu, notes};
use crate::dom::{Node, el};
use crate::page::Page;

fn from_hub(page: Page, plan: &Plan) -> Option<Node> {
    let (shelf, selection) = (page.shelf.read(), page.selection.read());
    let model = shelf.origin(shelf.chosen(&selection))?;
    let (projector, draft) = (
        shelf.origin(selection.projector),
        shelf.origin(selection.draft),
    );
    let companions = projector
        .into_iter()
        .chain(draft)
        .filter(|file| file.repository == model.repository);
    let files: Vec<_> = std::iter::once(model).chain(companions).collect();
    let fetching = launch_from_hub(&page.job(plan, None), model, projector);
    Some(
        el("div")
            .child(code(
                page,
                "Download just this model",
                &download_command(&files, &selection.folder),
            ))
            .child(code(
                page,
                "Or let llama-server fetch it",
                &posix_line(&fetching),
            )),
    )
}

fn pinned(page: Page, plan: &Plan) -> Node {
    let chosen = page.choices.read().cpu.clone();
    let line = posix_line(&page.job(plan, Some(&chosen.pinning)));
    let label = format!(
        "{} the {}",
        if chosen.pinning.cpus.is_some() {
            "Pinned with taskset, for"
        } else {
            "With the threads of"
        },
        chosen.name
    );
    let caution = match (chosen.is_assumed, &chosen.pinning.cpus) {
        (true, _) => Some(
            "This is only an example CPU. Choose yours, or paste it under Your machine: a wrong list is worse than none.",
        ),
        (_, None) => Some(
            "The pasted text gives a count of cores, and no list for taskset. Paste lscpu -e for that.",
        ),
        _ => None,
    };
    el("div")
        .attr("id", "pinned")
        .child(code(page, &label, &line))
        .maybe(caution.map(|text| el("p.warning").text(text)))
        .child(cpu::picker(page))
        .child(cpu::picture(&chosen))
}

pub fn section(page: Page) -> Node {
    let Some((model, plan)) = page.model.get().zip(page.plan()) else {
        return Node::default();
    };
    let outcome = el("p.outcome").child(verdict(plan.verdict)).text(&format!(
        " {}; {}.",
        plan.placement_in_words(&model),
        plan.balance_in_words()
    ));
    let speed = plan.speed().map(|[empty, full]| {
        hint(&format!(
            "Estimated tokens per second: {} generating and {} reading a prompt; with a full context {} and {}.",
            empty.decode_in_words(),
            empty.prefill_in_words(),
            full.decode_in_words(),
            full.prefill_in_words(),
        ))
    });
    super::parts::section("commands", &format!("Run it on {}", page.machine().name()))
        .child(outcome)
        .maybe(speed)
        .child(notes::warnings(&plan.notes))
        .child(el("div.fields").child(text_field(
            page,
            Key::Folder,
            "Folder of your models",
            Topic::Clients,
            "~/models",
        )))
        .maybe(from_hub(page, &plan))
        .child(code(page, "Command", &posix_line(&page.job(&plan, None))).attr("id", "plain"))
        .child(pinned(page, &plan))
}
