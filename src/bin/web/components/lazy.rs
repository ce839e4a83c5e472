//! A part of the page whose code is fetched when it is first shown, as the first answer does not need it.

use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_split_helpers::SplitLoaderError;

pub const UNLOADED: &str = "A part of Headroom could not be loaded. Check your connection, then try again or reload the page.";

/// What a function that is marked `wasm_split` gives: the view to draw.
pub type LazyView = Result<fn() -> AnyView, SplitLoaderError>;

#[component]
pub fn Lazy<F: Future<Output = LazyView> + 'static>(load: fn() -> F) -> impl IntoView {
    let loaded = RwSignal::new_local(None);
    let fetch = move || {
        spawn_local(async move {
            loaded.try_set(Some(load().await));
        })
    };
    fetch();
    move || {
        match loaded.get() {
            None => view! { <p class="hint loading" role="status">"Loading…"</p> }.into_any(),
            Some(Ok(view)) => view(),
            Some(Err(_)) => view! {
                <p class="error" role="alert">{UNLOADED} " " <button type="button" on:click=move |_| fetch()>"Try again"</button></p>
            }.into_any(),
        }
    }
}
