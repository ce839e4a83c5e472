//! A machine from the output of the usual tools.

use headroom::diagnostic::Message;
use headroom::pasted::paste_command;
use headroom::report::PasteReport;
use leptos::prelude::*;
use leptos::task::spawn_local;

use crate::components::{CodeBlock, Labelled, Messages, labelled_as};
use crate::io::storage;
use crate::state::Page;
use crate::views::edit_machine;

const LABEL: &str = "Paste what it prints";

#[component]
pub fn PasteBox() -> impl IntoView {
    let page = Page::current();
    let system = page.watch(|scenario| scenario.machine().system);
    let text = RwSignal::new(storage::paste());
    let report = RwSignal::new(None::<Result<PasteReport, Message>>);
    // The last paste that was taken, and the index of its machine.
    let taken = StoredValue::new(None::<(usize, PasteReport)>);
    let chosen = move || page.scenario().hardware.chosen_index();

    let read = move |is_whole: bool| {
        spawn_local(async move {
            let text = text.get_untracked();
            let outcome = if text.trim().is_empty() {
                None
            } else {
                page.read_paste(text).await
            };
            if is_whole && let Some(Ok(new)) = &outcome {
                let earlier = taken.get_value().filter(|(index, _)| *index == chosen());
                page.take_paste(new, earlier.as_ref().map(|(_, report)| report));
                taken.set_value(Some((chosen(), new.clone())));
            }
            report.set(outcome);
        })
    };
    read(false);
    // A paste counts at once. Typing counts on leaving the box, as "MemTotal: 3" is on the way to something else.
    let on_input = move |event| {
        let new = event_target_value(&event);
        let is_keystroke = new.len().abs_diff(text.read_untracked().len()) == 1;
        storage::store_paste(&new);
        text.set(new);
        read(!is_keystroke);
    };
    let findings = move || match report.get()? {
        Ok(report) => Some(view! { <Findings report /> }.into_any()),
        Err(why) => Some(view! { <p class="error">"Not taken: " {why.text}</p> }.into_any()),
    };
    view! {
        <div>
            <CodeBlock label="Or run this line on the machine" what="the line" text=move || paste_command(system.get()).to_string() />
            <Labelled label=LABEL guide="hardware.html#pasting-your-machine">
                <textarea
                    id=labelled_as(LABEL)
                    rows="4"
                    spellcheck="false"
                    placeholder="Output of lscpu, nvidia-smi, system_profiler, rocm-smi, llama-server --list-devices, …"
                    prop:value=text
                    on:input=on_input
                    on:change=move |_| read(true)
                />
            </Labelled>
            <div id="found" role="status">{findings}</div>
            <p class="hint">"This browser remembers your machines."</p>
        </div>
    }
}

#[component]
fn Findings(report: PasteReport) -> impl IntoView {
    let page = Page::current();
    let offer = |available| {
        view! {
            <button type="button" on:click=move |_| edit_machine(page, |machine| machine.ram = available)>
                {format!("Plan with only the {available} of RAM that was available")}
            </button>
        }
    };
    view! {
        <ul>{report.findings.into_iter().map(|finding| view! { <li>{finding}</li> }).collect_view()}</ul>
        <Messages messages=report.notes />
        {report.ram_available.map(offer)}
    }
}
