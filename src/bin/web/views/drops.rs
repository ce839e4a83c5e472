//! The whole window takes files, folders and dragged links.

use gloo::events::{EventListener, EventListenerOptions};
use gloo::utils::body;
use headroom::calculator::Intent;
use leptos::prelude::window;
use leptos::task::spawn_local;
use wasm_bindgen::JsCast;
use web_sys::{DataTransfer, DragEvent, Event};

use crate::io::dropped;
use crate::state::Page;

fn show_target(is_shown: bool) {
    let classes = body().class_list();
    classes.toggle_with_force("dragging", is_shown).ok();
}

/// Takes the event over if it drags something that can be read, and leaves dragged text to the browser.
fn claim(event: &Event) -> Option<DataTransfer> {
    let transfer = event.unchecked_ref::<DragEvent>().data_transfer()?;
    let has = |kind: &str| transfer.types().includes(&kind.into(), 0);
    if !has("Files") && !has("text/uri-list") {
        return None;
    }
    event.prevent_default();
    Some(transfer)
}

fn receive(page: Page, transfer: &DataTransfer) {
    let files = dropped::listed(transfer.files());
    if let Some(entries) = dropped::entries_with_a_folder(transfer) {
        spawn_local(
            async move { page.read_local(dropped::search(entries).await, Intent::Collection) },
        );
    } else if files.is_empty() {
        page.read_named(transfer.get_data("text/uri-list").unwrap_or_default());
    } else {
        page.read_local(files, Intent::Files);
    }
}

pub fn accept(page: Page) {
    let options = EventListenerOptions::enable_prevent_default();
    let on_drag = |event: &Event| show_target(claim(event).is_some());
    EventListener::new_with_options(&window(), "dragover", options, on_drag).forget();
    EventListener::new(&window(), "dragleave", |_| show_target(false)).forget();
    let on_drop = move |event: &Event| {
        show_target(false);
        if let Some(transfer) = claim(event) {
            receive(page, &transfer);
        }
    };
    EventListener::new_with_options(&window(), "drop", options, on_drop).forget();
}
