//! The address, which is always a link to what is shown, and the history entry behind it.

use gloo::utils::{history, window};
use headroom::calculator::OpenFiles;
use headroom::scenario::{Selection, View};
use serde::{Deserialize, Serialize};

/// Tells entries apart, also after a reload. Its default is a new one.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Identity(f64);

impl Default for Identity {
    fn default() -> Self {
        Self(js_sys::Math::random())
    }
}

/// What a link must not carry, and a reload or Back must not lose. Only an entry that this page has shown has one.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    pub visit: Identity,
    pub files_identity: Identity,
    pub files: OpenFiles,
    pub selection: Selection,
    pub view: View,
    /// The checked text, with its keys and folders.
    pub command: String,
    pub replaced_texts: Vec<(String, String)>,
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

/// Without a fragment, the address stays. A browser may refuse this when it is asked too often, and the next change
/// then catches up.
pub fn write(fragment: Option<&str>, entry: &Entry, is_new_entry: bool) {
    let state = serde_wasm_bindgen::to_value(entry).unwrap_or_default();
    let url = fragment.map(|fragment| format!("#{fragment}"));
    if is_new_entry {
        history()
            .push_state_with_url(&state, "", url.as_deref())
            .ok();
    } else {
        history()
            .replace_state_with_url(&state, "", url.as_deref())
            .ok();
    }
}
