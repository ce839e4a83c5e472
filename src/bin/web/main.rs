//! The page. Its state is a few Leptos signals, and each section is a function of them.

mod browser;
mod comparing;
mod dom;
mod fetch;
mod files;
mod loading;
mod page;
mod shelf;
mod signal;
mod view;

use leptos::mount::mount_to_renderer;
use leptos::prelude::document;

use page::State;

fn main() {
    let Some(root) = document().get_element_by_id("app") else {
        return;
    };
    root.set_text_content(None);
    let sections = || {
        let page = State::open();
        files::accept_drops(page);
        comparing::keep_up(page);
        view::SECTIONS
            .iter()
            .map(|section| move || section(page))
            .collect::<Vec<_>>()
    };
    mount_to_renderer(&root, sections).forget();
}
