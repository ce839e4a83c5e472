//! The page. It edits a scenario, asks its worker about it, and shows the reports that come back.

mod components;
mod io;
#[path = "../planner/protocol/mod.rs"]
mod protocol;
mod state;
mod views;

use gloo::utils::document;
use wasm_bindgen::JsCast;

fn main() {
    protocol::throw_on_panic();
    let place = document()
        .get_element_by_id("app")
        .expect("index.html has a place for the page");
    place.set_text_content(None);
    leptos::mount::mount_to(place.unchecked_into(), views::App).forget();
}
