//! Links into the guide. Each opens a new tab, so that nothing which was typed is lost.

use leptos::prelude::*;

/// `guide` is a page of `docs/` and maybe a heading, such as `memory.html#ram`.
#[component]
pub fn GuideLink(guide: &'static str, children: Children) -> impl IntoView {
    view! { <a href=format!("guide/{guide}") target="_blank">{children()}</a> }
}

#[component]
pub fn Help(guide: &'static str, #[prop(into)] about: String) -> impl IntoView {
    view! {
        <a class="help" href=format!("guide/{guide}") target="_blank" aria-label=format!("Guide: {about}")>"?"</a>
    }
}
