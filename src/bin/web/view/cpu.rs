//! Choosing the CPU, and the picture of its cores.

use headroom::hardware::{CPU_PRESETS, Core, CpuLayout};
use headroom::link::{Cpu, Key};
use headroom::plan::Topic;

use super::fields::{select_field, text_field};
use super::parts::hint;
use crate::dom::{Node, el};
use crate::page::Page;

const MAX_DRAWN_CORES: usize = 512;

pub fn picker(page: Page) -> Node {
    let pasted = (!page.get(Key::PastedCores).is_empty())
        .then(|| (Cpu::PASTED.into(), "The pasted CPU".into()));
    let layouts = CpuLayout::ALL.map(|layout| {
        (
            layout.key().into(),
            format!("By layout: {}", layout.label()),
        )
    });
    let presets = CPU_PRESETS
        .iter()
        .map(|preset| (preset.id.into(), preset.name.into()));
    let options = [(String::new(), "Choose your CPU…".into())]
        .into_iter()
        .chain(pasted)
        .chain(layouts)
        .chain(presets);
    let cores = CpuLayout::from_key(&page.get(Key::Cpu))
        .map(|_| text_field(page, Key::Cores, "Performance cores", Topic::Threads, "8"));
    el("div.fields")
        .child(select_field(
            page,
            Key::Cpu,
            "Your CPU",
            Topic::Threads,
            options.collect(),
        ))
        .maybe(cores)
}

pub fn picture(cpu: &Cpu) -> Node {
    let Some(list) = cpu.pinning.cpu_list().filter(|_| !cpu.is_assumed) else {
        return Node::default();
    };
    let core = |core: &Core| {
        let cpus = core.cpus.iter().map(|id| {
            el(if core.chosen_cpu() == Some(*id) {
                "b"
            } else {
                "span"
            })
            .text(&id.to_string())
        });
        el(if core.fast {
            "span.core"
        } else {
            "span.core.slow"
        })
        .children(cpus)
    };
    let cores = el("div.cores")
        .attr("role", "img")
        .attr("aria-label", &format!("Cores, with CPUs {list} chosen"));
    el("div")
        .child(cores.children(cpu.cores.iter().take(MAX_DRAWN_CORES).map(core)))
        .child(hint("Each box is a core, and a dashed one an efficiency core. The filled CPUs get a thread."))
}
