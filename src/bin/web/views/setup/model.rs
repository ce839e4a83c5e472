//! The model's panel, which is also the welcome.

use headroom::scenario::View;
use leptos::prelude::*;

use super::model_details::ModelDetails;
use super::sources::{DropZone, Examples, RemoteForm};
use crate::state::{Page, Panel};

#[component]
pub fn ModelPanel(is_welcome: Signal<bool>) -> impl IntoView {
    let page = Page::current();
    view! {
        <Show when=move || is_welcome.get()>
            <div class="intro">
                <h2>"Will it fit, and with which flags?"</h2>
                <p>
                    "Headroom reads a GGUF file’s header, shows how the model fits each GPU under llama.cpp, and gives you the "
                    <code>"llama-server"</code> " command."
                </p>
            </div>
        </Show>
        <Show when=page.has_opened(Panel::Model)><ModelDetails /></Show>
        <div class="sources"><DropZone /> <RemoteForm /></div>
        <Examples />
        <Show when=move || is_welcome.get()>
            <p class="next">
                <button type="button" on:click=move |_| page.show(View::Choose)>"What can my machine run?"</button>
                <button type="button" on:click=move |_| page.show(View::Check)>"Why does my command fail?"</button>
            </p>
        </Show>
    }
}
