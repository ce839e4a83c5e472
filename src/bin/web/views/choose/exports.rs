//! The comparison, to copy or download.

use headroom::report::ComparisonFormat;
use leptos::prelude::*;
use leptos::task::spawn_local;
use strum::VariantArray;

use crate::components::CopyButton;
use crate::io::handover;
use crate::state::Page;

#[component]
pub fn Exports() -> impl IntoView {
    let page = Page::current();
    let is_partial = Signal::derive(move || !page.answers.comparison.read().is_complete);
    let buttons = move |&format: &ComparisonFormat| {
        let download = move |_| {
            spawn_local(async move {
                handover::download(format.file_name(), &page.write_comparison(format).await)
            })
        };
        view! {
            <span class="pair">
                <button type="button" disabled=is_partial on:click=download>"Download " {format.label()}</button>
                <CopyButton what=format.label() disabled=is_partial text=move || page.write_comparison(format) />
            </span>
        }
    };
    view! { <p class="buttons">{ComparisonFormat::VARIANTS.iter().map(buttons).collect_view()}</p> }
}
