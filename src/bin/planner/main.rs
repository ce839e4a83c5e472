//! The page's worker. It reads files and plans, so that no question freezes the page.

mod protocol;
mod service;

use gloo::worker::{Bincode, Codec, Registrable};
use serde::{Deserialize, Serialize};
use wasm_bindgen::JsValue;

/// The worker's end of the [encoding](protocol::messages).
struct WorkerCodec;

impl Codec for WorkerCodec {
    fn encode<I: Serialize>(reply: I) -> JsValue {
        Bincode::encode(reply)
    }

    fn decode<O: for<'de> Deserialize<'de>>(request: JsValue) -> O {
        serde_wasm_bindgen::from_value(request).expect("the page and its worker are of one release")
    }
}

fn main() {
    protocol::throw_on_panic();
    service::Planner::registrar()
        .encoding::<WorkerCodec>()
        .register();
}
