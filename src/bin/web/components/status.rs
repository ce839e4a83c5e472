//! Grades, warnings and errors.

use headroom::plan::Note;
use headroom::report::Grade;
use leptos::prelude::*;

use super::GuideLink;

/// A grade has a sign and a word as well as a colour.
#[component]
pub fn GradeBadge(grade: Grade, #[prop(optional)] text: Option<String>) -> impl IntoView {
    let sign = match grade {
        Grade::Well | Grade::Fairly | Grade::Fits => "✓",
        Grade::Slowly | Grade::Barely => "!",
        Grade::Unknown => "?",
        Grade::No => "✕",
    };
    view! {
        <span class=format!("grade {}", <&str>::from(grade))>
            <span aria-hidden="true">{sign} " "</span>
            {text.unwrap_or(grade.label().into())}
        </span>
    }
}

#[component]
pub fn Notes(notes: Vec<Note>) -> impl IntoView {
    let warning = |Note { topic, text }| {
        view! {
            <p class="warning">{text} " " <GuideLink guide=topic.place()>"Read more"</GuideLink></p>
        }
    };
    notes.into_iter().map(warning).collect_view()
}

/// The first few of these texts. `class` is `error` or `warning`.
#[component]
pub fn Messages(class: &'static str, texts: Vec<String>) -> impl IntoView {
    const MOST_SHOWN: usize = 6;
    let more = texts.len().saturating_sub(MOST_SHOWN);
    let shown = texts
        .into_iter()
        .take(MOST_SHOWN)
        .chain((more > 0).then(|| format!("And {more} more.")));
    shown
        .map(|text| view! { <p class=class>{text}</p> })
        .collect_view()
}
