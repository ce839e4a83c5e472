//! The frame of the page, and its three views.

mod check;
mod choose;
mod drops;
mod fit;
mod notices;
mod search_results;
mod setup;

use headroom::scenario::{MachineChoice, View};
use leptos::prelude::*;

use crate::components::{CopyButton, GuideLink};
use crate::state::Page;
use check::CheckView;
use choose::ChooseView;
use fit::FitView;
use notices::Notices;
use setup::{Panels, SetupBar};

/// Values with their names, as a menu or a legend takes them.
fn named<T>(values: impl IntoIterator<Item = (T, &'static str)>) -> Vec<(T, String)> {
    Vec::from_iter(values.into_iter().map(|(value, name)| (value, name.into())))
}

fn edit_machine(page: Page, edit: impl FnOnce(&mut MachineChoice)) {
    page.edit(|scenario| scenario.hardware.edit_chosen(edit));
}

#[component]
pub fn App() -> impl IntoView {
    let page = Page::provide();
    drops::accept(page);
    let current = page.watch(|scenario| scenario.view);
    let shows = move |view| move || current.get() == view;
    view! {
        <Header />
        <main aria-busy=move || (page.answers.is_pending() || page.is_opening.get()).to_string()>
            <SetupBar />
            <Notices />
            <search_results::SearchResults />
            <Panels />
            <Show when=shows(View::Fit)><FitView /></Show>
            <Show when=shows(View::Choose)><ChooseView /></Show>
            <Show when=shows(View::Check)><CheckView /></Show>
        </main>
    }
}

#[component]
fn Header() -> impl IntoView {
    let page = Page::current();
    let current = page.watch(|scenario| scenario.view);
    let entry = move |(target, name): (View, &'static str)| {
        view! {
            <button type="button" aria-current=move || (current.get() == target).then_some("page") on:click=move |_| page.show(target)>
                {name}
            </button>
        }
    };
    // During a read, the link would be to files that are about to go.
    let is_reading =
        Signal::derive(move || page.progress.read().is_some() || page.is_opening.get());
    view! {
        <header class="site">
            <h1 class="brand"><img src="icon.svg" alt="" width="26" height="26" /> "Headroom"</h1>
            <nav class="views" aria-label="Views">
                {[(View::Fit, "Fit"), (View::Choose, "Choose"), (View::Check, "Check")].map(entry)}
            </nav>
            <div class="actions">
                <GuideLink guide="index.html">"Guide"</GuideLink>
                <CopyButton label="Copy link" what="to this page" disabled=is_reading text=move || page.link() />
            </div>
        </header>
    }
}
