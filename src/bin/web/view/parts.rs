//! Small pieces that several sections use.

use headroom::plan::Topic;
use headroom::units::with_decimals;
use headroom::{Bytes, Verdict};

use crate::browser;
use crate::dom::{Node, el, text};
use crate::page::Page;

const COPIED_MS: i32 = 2000;

pub fn section(id: &str, title: &str) -> Node {
    el("section.card")
        .attr("id", id)
        .attr("aria-label", title)
        .child(el("h2").text(title))
}

pub fn fold(title: &str) -> Node {
    el("details.fold").child(el("summary").text(title))
}

pub fn hint(content: &str) -> Node {
    el("p.hint").text(content)
}

pub fn guide_link(topic: Topic, label: &str) -> Node {
    el("a")
        .attr("href", &format!("guide/{}", topic.place()))
        .attr("target", "_blank")
        .text(label)
}

/// A link to the guide, as a question mark.
pub fn help(topic: Topic, about: &str) -> Node {
    guide_link(topic, "?")
        .attr("class", "help")
        .attr("aria-label", &format!("Guide: {about}"))
}

pub fn button(label: &str, action: impl Fn() + 'static) -> Node {
    el("button")
        .attr("type", "button")
        .text(label)
        .on("click", move |_| action())
}

/// A verdict has a sign and a word as well as a colour.
pub fn verdict(verdict: Verdict) -> Node {
    let sign = match verdict {
        Verdict::Fits => "✓",
        Verdict::Tight | Verdict::FromDisk => "!",
        Verdict::Unknown => "?",
        _ => "✕",
    };
    let sign = el("span").attr("aria-hidden", "true").text(sign).text(" ");
    el("span")
        .attr("class", &format!("verdict {}", verdict.key()))
        .child(sign)
        .text(verdict.label())
}

/// `content` is asked for when the button is pressed.
pub fn copy_button(page: Page, label: &str, what: &str, content: Box<dyn Fn() -> String>) -> Node {
    let shown = match &page.scratch.read().copied {
        Some((pressed, true)) if pressed == what => "Copied",
        Some((pressed, false)) if pressed == what => "Select it and copy",
        _ => label,
    };
    let name = what.to_string();
    let copy = move || {
        let (name, content) = (name.clone(), content());
        browser::spawn(Box::pin(async move {
            let outcome = Some((name, browser::copy(&content).await));
            page.scratch.write().copied = outcome.clone();
            browser::sleep(COPIED_MS).await;
            page.scratch
                .write()
                .copied
                .take_if(|copied| Some(&*copied) == outcome.as_ref());
        }));
    };
    button(shown, copy)
        .child(el("span.unseen").text(&format!(" {what}")))
        .attr("aria-live", "polite")
}

/// A command or a file, with its label and a copy button.
pub fn code(page: Page, label: &str, content: &str) -> Node {
    // A line breaks between words, not at a flag's hyphens.
    let words = content.split_inclusive([' ', '\n']).flat_map(|piece| {
        let word = piece.trim_end();
        [el("span").text(word), text(&piece[word.len()..])]
    });
    let copied = content.to_string();
    let head = el("div.code-head")
        .child(el("h3").text(label))
        .child(copy_button(
            page,
            "Copy",
            label,
            Box::new(move || copied.clone()),
        ));
    el("div.code")
        .child(head)
        .child(el("pre").child(el("code").children(words)))
}

/// A table that scrolls sideways where it must, also by keyboard.
pub fn scrolling_table(label: &str, head: Node, body: Node) -> Node {
    let table = el("table").child(el("thead").child(head)).child(body);
    el("div.scroll")
        .attr("role", "group")
        .attr("aria-label", label)
        .attr("tabindex", "0")
        .child(table)
}

pub fn head_row(titles: &[&str]) -> Node {
    el("tr").children(
        titles
            .iter()
            .map(|title| el("th").attr("scope", "col").text(title)),
    )
}

impl Node {
    /// SVG coordinates, by the names of their attributes.
    pub fn at(self, numbers: &[(&'static str, f64)]) -> Self {
        numbers.iter().fold(self, |node, (name, value)| {
            node.attr(name, &with_decimals(*value, 1))
        })
    }
}

/// Parts side by side, with a mark at the capacity where they go past it.
pub fn bar(parts: &[(&str, Bytes)], capacity: Bytes) -> Node {
    let used: Bytes = parts.iter().map(|(_, size)| *size).sum();
    let scale = 1000.0 / used.max(capacity).0.max(1) as f64;
    let mut x = 0.0;
    let rectangles = parts.iter().map(|(class, size)| {
        let width = size.0 as f64 * scale;
        x += width;
        el("rect")
            .attr("class", class)
            .at(&[("x", x - width), ("width", width), ("height", 10.0)])
    });
    let limit = capacity.0 as f64 * scale;
    let svg = el("svg.bar")
        .attr("viewBox", "0 0 1000 10")
        .attr("preserveAspectRatio", "none")
        .attr("aria-hidden", "true");
    svg.children(rectangles).maybe(
        (used > capacity)
            .then(|| el("rect.limit").at(&[("x", limit - 6.0), ("width", 12.0), ("height", 10.0)])),
    )
}

pub fn legend(entries: &[(&str, &str)]) -> Node {
    let entry = |(class, label): &(&str, &str)| {
        el("li")
            .child(el("span").attr("class", &format!("swatch {class}")))
            .text(label)
    };
    el("ul.legend").children(entries.iter().map(entry))
}
