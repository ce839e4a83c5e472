//! The plan in other formats.

use headroom::export::Format;
use headroom::link::Key;
use headroom::plan::Topic;

use super::fields::{labelled, select};
use super::parts::{button, code, hint};
use crate::browser;
use crate::dom::{Node, el};
use crate::page::Page;

pub fn section(page: Page) -> Node {
    let Some(plan) = page.plan() else {
        return Node::default();
    };
    let format = Format::from_key(&page.get(Key::Export)).unwrap_or(Format::Shell);
    let (key, name, file, usage) = format.about();
    let formats = Format::ALL
        .map(|format| (format.about().0.into(), format.about().1.into()))
        .into();
    let choice = el("div.inline").child(labelled(
        "export-format",
        "Format",
        Topic::Clients,
        select(page, Key::Export, key, formats),
    ));
    let section = super::parts::section("exports", "Export");
    match format.write(
        &page.job(&plan, page.known_pinning().as_ref()),
        &page.machine(),
    ) {
        Ok(text) => {
            let shown = code(page, name, &text);
            let download = button(&format!("Download {file}"), move || {
                drop(browser::download(file, &text))
            });
            section
                .child(choice.child(download))
                .child(shown)
                .child(hint(usage))
        }
        Err(why) => section.child(choice).child(el("p.error").text(&why)),
    }
}
