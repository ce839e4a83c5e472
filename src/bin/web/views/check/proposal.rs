//! A launch that Headroom, or llama.cpp's `--fit`, puts beside the user's.

use headroom::report::{Outcome, Proposal};
use leptos::prelude::*;

use crate::components::{CodeBlock, GradeBadge, Messages};

#[component]
pub fn OutcomeLine(outcome: Outcome, speed: Option<String>) -> impl IntoView {
    let speed = speed.map(|speed| format!(" {speed}"));
    view! { <p class="outcome"><GradeBadge grade=outcome.grade /> {format!(" {}; {}. {}.", outcome.context, outcome.placement, outcome.balance)} {speed}</p> }
}

#[component]
pub fn ProposalBlock(what: &'static str, proposal: Signal<Option<Proposal>>) -> impl IntoView {
    let title = Signal::derive(move || {
        proposal
            .get()
            .map(|proposal| proposal.title)
            .unwrap_or_default()
    });
    let line = move || {
        proposal
            .try_get()
            .flatten()
            .and_then(|proposal| proposal.line.ok())
            .unwrap_or_default()
    };
    let outcome = move || {
        let Proposal {
            outcome,
            speed,
            line,
            ..
        } = proposal.get()?;
        let speed = speed.map(|speed| {
            format!(
                "It generates {} tokens/s, the first after {}.",
                speed.about, speed.first_token
            )
        });
        Some(
            view! { <Messages messages=Vec::from_iter(line.err()) /> <OutcomeLine outcome speed /> },
        )
    };
    view! {
        <Show when=move || proposal.read().is_some()>
            <div class="proposal"><CodeBlock label=title what text=line /> {outcome}</div>
        </Show>
    }
}
