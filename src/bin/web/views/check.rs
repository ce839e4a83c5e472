//! Check, for someone with a command: what is wrong with it, and the better one.

use headroom::report::CheckReport;
use leptos::prelude::*;

use crate::components::{
    BreakdownTable, CodeBlock, GradeBadge, Labelled, MachineTable, Messages, Notes, labelled_as,
};
use crate::state::{Page, Panel};

const LABEL: &str = "A llama-server command";

#[component]
pub fn CheckView() -> impl IntoView {
    let page = Page::current();
    let check = page.answers.check;
    let report = move || check.get().unwrap_or_default();
    let better = move || check.read().as_ref()?.better.clone();
    let findings = move || {
        let CheckReport {
            faults,
            cautions,
            launch,
            ..
        } = report();
        view! {
            <Messages class="error" texts=faults />
            <Messages class="warning" texts=cautions />
            <Notes notes=launch.map(|launch| launch.notes).unwrap_or_default() />
        }
    };
    let outcome = move || {
        better().map(|better| view! {
        <p><GradeBadge grade=better.outcome.grade /> {format!(" {}; {}.", better.outcome.context, better.outcome.placement)}</p>
    })
    };
    view! {
        <section class="card" id="check" aria-label="Check">
            <Labelled label=LABEL guide="checking.html">
                <textarea
                    id=labelled_as(LABEL)
                    rows="4"
                    spellcheck="false"
                    autocapitalize="off"
                    placeholder="llama-server -m model.gguf -ngl 99 -c 65536 …"
                    prop:value=page.watch(|scenario| scenario.command.clone())
                    on:input=move |event| page.edit(|scenario| scenario.command = event_target_value(&event))
                />
            </Labelled>
            <div role="status">{findings}</div>
            <Show when=move || !page.has_model()>
                <p class="notice">
                    <span>"To see what it needs, drop its model anywhere on this page."</span>
                    <button type="button" on:click=move |_| page.panel.set(Some(Panel::Model))>"Choose the model"</button>
                </p>
            </Show>
            <Show when=move || better().is_some()>
                <div id="better">
                    <CodeBlock
                        label=Signal::derive(move || better().map(|better| better.title).unwrap_or_default())
                        what="the better command"
                        text=move || better().map(|better| better.line).unwrap_or_default()
                    />
                    {outcome}
                </div>
            </Show>
            <Show when=move || !report().rows.is_empty()>
                <MachineTable label="The command on each machine" rows=Signal::derive(move || report().rows) />
            </Show>
            {move || report().launch.map(|launch| view! { <BreakdownTable breakdown=launch.breakdown /> })}
        </section>
    }
}
