//! The context, as a number and as a slider.

use headroom::Tokens;
use headroom::scenario::fields;
use leptos::prelude::*;

use crate::components::Field;
use crate::state::Page;

/// The slider starts here, and takes four stops to each doubling.
const SHORTEST: u64 = 2048;
const STOPS_PER_DOUBLING: u64 = 4;
const LAST_STOP: u64 = 52;
/// It stands in until there is a model.
const USUAL_TRAINED_CONTEXT: Tokens = Tokens(262_144);
/// How far the slider goes beyond the trained context, where that is allowed.
const MOST_STRETCH: u64 = 4;

fn context_at(stop: u64) -> Tokens {
    let base = SHORTEST << (stop.min(LAST_STOP) / STOPS_PER_DOUBLING);
    Tokens(base + base / STOPS_PER_DOUBLING * (stop % STOPS_PER_DOUBLING))
}

fn stop_for(context: Tokens) -> u64 {
    (0..LAST_STOP)
        .find(|stop| context_at(*stop) >= context)
        .unwrap_or(LAST_STOP)
}

#[component]
pub fn ContextControl() -> impl IntoView {
    let page = Page::current();
    let trained = Memo::new(move |_| {
        page.answers
            .fit
            .read()
            .as_ref()
            .map_or(USUAL_TRAINED_CONTEXT, |fit| fit.model.trained_context)
    });
    let longest = page.watch(move |scenario| {
        let launch = &scenario.launch;
        let streams = if launch.splits_context {
            launch.slots.into()
        } else {
            1
        };
        let stretch = if launch.extends_context {
            MOST_STRETCH
        } else {
            1
        };
        Tokens(trained.get().0 * streams * stretch).min(Tokens::MAX)
    });
    let context = page.watch(move |scenario| match scenario.launch.context {
        Tokens(0) => trained.get(),
        context => context.min(longest.get()),
    });
    let slide = move |event| {
        let context = context_at(event_target_value(&event).parse().unwrap_or_default());
        page.edit(|scenario| scenario.launch.context = context.min(longest.get_untracked()));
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
                aria-valuetext=move || context.get().in_words()
                max=move || stop_for(longest.get())
                // A new maximum can move the slider, so its value is set again after one.
                prop:value=move || stop_for(context.get()).min(stop_for(longest.get()))
                on:input=slide
            />
        </div>
    }
}
