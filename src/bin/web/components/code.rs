//! Text to copy.

use std::time::Duration;

use leptos::prelude::*;
use leptos::task::spawn_local;

use crate::io::handover;
use crate::state::Page;

const OUTCOME_SHOWN: Duration = Duration::from_secs(2);

/// `what` completes the button's name for screen readers.
#[component]
pub fn CopyButton<F: Future<Output = String> + 'static>(
    #[prop(default = "Copy")] label: &'static str,
    #[prop(into)] what: String,
    #[prop(optional, into)] disabled: Signal<bool>,
    text: impl Fn() -> F + 'static,
) -> impl IntoView {
    let outcome = ArcRwSignal::new(None);
    let shown = outcome.clone();
    let copy = move |_| {
        let (text, outcome) = (text(), outcome.clone());
        spawn_local(async move {
            let has_copied = handover::copy(&text.await).await;
            outcome.set(Some(if has_copied {
                "Copied"
            } else {
                "Select it and copy"
            }));
            set_timeout(move || outcome.set(None), OUTCOME_SHOWN);
        });
    };
    view! {
        <button type="button" class="copy" aria-live="polite" disabled=disabled on:click=copy>
            {move || shown.get().unwrap_or(label)}
            <span class="unseen">" " {what}</span>
        </button>
    }
}

/// A command or a file. `children` are further controls beside its copy button.
#[component]
pub fn CodeBlock(
    #[prop(into)] label: Signal<String>,
    /// Its name on the copy button.
    what: &'static str,
    text: impl Fn() -> String + Clone + Send + Sync + 'static,
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    let answers = Page::current().answers;
    let shown = text.clone();
    // Leaving a field to press the button changes the scenario, and the text has yet to follow.
    let settled_text = move || {
        let text = text.clone();
        async move {
            answers.settled().await;
            untrack(text)
        }
    };
    // A line breaks between words, never at a flag's hyphens.
    let word = |piece: &str| {
        let (word, space) = piece.split_at(piece.trim_end().len());
        view! { <span>{word.to_string()}</span> {(!space.is_empty()).then(|| space.to_string())} }
    };
    let words = move || Vec::from_iter(shown().split_inclusive([' ', '\n']).map(word));
    view! {
        <div class="code">
            <div class="code-head">
                <h3>{label}</h3>
                {children.map(|children| children())}
                <CopyButton what text=settled_text />
            </div>
            <pre><code>{words}</code></pre>
        </div>
    }
}
