//! The browser's own services: address, storage, clipboard, downloads and timers.

use js_sys::{Array, Promise, Reflect};
use leptos::prelude::{document, window};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, Event, HtmlAnchorElement, Url};

const STORAGE_KEY: &str = "headroom.1";

pub fn fragment() -> String {
    window().location().hash().unwrap_or_default()
}

pub fn address() -> String {
    window().location().href().unwrap_or_default()
}

pub fn set_fragment(fragment: &str) {
    window()
        .history()
        .and_then(|history| {
            history.replace_state_with_url(&JsValue::NULL, "", Some(&format!("#{fragment}")))
        })
        .ok();
}

/// Storage may be turned off, and then nothing is remembered.
pub fn saved() -> String {
    window()
        .local_storage()
        .ok()
        .flatten()
        .and_then(|storage| storage.get_item(STORAGE_KEY).ok()?)
        .unwrap_or_default()
}

pub fn save(text: &str) {
    window()
        .local_storage()
        .ok()
        .flatten()
        .map(|storage| storage.set_item(STORAGE_KEY, text));
}

/// A page on plain HTTP has no clipboard.
pub async fn copy(text: &str) -> bool {
    let clipboard = window().navigator().clipboard();
    !clipboard.is_undefined() && JsFuture::from(clipboard.write_text(text)).await.is_ok()
}

pub fn download(name: &str, text: &str) -> Result<(), JsValue> {
    let url =
        Url::create_object_url_with_blob(&Blob::new_with_str_sequence(&Array::of1(&text.into()))?)?;
    let anchor: HtmlAnchorElement = document().create_element("a")?.unchecked_into();
    anchor.set_href(&url);
    anchor.set_download(name);
    anchor.click();
    Url::revoke_object_url(&url)
}

/// Lets the browser draw and take input, even for 0 ms.
pub async fn sleep(milliseconds: i32) {
    let timer = Promise::new(&mut |resolve, _| {
        window()
            .set_timeout_with_callback_and_timeout_and_arguments_0(&resolve, milliseconds)
            .ok();
    });
    JsFuture::from(timer).await.ok();
}

pub fn reveal(id: &str) {
    if let Some(element) = document().get_element_by_id(id) {
        element.scroll_into_view();
    }
}

pub fn focus(id: &str) {
    document()
        .get_element_by_id(id)
        .map(|element| element.unchecked_into::<web_sys::HtmlElement>().focus());
}

pub fn now() -> f64 {
    js_sys::Date::now()
}

/// One copy of the executor's code serves every task.
pub fn spawn(task: std::pin::Pin<Box<dyn Future<Output = ()>>>) {
    wasm_bindgen_futures::spawn_local(task);
}

/// Listens for as long as the page lives.
pub fn on_window(event: &str, handler: Box<dyn Fn(Event)>) {
    window()
        .add_event_listener_with_callback(
            event,
            Closure::wrap(handler).into_js_value().unchecked_ref(),
        )
        .ok();
}

pub fn property(object: &JsValue, name: &str) -> JsValue {
    Reflect::get(object, &name.into()).unwrap_or_default()
}

/// The value of the input, select or text area that an event came from.
pub fn value_of(event: &Event) -> String {
    property(&event.target().into(), "value")
        .as_string()
        .unwrap_or_default()
}
