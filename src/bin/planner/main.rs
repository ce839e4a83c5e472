//! The page's worker. It reads files and plans, so that no question freezes the page.

mod service;

use gloo::worker::Registrable;

fn main() {
    service::throw_on_panic();
    service::Planner::registrar()
        .encoding::<service::StructuredClone>()
        .register();
}
