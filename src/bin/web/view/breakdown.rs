//! Where each MiB goes, and why each flag is there.

use headroom::memory::GpuUse;
use headroom::plan::reason_for;
use headroom::units::grouped;
use headroom::{Bytes, Plan};

use super::parts::{fold, head_row, help, hint, scrolling_table};
use super::strip;
use crate::dom::{Node, el};
use crate::page::Page;

/// A label, how sure the figure is, and its size on a GPU and in RAM.
type Line = (&'static str, &'static str, fn(&GpuUse) -> Bytes, Bytes);

pub fn table(plan: &Plan, label: &str) -> Node {
    let (gpus, host) = (&plan.footprint.gpus, &plan.footprint.host);
    let none: fn(&GpuUse) -> Bytes = |_| Bytes::ZERO;
    let cache_basis = if plan.is_verified() {
        "exact"
    } else {
        "unverified"
    };
    let lines: [Line; 11] = [
        ("Weights", "exact", |gpu| gpu.model, host.model),
        (
            "Cache and state",
            cache_basis,
            |gpu| gpu.context,
            host.context,
        ),
        (
            "Compute buffer",
            "estimated",
            |gpu| gpu.compute,
            host.compute,
        ),
        (
            "Projector, draft or MTP",
            "estimated",
            |gpu| gpu.extra,
            host.extra,
        ),
        ("Margin", "allowance", |gpu| gpu.margin, host.margin),
        (
            "Hidden f16 copy of the cache",
            "unverified",
            |gpu| gpu.scratch,
            Bytes::ZERO,
        ),
        (
            "CUDA, desktop and process",
            "estimated",
            |gpu| gpu.reserve,
            host.reserve,
        ),
        ("Prompt cache", "upper limit", none, host.prompt_cache),
        ("Context checkpoints", "upper limit", none, host.checkpoints),
        ("Needed", "", GpuUse::needed, host.needed()),
        ("Available", "", |gpu| gpu.capacity, host.capacity),
    ];
    let row = |(label, basis, on_gpu, in_ram): Line| {
        let sizes: Vec<Bytes> = gpus.iter().map(on_gpu).chain([in_ram]).collect();
        let cell = |size: &Bytes| {
            el("td").text(&if size.is_zero() {
                "–".into()
            } else {
                grouped(size.whole_mib())
            })
        };
        let head = el("th")
            .attr("scope", "row")
            .text(label)
            .child(el("small").text(basis));
        sizes.iter().any(|size| !size.is_zero()).then(|| {
            el(if basis.is_empty() { "tr.sum" } else { "tr" })
                .child(head)
                .children(sizes.iter().map(cell))
        })
    };
    let names: Vec<String> = (0..gpus.len())
        .map(|index| {
            if gpus.len() > 1 {
                format!("CUDA{index}")
            } else {
                "VRAM".into()
            }
        })
        .collect();
    let titles: Vec<&str> = ["MiB"]
        .into_iter()
        .chain(names.iter().map(String::as_str))
        .chain(["RAM"])
        .collect();
    scrolling_table(
        label,
        head_row(&titles),
        el("tbody").children(lines.into_iter().filter_map(row)),
    )
    .attr("class", "scroll figures")
}

fn reasons(plan: &Plan) -> Node {
    let flags = plan.launch.flags();
    let lines = flags.iter().filter_map(|flag| {
        let (reason, topic) = reason_for(flag)?;
        let words = el("code").text(&flag.words().cloned().collect::<Vec<_>>().join(" "));
        Some(
            el("div")
                .child(el("dt").child(words))
                .child(el("dd").text(reason).child(help(topic, &flag.spelling))),
        )
    });
    el("dl.reasons").children(lines)
}

pub fn section(page: Page) -> Node {
    let Some(plan) = page.plan() else {
        return Node::default();
    };
    let layers = el("div")
        .child(el("h3").text("The layers"))
        .child(hint("From the first layer to the last."))
        .child(strip::picture(&plan));
    super::parts::section("breakdown", "Where it goes")
        .child(
            el("div.halves")
                .child(table(&plan, "Memory of the plan"))
                .child(layers),
        )
        .child(
            fold("The reason for each flag")
                .attr("class", "small-fold")
                .child(reasons(&plan)),
        )
}
