//! Local files: picked or dropped, with their folders, and read by slices.

use headroom::gguf::is_model_file_name;
use headroom::{Header, HeaderReader};
use js_sys::{Array, Function, Promise, Uint8Array};
use leptos::prelude::document;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{
    DragEvent, Event, File, FileSystemDirectoryEntry, FileSystemEntry, FileSystemFileEntry,
    HtmlInputElement,
};

use crate::browser;
use crate::loading::{self, Input};
use crate::page::Page;

/// A folder of folders is not searched without end.
const MAX_ENTRIES: usize = 100_000;

pub async fn read_header(file: &File) -> Result<Header, String> {
    let mut reader = HeaderReader::new(Some(file.size() as u64));
    while (reader.received() as f64) < file.size() {
        let start = reader.received() as f64;
        let unreadable = |_| "the browser cannot read it. If it is still downloading or has moved, add it again.";
        let slice = file
            .slice_with_f64_and_f64(start, start + reader.next_chunk_size() as f64)
            .map_err(unreadable)?;
        let bytes = Uint8Array::new(
            &JsFuture::from(slice.array_buffer())
                .await
                .map_err(unreadable)?,
        )
        .to_vec();
        match reader.feed(&bytes).map_err(|error| error.to_string())? {
            Some(header) => return Ok(header),
            None if bytes.is_empty() => break,
            None => {}
        }
    }
    Err(reader.cut_short().to_string())
}

/// A path below the folder that was chosen, which is what the "models folder" setting leads to.
fn below_top(path: &str) -> String {
    path.trim_start_matches('/')
        .split_once('/')
        .map_or(path, |(_, rest)| rest)
        .into()
}

/// From a folder only GGUF files count. A file that is given by itself is read whatever its name.
fn listed(files: Option<web_sys::FileList>) -> Vec<(String, Input)> {
    let files = files
        .iter()
        .flat_map(|list| (0..list.length()).filter_map(|index| list.get(index)));
    let input = |file: File| match browser::property(&file, "webkitRelativePath")
        .as_string()
        .filter(|path| !path.is_empty())
    {
        Some(path) => is_model_file_name(&path).then(|| (below_top(&path), Input::Local(file))),
        None => Some((file.name(), Input::Local(file))),
    };
    files.filter_map(input).collect()
}

pub fn take_picked(page: Page, event: &Event) {
    let Some(input) = event
        .target()
        .and_then(|target| target.dyn_into::<HtmlInputElement>().ok())
    else {
        return;
    };
    let inputs = listed(input.files());
    // So that the same file can be picked again.
    input.set_value("");
    loading::start(page, Box::new(|_| Box::pin(async { Ok(inputs) })));
}

/// The entry API answers through callbacks.
async fn answer(ask: &dyn Fn(&Function, &Function)) -> Option<JsValue> {
    JsFuture::from(Promise::new(&mut |resolve, reject| ask(&resolve, &reject)))
        .await
        .ok()
}

async fn search(mut entries: Vec<FileSystemEntry>) -> Vec<(String, Input)> {
    let is_one_folder = entries.len() == 1;
    let mut inputs = Vec::new();
    for _ in 0..MAX_ENTRIES {
        let Some(entry) = entries.pop() else { break };
        let path = entry.full_path();
        if entry.is_directory() {
            let reader = entry
                .unchecked_ref::<FileSystemDirectoryEntry>()
                .create_reader();
            let read = |done: &Function, failed: &Function| {
                drop(reader.read_entries_with_callback_and_callback(done, failed))
            };
            while let Some(batch) = answer(&read)
                .await
                .map(Array::unchecked_from_js)
                .filter(|batch: &Array| batch.length() > 0)
            {
                entries.extend(batch.iter().map(JsCast::unchecked_into));
            }
        } else if is_model_file_name(&path) {
            let open = |done: &Function, failed: &Function| {
                entry
                    .unchecked_ref::<FileSystemFileEntry>()
                    .file_with_callback_and_callback(done, failed)
            };
            let path = if is_one_folder {
                below_top(&path)
            } else {
                path.trim_start_matches('/').into()
            };
            inputs.extend(
                answer(&open)
                    .await
                    .map(|file| (path, Input::Local(file.unchecked_into()))),
            );
        }
    }
    inputs
}

fn show_target(is_shown: bool) {
    document()
        .body()
        .map(|body| body.class_list().toggle_with_force("dragging", is_shown));
}

/// The whole window takes files, folders and dragged links.
pub fn accept_drops(page: Page) {
    let transfer = |event: &Event| {
        let transfer = event.unchecked_ref::<DragEvent>().data_transfer()?;
        ["Files", "text/uri-list"]
            .iter()
            .any(|kind| transfer.types().includes(&(*kind).into(), 0))
            .then_some(transfer)
    };
    let hover = move |event: Event| {
        if transfer(&event).is_some() {
            event.prevent_default();
            show_target(true);
        }
    };
    browser::on_window("dragover", Box::new(hover));
    browser::on_window("dragleave", Box::new(|_| show_target(false)));
    let receive = move |event: Event| {
        let Some(transfer) = transfer(&event) else {
            return;
        };
        event.prevent_default();
        show_target(false);
        let items = transfer.items();
        let entries =
            (0..items.length()).filter_map(|index| items.get(index)?.webkit_get_as_entry().ok()?);
        let (entries, inputs): (Vec<_>, _) = (entries.collect(), listed(transfer.files()));
        if entries.iter().any(FileSystemEntry::is_directory) {
            loading::start(
                page,
                Box::new(|_| Box::pin(async { Ok(search(entries).await) })),
            );
        } else if inputs.is_empty() {
            loading::open_remote(page, transfer.get_data("text/uri-list").unwrap_or_default());
        } else {
            loading::start(page, Box::new(|_| Box::pin(async { Ok(inputs) })));
        }
    };
    browser::on_window("drop", Box::new(receive));
}
