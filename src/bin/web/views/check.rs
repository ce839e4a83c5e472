//! Check, for someone with a command: what is wrong with it, and the mended command.

use headroom::report::{CheckedLaunch, Mended};
use leptos::prelude::*;

use crate::components::{
    BreakdownTable, CodeBlock, GradeBadge, Labelled, MachineTable, Messages, Notes, labelled_as,
};
use crate::state::{Page, Panel};

const LABEL: &str = "A llama-server command";

#[component]
fn MendedCommand(mended: Mended) -> impl IntoView {
    let Mended {
        title,
        text,
        changes,
        outcome,
    } = mended;
    let changes = changes.into_iter().map(|change| {
        view! {
            <li>
                {(!change.removed.is_empty()).then(|| view! { <del><code>{change.removed}</code></del>" " })}
                {(!change.added.is_empty()).then(|| view! { <ins><code>{change.added}</code></ins>" " })}
                <small>{change.reason}</small>
            </li>
        }
    });
    let outcome = outcome.map(|outcome| view! {
        <p><GradeBadge grade=outcome.grade /> {format!(" {}; {}.", outcome.context, outcome.placement)}</p>
    });
    view! {
        <div class="mended">
            <CodeBlock label=Signal::derive(move || title.clone()) what="the better command" text=move || text.clone() />
            <ul class="changes">{changes.collect_view()}</ul>
            {outcome}
        </div>
    }
}

#[component]
fn OneLaunch(checked: CheckedLaunch, is_named: bool) -> impl IntoView {
    let CheckedLaunch {
        name,
        faults,
        cautions,
        rows,
        launch,
        mended,
    } = checked;
    let label = if faults.is_empty() {
        "The command on each machine"
    } else {
        "Once mended, the command on each machine"
    };
    let (notes, breakdown) = launch
        .map(|launch| (launch.notes, launch.breakdown))
        .unzip();
    view! {
        {is_named.then(|| view! { <h3>{name}</h3> })}
        <div role="status">
            <Messages class="error" texts=faults />
            <Messages class="warning" texts=cautions />
            <Notes notes=notes.unwrap_or_default() />
        </div>
        {mended.map(|mended| view! { <MendedCommand mended /> })}
        {(!rows.is_empty()).then(|| view! { <MachineTable label rows=Signal::derive(move || rows.clone()) /> })}
        {breakdown.map(|breakdown| view! { <BreakdownTable breakdown /> })}
    }
}

#[component]
pub fn CheckView() -> impl IntoView {
    let page = Page::current();
    let check = page.answers.check;
    let findings = move || {
        let mut report = check.get()?;
        let is_named = report.launches.len() > 1;
        if is_named {
            report.launches[..=report.worst].rotate_right(1);
        }
        let launches = report
            .launches
            .into_iter()
            .map(|checked| view! { <OneLaunch checked is_named /> });
        Some(view! {
            <div role="alert"><Messages class="error" texts=Vec::from_iter(report.error) /></div>
            {report.together.map(|together| view! { <p class="notice">{together.text}</p> })}
            {launches.collect_view()}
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
                    placeholder="llama-server -m model.gguf -ngl 99 -c 65536, or a script, a Compose or llama-swap file, a systemd unit or a preset"
                    prop:value=page.watch(|scenario| scenario.command.clone())
                    on:input=move |event| page.edit(|scenario| scenario.command = event_target_value(&event))
                />
            </Labelled>
            <Show when=move || !page.has_model()>
                <p class="notice">
                    <span>"To see what it needs, drop its model anywhere on this page."</span>
                    <button type="button" on:click=move |_| page.panel.set(Some(Panel::Model))>"Choose the model"</button>
                </p>
            </Show>
            {findings}
        </section>
    }
}
