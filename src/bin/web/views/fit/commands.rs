//! The chosen machine's commands.

use headroom::export::Shell;
use headroom::report::Commands;
use leptos::prelude::*;

use crate::components::{CodeBlock, Menu, Messages};
use crate::state::Page;
use crate::views::named;

#[component]
pub fn CommandList() -> impl IntoView {
    let page = Page::current();
    let answers = page.answers;
    let line = move |line: fn(&Commands) -> Option<String>| {
        move || answers.launch(|launch| line(&launch.commands)).flatten()
    };
    let plain = line(|commands| commands.plain.clone().ok());
    let refusal = move || answers.launch(|launch| launch.commands.plain.clone().err())?;
    let download = line(|commands| commands.download.clone());
    let fetching = line(|commands| commands.fetching.clone());
    let pinned = line(|commands| Some(commands.pinned.clone()?.line));
    let pinned_label = line(|commands| Some(commands.pinned.clone()?.label));
    let caution = line(|commands| commands.pinned.clone()?.caution);
    let title = Signal::derive(move || {
        let title = answers.launch(|launch| {
            let (machine, context) = (&launch.report.machine, &launch.report.outcome.context);
            format!("Run it on {machine}, with {context}")
        });
        title.unwrap_or_default()
    });
    let shells = [
        (Shell::Posix, "bash, zsh"),
        (Shell::PowerShell, "PowerShell"),
    ];
    view! {
        <Show when=move || download().is_some()>
            <CodeBlock label="Download just this model" what="the download" text=move || download().unwrap_or_default() />
        </Show>
        <div id="plain">
            <CodeBlock label=title what="the command" text=move || plain().unwrap_or_default()>
                <Menu label="Shell" options=move || named(shells) get=|scenario| scenario.shell() set=|scenario, shell| scenario.shell = Some(shell) />
            </CodeBlock>
            {move || view! { <Messages messages=Vec::from_iter(refusal()) /> }}
        </div>
        <Show when=move || pinned().is_some()>
            <div id="pinned">
                <CodeBlock
                    label=Signal::derive(move || pinned_label().unwrap_or_default())
                    what="the pinned command"
                    text=move || pinned().unwrap_or_default()
                />
                <Show when=move || caution().is_some()>
                    <p class="hint">
                        {caution} " "
                        <button type="button" class="link" on:click=move |_| page.open_machine_at("cpu")>"Choose your CPU"</button>
                    </p>
                </Show>
            </div>
        </Show>
        <Show when=move || fetching().is_some()>
            <CodeBlock label="Or let llama-server fetch it" what="the fetching command" text=move || fetching().unwrap_or_default() />
        </Show>
    }
}
