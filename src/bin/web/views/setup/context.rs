//! The context, as a number and as a slider.

use headroom::Tokens;
use headroom::scenario::{Stops, fields};
use leptos::prelude::*;

use crate::components::Field;
use crate::state::Page;

/// The end of the slider until a model is open.
const USUAL_TRAINED_CONTEXT: Tokens = Tokens(262_144);

#[component]
pub fn ContextControl() -> impl IntoView {
    let page = Page::current();
    let trained = Memo::new(move |_| match &*page.answers.fit.read() {
        Some(fit) => fit.model.trained_context,
        None => USUAL_TRAINED_CONTEXT,
    });
    let stops = page.watch(move |scenario| Stops::of(&scenario.launch, trained.get()));
    let slide = move |event| {
        let stop = event_target_value(&event).parse().unwrap_or_default();
        page.edit(|scenario| scenario.launch.context = stops.get_untracked().context_at(stop));
    };
    view! {
        <div class="context">
            <Field
                label="Context"
                guide="memory.html#context"
                get=|scenario| scenario.launch.context.to_string()
                set=|scenario, text| fields::parsed(text).map(|context| scenario.launch.context = context)
            />
            <input
                type="range"
                aria-label="Context slider"
                aria-valuetext=move || stops.get().current.in_words()
                max=move || stops.get().last()
                // A new maximum can move the slider, so its value is set again after one.
                prop:value=move || stops.get().position()
                on:input=slide
            />
        </div>
    }
}
