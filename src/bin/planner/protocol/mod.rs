//! What the page and its worker have in common. The page includes this module.

pub mod messages;

use gloo::worker::Codec;
use serde::{Deserialize, Serialize};
use wasm_bindgen::JsValue;

/// Messages cross as JavaScript values, because a `File` cannot be turned into bytes.
pub struct JsCodec;

impl Codec for JsCodec {
    fn encode<I: Serialize>(message: I) -> JsValue {
        // A link can give a size that no JavaScript number holds.
        let serializer =
            serde_wasm_bindgen::Serializer::new().serialize_large_number_types_as_bigints(true);
        message
            .serialize(&serializer)
            .expect("every message is serializable")
    }

    fn decode<O: for<'de> Deserialize<'de>>(message: JsValue) -> O {
        serde_wasm_bindgen::from_value(message).expect("the page and its worker are of one release")
    }
}

/// Turns a panic into an error that reaches the window with its message, where `boot.js` shows it.
pub fn throw_on_panic() {
    std::panic::set_hook(Box::new(|panic| {
        wasm_bindgen::throw_str(&panic.to_string())
    }));
}
