//! Choose, for someone with a machine and several models: which one to run.

use headroom::engine::CachePair;
use headroom::plan::Change;
use headroom::report::{ComparisonFormat, ComparisonLine, column_title};
use headroom::scenario::{Column, Selection, View, fields};
use leptos::prelude::*;
use leptos::task::spawn_local;
use strum::VariantArray;

use crate::components::{CopyButton, Field, GradeBadge, Scroller};
use crate::io::handover;
use crate::state::{Page, Panel};

fn show_commands(page: Page, selection: Selection, cache: CachePair) {
    page.show(View::Fit);
    page.edit(|scenario| {
        scenario.select(selection);
        scenario.apply(Change::Cache(cache));
    });
}

fn joined(pairs: &[CachePair]) -> String {
    pairs
        .iter()
        .map(CachePair::to_string)
        .collect::<Vec<_>>()
        .join(",")
}

#[component]
pub fn ChooseView() -> impl IntoView {
    let page = Page::current();
    view! {
        <Show when=move || page.has_model()><ComparisonCard /></Show>
        <p class="notice">
            <span>"Drop a folder of models, or name a repository, to see which of them to run."</span>
            <button type="button" on:click=move |_| page.panel.set(Some(Panel::Model))>"Choose models"</button>
        </p>
    }
}

#[component]
fn ComparisonCard() -> impl IntoView {
    let page = Page::current();
    let compared = page.answers.comparison;
    let pick = move || {
        let compared = compared.read();
        match compared.table.pick.clone() {
            _ if !compared.is_complete => view! { <span class="spinner" /> <span>"Comparing…"</span> }.into_any(),
            None => view! { <span>"None of these fits. Try a shorter context or more RAM."</span> }.into_any(),
            Some(pick) => view! {
                <span><b>{pick.title}</b> " " {pick.reason}</span>
                <button type="button" class="primary" on:click=move |_| show_commands(page, pick.selection, pick.cache)>"Show its commands"</button>
            }.into_any(),
        }
    };
    let default_pairs = page.watch(|scenario| joined(scenario.launch.engine.build().useful_pairs));
    let row_count = move || compared.read().table.row_count;
    view! {
        <section class="card" id="comparison" aria-label="Comparison" aria-busy=move || (!compared.read().is_complete).to_string()>
            <p class="notice pick">{pick}</p>
            <Scroller label="Models by cache type">
                <table class="compared">
                    <thead><tr>{Column::VARIANTS.iter().map(|column| view! { <Title column=*column /> }).collect_view()}</tr></thead>
                    <tbody>{move || compared.get().table.lines.into_iter().map(|line| view! { <Line line /> }).collect_view()}</tbody>
                </table>
            </Scroller>
            <Show when=move || { row_count() > page.comparison_lines.get() }>
                <button type="button" on:click=move |_| page.comparison_lines.set(usize::MAX)>"Show all " {row_count} " rows"</button>
            </Show>
            <p class="hint">"Choose a name to see its commands. Speeds are estimates for an empty context."</p>
            <div class="fields">
                <Field
                    label="Cache types, as K/V pairs"
                    guide="quantizations.html#comparing"
                    placeholder=default_pairs
                    get=|scenario| joined(&scenario.comparison.pairs)
                    set=|scenario, text| {
                        let pairs = fields::optional(text, |list| CachePair::parse_list(list, scenario.launch.engine))?;
                        scenario.comparison.pairs = pairs.unwrap_or_default();
                        Ok(())
                    }
                />
            </div>
            <p class="buttons">{ComparisonFormat::VARIANTS.iter().map(|format| view! { <Exporter format=*format /> }).collect_view()}</p>
        </section>
    }
}

#[component]
fn Title(column: Column) -> impl IntoView {
    let page = Page::current();
    let sort = page.watch(|scenario| scenario.comparison.sort);
    let direction = move || {
        (sort.get().column == column).then(|| {
            if sort.get().is_descending {
                "descending"
            } else {
                "ascending"
            }
        })
    };
    let toggle = move |_| {
        page.edit(|scenario| scenario.comparison.sort = scenario.comparison.sort.toggled(column))
    };
    view! { <th scope="col" aria-sort=direction><button type="button" on:click=toggle>{column_title(column)}</button></th> }
}

#[component]
fn Line(line: ComparisonLine) -> impl IntoView {
    let page = Page::current();
    let cell = |(column, text): (&Column, String)| {
        match (column, line.grade) {
        (Column::Model, _) => view! {
            <th scope="row">
                <button type="button" class="link" on:click=move |_| show_commands(page, line.selection, line.cache)>{text}</button>
                {line.is_best.then(|| view! { <span class="tag">"Best pick"</span> })}
            </th>
        }.into_any(),
        (Column::Verdict, Some(grade)) => view! { <td><GradeBadge grade text /></td> }.into_any(),
        _ => view! { <td>{text}</td> }.into_any(),
    }
    };
    view! { <tr class:chosen=line.is_best>{Column::VARIANTS.iter().zip(line.cells).map(cell).collect_view()}</tr> }
}

#[component]
fn Exporter(format: ComparisonFormat) -> impl IntoView {
    let page = Page::current();
    let is_partial = Signal::derive(move || !page.answers.comparison.read().is_complete);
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
}
