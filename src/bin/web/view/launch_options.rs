//! Options of the server that take no memory.

use headroom::export::DEFAULT_PROGRAM;
use headroom::link::Key;
use headroom::plan::Topic::{Clients, Thinking, Threads};

use super::fields::{checkbox, options, select_field, text_field};
use super::parts::hint;
use crate::dom::{Node, el};
use crate::page::Page;

pub fn fold(page: Page) -> Node {
    let server = [
        (Key::Program, "Path of llama-server", DEFAULT_PROGRAM),
        (Key::Alias, "Alias", "the file's name"),
        (Key::Host, "Host", "127.0.0.1"),
        (Key::Port, "Port", "8080"),
        (Key::KeyFile, "API key file", "a path, never a key"),
        (Key::Timeout, "Timeout, in seconds", "the engine's"),
    ];
    let sampling = [
        (Key::Temperature, "Temperature"),
        (Key::TopP, "Top-p"),
        (Key::TopK, "Top-k"),
        (Key::MinP, "Min-p"),
    ];
    let priorities = options(&[
        ("", "Normal"),
        ("1", "Medium"),
        ("2", "High"),
        ("3", "Real-time"),
    ]);
    let fields =
        el("div.fields")
            .children(server.iter().map(|(key, label, placeholder)| {
                text_field(page, *key, label, Clients, placeholder)
            }))
            .child(select_field(
                page,
                Key::Priority,
                "Priority",
                Threads,
                priorities,
            ))
            .child(text_field(
                page,
                Key::Poll,
                "Polling, 0 to 100",
                Threads,
                "50",
            ))
            .children(
                sampling
                    .iter()
                    .map(|(key, label)| text_field(page, *key, label, Clients, "the model's")),
            )
            .child(checkbox(page, Key::NoThinking, "Thinking off", Thinking))
            .child(checkbox(page, Key::Metrics, "Serve metrics", Clients));
    super::parts::fold("Launch options")
        .child(fields)
        .child(hint(
            "Paths stay in this browser, and are never part of a link.",
        ))
}
