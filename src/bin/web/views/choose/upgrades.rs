//! The hardware upgrades that would make the chosen model faster.

use headroom::report::UpgradeRow;
use headroom::scenario::{View, fields, read_speed};
use leptos::prelude::*;

use crate::components::{Field, GradeBadge};
use crate::state::Page;

#[component]
pub fn UpgradesCard() -> impl IntoView {
    let upgrades = Page::current().answers.upgrades;
    let target = Signal::derive(move || {
        fields::text_of(upgrades.read().report.as_ref().map(|report| report.target))
    });
    let is_busy = move || !upgrades.read().is_complete;
    let findings = move || {
        let report = upgrades.get().report?;
        let lack = if is_busy() { None } else { report.lack() };
        Some(view! {
            <p>{report.lead}</p>
            <ul class="upgrades">{report.rows.into_iter().map(|row| view! { <Upgrade row /> }).collect_view()}</ul>
            {lack.map(|lack| view! { <p class="warning">{lack}</p> })}
        })
    };
    view! {
        <section class="card" id="upgrades" aria-label="Upgrades" aria-busy=move || is_busy().to_string()>
            <h2>"Which upgrade would help?"</h2>
            <div class="demands">
                <Field
                    label="Target speed (tokens/s)"
                    guide="choosing.html#upgrades"
                    placeholder=target
                    get=|scenario| fields::text_of(scenario.comparison.target_speed)
                    set=|scenario, text| fields::optional(text, read_speed).map(|speed| scenario.comparison.target_speed = speed)
                />
            </div>
            {findings}
        </section>
    }
}

#[component]
fn Upgrade(row: UpgradeRow) -> impl IntoView {
    let page = Page::current();
    let is_full = page.watch(|scenario| scenario.hardware.is_full());
    let add = move |_| {
        page.show(View::Fit);
        page.edit(|scenario| {
            // The new row is for this file, and must not move the pick to another.
            scenario.comparison.follows_pick = false;
            scenario.hardware.add(row.machine.clone());
        });
    };
    view! {
        <li>
            <span><b>{row.change.clone()}</b> <small>{row.outcome.placement}</small></span>
            <span><GradeBadge grade=row.outcome.grade /> " " {row.speed}</span>
            <button type="button" disabled=is_full on:click=add>"Add to the table" <span class="unseen">": " {row.change}</span></button>
        </li>
    }
}
