//! What the browser remembers: the user's settings for the next visit, and their paste for as long as the tab lives.

use gloo::storage::{LocalStorage, SessionStorage, Storage};
use gloo::utils::window;
use headroom::link::{self, Stored};

/// Its value is the text of a link's settings, not JSON.
const SETTINGS: &str = "headroom.1";
const PASTE: &str = "headroom.paste";

/// gloo throws where the user has turned storage off. The page then works, and remembers nothing.
fn is_allowed() -> bool {
    matches!(window().local_storage(), Ok(Some(_)))
}

pub fn stored() -> Stored {
    let text = is_allowed()
        .then(|| LocalStorage::raw().get_item(SETTINGS).ok()?)
        .flatten();
    link::read_stored(&text.unwrap_or_default())
}

/// Changes only a part, as another tab may have changed the rest.
pub fn store(change: impl FnOnce(&mut Stored)) {
    if is_allowed() {
        let mut stored = stored();
        change(&mut stored);
        LocalStorage::raw()
            .set_item(SETTINGS, &link::write_stored(&stored))
            .ok();
    }
}

pub fn paste() -> String {
    is_allowed()
        .then(|| SessionStorage::get(PASTE).ok())
        .flatten()
        .unwrap_or_default()
}

pub fn store_paste(text: &str) {
    if is_allowed() {
        SessionStorage::set(PASTE, text).ok();
    }
}
