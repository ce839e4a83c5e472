//! A strip of the layers, showing what is on which device.

use headroom::Plan;
use headroom::memory::Device;
use headroom::plan::BlockPlace;

use super::parts::legend;
use crate::dom::{Node, el};

/// Neighbouring cards differ, and RAM is hollow, so the strip needs no colour vision.
const GPU_CLASSES: [&str; 4] = ["weights", "compute", "extra", "cache"];

fn class_of(device: Device) -> &'static str {
    device
        .gpu()
        .map_or("in-ram", |gpu| GPU_CLASSES[gpu % GPU_CLASSES.len()])
}

fn lane(plan: &Plan, label: &str, part: fn(&BlockPlace) -> Option<Device>) -> Node {
    let cell = |(index, block): (usize, &BlockPlace)| {
        Some(el("rect").attr("class", class_of(part(block)?)).at(&[
            ("x", index as f64 * 10.0 + 1.0),
            ("y", 1.0),
            ("width", 8.0),
            ("height", 18.0),
        ]))
    };
    let on_gpu = plan
        .blocks
        .iter()
        .filter_map(part)
        .filter(|device| device.is_gpu())
        .count();
    let words = format!(
        "{label}: {on_gpu} of {} on a GPU",
        plan.blocks.iter().filter_map(part).count()
    );
    let svg = el("svg.lane")
        .attr("viewBox", &format!("0 0 {} 20", plan.blocks.len() * 10))
        .attr("preserveAspectRatio", "none");
    el("div").child(el("small").text(&words)).child(
        svg.attr("aria-hidden", "true")
            .children(plan.blocks.iter().enumerate().filter_map(cell)),
    )
}

pub fn picture(plan: &Plan) -> Node {
    let cards = plan.footprint.gpus.len();
    let names: Vec<String> = (0..cards)
        .map(|gpu| {
            if cards > 1 {
                format!("CUDA{gpu}")
            } else {
                "GPU".into()
            }
        })
        .collect();
    let entries = names
        .iter()
        .enumerate()
        .map(|(gpu, name)| (class_of(Device::Gpu(gpu as u8)), name.as_str()));
    el("div.strip")
        .child(lane(plan, "Attention", |block| Some(block.attention)))
        .child(lane(plan, "Experts or feed-forward", |block| {
            Some(block.feed_forward)
        }))
        .child(lane(plan, "Cache and state", |block| block.state))
        .child(legend(
            &entries.chain([("in-ram", "RAM")]).collect::<Vec<_>>(),
        ))
}
