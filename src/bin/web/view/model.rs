//! Getting a model onto the page.

use headroom::hub::DEFAULT_ENDPOINT;
use headroom::link::Key;
use headroom::plan::Topic;

use super::fields::{labelled, scratch_box, text_field};
use super::parts::{button, fold, hint};
use crate::dom::{Node, el};
use crate::page::Page;
use crate::{files, loading};

const EXAMPLES: [(&str, &[&str]); 3] = [
    (
        "Qwen3.6 35B, mixture of experts",
        &["Qwen3.6-35B-A3B-Q4_K_S.gguf"],
    ),
    (
        "Qwen2.5 Coder 14B, dense",
        &["Qwen2.5-Coder-14B-Q4_K_M.gguf"],
    ),
    (
        "Gemma 4 26B, with vision",
        &[
            "gemma-4-26B-A4B-Q4_K_M.gguf",
            "mmproj-gemma-4-26B-A4B-F16.gguf",
        ],
    ),
];
const MAX_SHOWN_ERRORS: usize = 8;

fn picker(page: Page, label: &str, kind: &'static str) -> Node {
    let input = el("input.unseen")
        .attr("type", "file")
        .attr(kind, "")
        .on("change", move |event| files::take_picked(page, &event));
    el("label.button").child(input).text(label)
}

fn remote(page: Page) -> Node {
    let source = scratch_box(
        page,
        "input",
        "owner/repo, owner/repo:Q4_K_M, or a link",
        |scratch| &mut scratch.source,
    );
    let read = move |event: web_sys::Event| {
        event.prevent_default();
        loading::open_remote(page, page.scratch.read_untracked().source.clone());
    };
    let form = el("form.inline").child(labelled(
        "source",
        "Hugging Face repository or URL",
        Topic::Quantizations,
        source,
    ));
    let token =
        scratch_box(page, "input", "hf_…", |scratch| &mut scratch.token).attr("type", "password");
    let access = el("form.fields")
        .on("submit", |event| event.prevent_default())
        .child(
            labelled("token", "Token", Topic::Quantizations, token)
                .child(hint("Goes only to the hub. Never stored, never in a link.")),
        )
        .child(text_field(
            page,
            Key::Endpoint,
            "Hub endpoint",
            Topic::Quantizations,
            DEFAULT_ENDPOINT,
        ));
    el("div.remote")
        .child(
            form.child(el("button.primary").text("Read headers"))
                .on("submit", read),
        )
        .child(
            fold("Gated repositories and mirrors")
                .attr("class", "small-fold")
                .child(access),
        )
}

fn status(page: Page) -> Node {
    let status = page.status.read();
    let progress = status.progress.map(|(done, all)| {
        let words = if all == 0 {
            "Listing the files…".into()
        } else {
            format!("Reading headers: {done} of {all}")
        };
        el("p.progress")
            .child(el("span.spinner"))
            .text(&words)
            .child(button("Cancel", move || loading::cancel(page)))
    });
    let more = status.errors.len().saturating_sub(MAX_SHOWN_ERRORS);
    let errors = status
        .errors
        .iter()
        .take(MAX_SHOWN_ERRORS)
        .map(|error| el("p.error").text(error));
    let errors = errors.chain(
        (more > 0).then(|| el("p.error").text(&format!("{more} more files could not be read."))),
    );
    el("div")
        .child(el("div").attr("role", "status").maybe(progress))
        .child(
            el("div")
                .attr("id", "errors")
                .attr("role", "alert")
                .children(errors),
        )
}

pub fn section(page: Page) -> Node {
    let drop = el("div.drop")
        .child(el("p.drop-title").text("Drop a GGUF file or a folder anywhere"))
        .child(hint("Only its header is read. Nothing is uploaded."))
        .child(
            el("p.buttons")
                .child(picker(page, "Choose files", "multiple"))
                .child(picker(page, "Choose a folder", "webkitdirectory")),
        );
    let examples = EXAMPLES
        .iter()
        .map(|(label, names)| button(label, move || loading::open_example(page, names)));
    let examples = el("div.examples")
        .child(el("span.hint").text("No file at hand? Try an example:"))
        .children(examples);
    super::parts::section("model", "Model")
        .child(el("div.sources").child(drop).child(remote(page)))
        .child(examples)
        .child(status(page))
}
