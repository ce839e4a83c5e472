//! Hands text to the user: on the clipboard, or as a file.

use gloo::file::{Blob, ObjectUrl};
use gloo::utils::{document, window};
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::JsFuture;
use web_sys::HtmlAnchorElement;

/// Says whether it worked: a page on plain HTTP has no clipboard.
pub async fn copy(text: &str) -> bool {
    let clipboard = window().navigator().clipboard();
    !clipboard.is_undefined() && JsFuture::from(clipboard.write_text(text)).await.is_ok()
}

pub fn download(name: &str, text: &str) {
    let url = ObjectUrl::from(Blob::new(text));
    let anchor: HtmlAnchorElement = document()
        .create_element("a")
        .expect("a is an element")
        .unchecked_into();
    anchor.set_href(&url);
    anchor.set_download(name);
    anchor.click();
}
