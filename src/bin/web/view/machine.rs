//! The user's machine: pasted, or set field by field.

use headroom::Bytes;
use headroom::hardware::{PASTE_COMMAND, PasteError, RAM_KINDS, Report, System, read_paste};
use headroom::link::{Cpu, Key, found_row};
use headroom::plan::Topic;

use super::fields::{labelled, select_field, text_box, text_field};
use super::parts::{button, code, hint};
use super::{cards, cpu};
use crate::browser::value_of;
use crate::dom::{Node, el};
use crate::page::Page;

fn set_ram(page: Page, ram: Bytes) {
    page.set(
        Key::Ram,
        &format!(
            "{}.{}",
            ram.whole_mib() / 1024,
            ram.whole_mib() % 1024 * 10 / 1024
        ),
    );
}

fn take(page: Page, text: String) {
    let report = read_paste(&text);
    if let Ok(report) = &report {
        report
            .system
            .inspect(|system| page.set(Key::System, system.key()));
        report.ram_total.inspect(|total| set_ram(page, *total));
        if let Some(cores) = Cpu::write_pasted(report) {
            page.set(Key::PastedCores, &cores);
            page.set(Key::Cpu, Cpu::PASTED);
        }
        if !report.gpus.is_empty() {
            cards::put_pasted_row_first(
                page,
                found_row(&report.gpus, report.system.unwrap_or_default()),
            );
        }
    }
    let mut scratch = page.scratch.write();
    (scratch.hardware, scratch.report) = (text, Some(report));
}

fn findings(page: Page, report: &Report) -> Node {
    let gpus = report
        .gpus
        .iter()
        .map(|gpu| format!("GPU: {}, {} MiB", gpu.name, gpu.total_mib));
    let cpu = report.pinning.as_ref().map(|pinning| {
        let list = pinning
            .cpu_list()
            .map_or("no list for taskset".into(), |list| {
                format!("taskset -c {list}")
            });
        format!(
            "{}: {} threads, {list}",
            report.cpu_name.as_deref().unwrap_or("CPU"),
            pinning.threads
        )
    });
    let extensions = (!report.extensions.is_empty())
        .then(|| format!("Extensions: {}", report.extensions.join(", ")));
    let lines = gpus
        .chain(cpu)
        .chain(extensions)
        .chain(report.ram_total.map(|total| format!("RAM: {total}")));
    let available = report.ram_available.map(|free| {
        button(
            &format!("Plan with only the {free} that was available"),
            move || set_ram(page, free),
        )
    });
    el("div")
        .child(el("ul.found").children(lines.map(|line| el("li").text(&line))))
        .children(report.notes.iter().map(|note| el("p.warning").text(note)))
        .maybe(available)
}

fn paste(page: Page) -> Node {
    let area = text_box(
        "textarea",
        &page.scratch.read().hardware,
        "Output of lscpu, nvidia-smi, free, llama-server --list-devices, …",
    );
    let area = area
        .attr("rows", "4")
        .on("input", move |event| take(page, value_of(&event)));
    let outcome = match &page.scratch.read().report {
        Some(Ok(report)) => findings(page, report),
        None | Some(Err(PasteError::Empty)) => Node::default(),
        Some(Err(error)) => el("p.error").text(&format!("Not taken: {error}")),
    };
    el("div")
        .child(code(page, "Run this line", PASTE_COMMAND))
        .child(labelled(
            "hardware",
            "Paste your machine",
            Topic::Hardware,
            area,
        ))
        .child(
            el("div")
                .attr("id", "found")
                .attr("role", "status")
                .child(outcome),
        )
}

pub fn fold(page: Page) -> Node {
    let systems = System::ALL
        .map(|system| (system.key().into(), system.label().into()))
        .into();
    let speeds = RAM_KINDS.iter().flat_map(|kind| {
        kind.speeds_mts.iter().map(|mts| {
            (
                format!("{}-{mts}", kind.name),
                format!("{}-{mts}", kind.name),
            )
        })
    });
    let speeds = std::iter::once((String::new(), "Typical desktop".into()))
        .chain(speeds)
        .collect();
    let fields = el("div.fields")
        .child(select_field(
            page,
            Key::System,
            "System",
            Topic::Hardware,
            systems,
        ))
        .child(text_field(
            page,
            Key::Reserve,
            "VRAM reserve, in MiB",
            Topic::Hardware,
            "by card and system",
        ))
        .child(select_field(
            page,
            Key::RamSpeed,
            "Kind of RAM",
            Topic::Speed,
            speeds,
        ))
        .child(text_field(
            page,
            Key::RamChannels,
            "RAM channels",
            Topic::Speed,
            "2",
        ))
        .child(text_field(
            page,
            Key::RamBandwidth,
            "Measured RAM speed, in GB/s",
            Topic::Speed,
            "STREAM triad",
        ));
    super::parts::fold("Your machine")
        .child(paste(page))
        .child(cpu::picture(&page.choices.read().cpu))
        .child(fields)
        .child(hint("This browser remembers your machine."))
}
