//! The repositories that the hub has found for a name.

use headroom::hub::FoundRepository;
use headroom::units::grouped;
use leptos::prelude::*;

use crate::state::Page;

#[component]
pub fn SearchResults() -> impl IntoView {
    let page = Page::current();
    let remote = page.remote;
    let entry = move |FoundRepository { id, downloads }| {
        let name = id.clone();
        view! {
            <li>
                <button type="button" class="link" on:click=move |_| page.read_named(id.clone())>{name}</button>
                <small>{grouped(downloads)} " downloads"</small>
            </li>
        }
    };
    // On a phone, the field that was searched from is a screen further down.
    let list = NodeRef::<leptos::html::Section>::new();
    Effect::new(move || {
        remote.found.track();
        if let Some(list) = list.get() {
            list.scroll_into_view();
        }
    });
    view! {
        <Show when=move || !remote.found.read().is_empty()>
            <section class="card found" id="found" node_ref=list aria-label="Repositories">
                <h2>"GGUF repositories, by downloads"</h2>
                <button type="button" class="quiet" aria-label="Close the list" on:click=move |_| remote.found.set(Vec::new())>"×"</button>
                <ul>{move || remote.found.get().into_iter().map(entry).collect_view()}</ul>
            </section>
        </Show>
    }
}
