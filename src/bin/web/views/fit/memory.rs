//! The Memory tab: what each device holds, and where each layer is.

use headroom::report::Lane;
use leptos::prelude::*;

use crate::components::{BreakdownTable, GuideLink, Legend};
use crate::state::Page;

/// Neighbouring cards differ, and RAM is hollow, so the strip needs no colour vision.
const GPU_COLOURS: [&str; 4] = ["weights", "compute", "extra", "cache"];

fn colour_of(gpu: Option<usize>) -> &'static str {
    gpu.map_or("in-ram", |gpu| GPU_COLOURS[gpu % GPU_COLOURS.len()])
}

#[component]
pub fn MemoryTab() -> impl IntoView {
    let answers = Page::current().answers;
    let lanes = move || answers.launch(|launch| launch.report.lanes.clone());
    let lanes = Memo::new(move |_| lanes().unwrap_or_default());
    let strip = move |index| view! { <Strip lane=Memo::new(move |_| lanes.read().get::<usize>(index).cloned()) /> };
    let legend = move || {
        let devices = answers.launch(|launch| launch.report.breakdown.devices.clone())?;
        let gpus = devices.len() - 1;
        let entry = |(index, name)| (colour_of((index < gpus).then_some(index)), name);
        let entries = devices.into_iter().enumerate().map(entry).collect();
        Some(view! { <Legend entries /> })
    };
    view! {
        <div class="halves">
            <div>
                {move || answers.launch(|launch| view! { <BreakdownTable breakdown=launch.report.breakdown.clone() /> })}
                <p class="hint">
                    "The table's VRAM and RAM are what is needed to run. "
                    <GuideLink guide="accuracy.html">"How accurate is this?"</GuideLink>
                </p>
            </div>
            <div>
                <h3>"The layers, from the first to the last"</h3>
                <For each=move || 0..lanes.read().len() key=|index| *index children=strip />
                {legend}
            </div>
        </div>
    }
}

/// Its cells are keyed, as a move of the slider changes few of them.
#[component]
fn Strip(lane: Memo<Option<Lane>>) -> impl IntoView {
    let cells = move || lane.get().map(|lane| lane.cells).unwrap_or_default();
    let frame = move || Some(format!("0 0 {} 20", lane.read().as_ref()?.blocks * 10));
    view! {
        <small>{move || lane.get().map(|lane| lane.label)}</small>
        <svg class="lane" viewBox=frame preserveAspectRatio="none" aria-hidden="true">
            <For each=cells key=|cell| *cell let((block, gpu))>
                <rect class=colour_of(gpu) x={block * 10 + 1} y="1" width="8" height="18" />
            </For>
        </svg>
    }
}
