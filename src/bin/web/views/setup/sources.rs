//! The ways to give the page a model.

use headroom::calculator::Intent;
use headroom::hub::DEFAULT_ENDPOINT;
use headroom::scenario::fields;
use leptos::ev::SubmitEvent;
use leptos::prelude::*;
use web_sys::HtmlInputElement;

use crate::components::{Field, Labelled, labelled_as};
use crate::io::dropped;
use crate::state::Page;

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

#[component]
pub fn FilePicker(label: &'static str, intent: Intent) -> impl IntoView {
    let page = Page::current();
    let pick = move |event| {
        let input: HtmlInputElement = event_target(&event);
        page.read_local(dropped::listed(input.files()), intent);
        // So that the same file can be picked again.
        input.set_value("");
    };
    view! {
        <label class="button">
            <input type="file" class="unseen" multiple prop:webkitdirectory={intent == Intent::Collection} on:change=pick />
            {label}
        </label>
    }
}

#[component]
pub fn DropZone() -> impl IntoView {
    view! {
        <div class="drop">
            <p class="drop-title">"Drop a GGUF file or a folder anywhere"</p>
            <p class="hint">"Only its header is read. Nothing is uploaded."</p>
            <p class="buttons">
                <FilePicker label="Choose files" intent=Intent::Files />
                <FilePicker label="Choose a folder" intent=Intent::Collection />
            </p>
        </div>
    }
}

#[component]
pub fn RemoteForm() -> impl IntoView {
    const SOURCE: &str = "Hugging Face repository or URL";
    let page = Page::current();
    let source = RwSignal::new(String::new());
    let read = move |event: SubmitEvent| {
        event.prevent_default();
        page.read_named(source.get_untracked());
    };
    view! {
        <div class="remote">
            <form class="inline" on:submit=read>
                <Labelled label=SOURCE guide="quantizations.html#naming-a-remote-model">
                    <input
                        id=labelled_as(SOURCE)
                        required
                        autocapitalize="off"
                        spellcheck="false"
                        placeholder="A name to search for, owner/repo, or a link"
                        bind:value=source
                    />
                </Labelled>
                <button class="primary">"Read headers"</button>
            </form>
            <details>
                <summary>"Gated repositories and mirrors"</summary>
                <div class="fields">
                    <Labelled label="Token" guide="quantizations.html#tokens-and-endpoints">
                        <input id="token" type="password" autocomplete="off" placeholder="hf_…" bind:value=page.token />
                        <p class="hint">"It is sent only to Hugging Face or your mirror, and is never stored or put in a link."</p>
                    </Labelled>
                    <Field
                        label="Hub endpoint"
                        guide="quantizations.html#tokens-and-endpoints"
                        placeholder=DEFAULT_ENDPOINT
                        get=|scenario| scenario.local.endpoint.clone().unwrap_or_default()
                        set=|scenario, text| fields::optional(text, fields::text).map(|url| scenario.local.endpoint = url)
                    />
                </div>
            </details>
        </div>
    }
}

#[component]
pub fn Examples() -> impl IntoView {
    let page = Page::current();
    let example = move |(label, names): (&'static str, &'static [&str])| {
        view! { <button type="button" on:click=move |_| page.read_examples(names)>{label}</button> }
    };
    view! { <p class="examples"><span class="hint">"No file at hand? Try an example:"</span> {EXAMPLES.map(example)}</p> }
}
