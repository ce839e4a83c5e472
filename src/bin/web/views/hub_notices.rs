//! What the hub found for a name, and the way to ask it again.

use headroom::hub::FoundRepository;
use headroom::units::grouped;
use leptos::prelude::*;

use crate::state::{Page, Retry, Wanted};

#[component]
pub fn HubNotices() -> impl IntoView {
    let page = Page::current();
    let remote = page.remote;
    let entry = move |FoundRepository { id, downloads }| {
        let name = id.clone();
        view! {
            <li>
                <button type="button" class="link" on:click=move |_| page.fetch(Wanted::Named(id.clone()))>{name}</button>
                <small>{grouped(downloads)} " downloads"</small>
            </li>
        }
    };
    let is_waiting = move || remote.retry.get() == Retry::Later;
    view! {
        <Show when=move || remote.retry.get() != Retry::No && !page.problems.read().is_empty()>
            <p class="notice">
                <span>{move || if is_waiting() { "Retry opens once the hub's wait is over." } else { "Ask the hub again?" }}</span>
                <button type="button" disabled=is_waiting on:click=move |_| page.retry()>"Retry"</button>
            </p>
        </Show>
        <Show when=move || !remote.found.read().is_empty()>
            <section class="card found" id="found" aria-label="Repositories">
                <h2>"GGUF repositories, by downloads"</h2>
                <button type="button" class="quiet" aria-label="Close the list" on:click=move |_| remote.found.set(Vec::new())>"×"</button>
                <ul>{move || remote.found.get().into_iter().map(entry).collect_view()}</ul>
            </section>
        </Show>
    }
}
