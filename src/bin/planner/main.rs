//! The page's worker. It reads files and plans, so that no question freezes the page.

mod browser;
mod protocol;
mod service;

use gloo::worker::Registrable;

fn main() {
    protocol::throw_on_panic();
    service::Planner::registrar()
        .encoding::<protocol::JsCodec>()
        .register();
}
