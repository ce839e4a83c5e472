//! The address, which is always a link to what is shown, and the history entry behind it.

use gloo::utils::{history, window};
use serde::{Deserialize, Serialize};

/// What a link must not carry, and a reload or Back must not lose. Only an entry that this page wrote has one.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    /// Each file's path with its subfolders.
    pub paths: Vec<String>,
    /// The checked text, with its keys and folders.
    pub command: String,
    /// The machines came with someone's link.
    pub is_borrowed: bool,
}

pub fn fragment() -> String {
    window().location().hash().unwrap_or_default()
}

pub fn entry() -> Option<Entry> {
    serde_wasm_bindgen::from_value(history().state().ok()?).ok()
}

/// The whole address of something on this site.
pub fn absolute(relative: &str) -> String {
    let here = window().location().href().unwrap_or_default();
    web_sys::Url::new_with_base(relative, &here)
        .map(|url| url.href())
        .unwrap_or_default()
}

/// A browser may refuse this when it is asked too often. The next change then catches up.
pub fn write(fragment: &str, entry: &Entry, is_new_entry: bool) {
    let (state, url) = (
        serde_wasm_bindgen::to_value(entry).unwrap_or_default(),
        format!("#{fragment}"),
    );
    if is_new_entry {
        history().push_state_with_url(&state, "", Some(&url)).ok();
    } else {
        history()
            .replace_state_with_url(&state, "", Some(&url))
            .ok();
    }
}
