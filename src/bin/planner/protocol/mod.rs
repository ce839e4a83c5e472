//! What the page and its worker have in common. The page includes this module.

pub mod messages;

/// Turns a panic into an error that reaches the window with its message, where `boot.js` shows it.
pub fn throw_on_panic() {
    std::panic::set_hook(Box::new(|panic| {
        wasm_bindgen::throw_str(&panic.to_string())
    }));
}
