//! Check, for someone with a command or a log: what is wrong, and the mended command.

mod launch;
mod log;
mod proposal;

use leptos::prelude::*;

use crate::components::{Labelled, Messages, labelled_as};
use crate::state::{Page, Panel};
use launch::OneLaunch;
use log::ExplainedLog;

const LABEL: &str = "A llama-server command, or its log";

#[component]
pub fn CheckView() -> impl IntoView {
    let page = Page::current();
    let check = page.answers.check;
    let error = move || {
        Vec::from_iter(
            check
                .read()
                .as_ref()
                .and_then(|report| report.error.clone()),
        )
    };
    let together = move || {
        let together = check.read().as_ref()?.together.clone()?;
        Some(
            view! { <p class=if together.fits { "notice" } else { "warning" }>{together.text}</p> },
        )
    };
    let worst_first = move || match &*check.read() {
        Some(report) => {
            let mut order: Vec<usize> = (0..report.launches.len()).collect();
            order.sort_by_key(|index| *index != report.worst);
            order
        }
        None => Vec::new(),
    };
    view! {
        <section class="card" id="check" aria-label="Check">
            <h2 class="unseen">"Your command or log"</h2>
            <Labelled label=LABEL guide="checking.html">
                <textarea
                    id=labelled_as(LABEL)
                    rows="5"
                    spellcheck="false"
                    autocapitalize="off"
                    placeholder="llama-server -m model.gguf -ngl 99 -c 65536"
                    prop:value=page.watch(|scenario| scenario.command.clone())
                    on:input=move |event| page.edit(|scenario| scenario.command = event_target_value(&event))
                />
            </Labelled>
            <p class="hint">
                "A script, docker run, a systemd unit, a Compose or llama-swap file and a models preset work too. "
                "Keys, folders and logs stay out of the link."
            </p>
            <div role="alert">{move || view! { <Messages class="error" texts=error() /> }}</div>
            <ExplainedLog />
            {together}
            <For each=worst_first key=|index| *index children=|index| view! { <OneLaunch index /> } />
            <Show when=move || !page.has_model()>
                <p class="notice">
                    <span>"To see what it needs, drop its model anywhere on this page."</span>
                    <button type="button" on:click=move |_| page.panel.set(Some(Panel::Model))>"Choose the model"</button>
                </p>
            </Show>
        </section>
    }
}
