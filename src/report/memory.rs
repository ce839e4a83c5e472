//! Where each MiB goes.

use serde::{Deserialize, Serialize};

use crate::memory::{Device, GpuUse};
use crate::plan::{BlockPlace, Plan};
use crate::units::Bytes;

/// A segment of a card's bar.
#[derive(
    Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::IntoStaticStr, strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
pub enum MemoryPart {
    Weights,
    Cache,
    Compute,
    Extra,
    Reserve,
}

impl MemoryPart {
    pub fn label(self) -> &'static str {
        match self {
            Self::Weights => "Weights",
            Self::Cache => "KV cache",
            Self::Compute => "Compute",
            Self::Extra => "Projector or draft",
            Self::Reserve => "Scratch and reserve",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VramBar {
    pub parts: Vec<(MemoryPart, Bytes)>,
    pub needed: Bytes,
    pub capacity: Bytes,
}

impl VramBar {
    pub(super) fn of(gpu: &GpuUse) -> Self {
        Self {
            parts: vec![
                (MemoryPart::Weights, gpu.model),
                (MemoryPart::Cache, gpu.context),
                (MemoryPart::Compute, gpu.compute),
                (MemoryPart::Extra, gpu.extra),
                (MemoryPart::Reserve, gpu.margin + gpu.scratch + gpu.reserve),
            ],
            needed: gpu.needed(),
            capacity: gpu.capacity,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BreakdownLine {
    pub label: String,
    /// How sure the figure is; `None` for a sum.
    pub basis: Option<String>,
    /// One for each device.
    pub sizes: Vec<Bytes>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Breakdown {
    /// The GPUs, and last RAM.
    pub devices: Vec<String>,
    pub lines: Vec<BreakdownLine>,
}

impl Breakdown {
    pub fn of(plan: &Plan) -> Self {
        let (gpus, host) = (&plan.footprint.gpus, &plan.footprint.host);
        let mut lines = Vec::new();
        let mut add =
            |label: &str, basis: Option<&str>, on_gpu: fn(&GpuUse) -> Bytes, in_ram: Bytes| {
                let sizes: Vec<Bytes> = gpus.iter().map(on_gpu).chain([in_ram]).collect();
                if sizes.iter().any(|size| !size.is_zero()) {
                    lines.push(BreakdownLine {
                        label: label.into(),
                        basis: basis.map(Into::into),
                        sizes,
                    });
                }
            };
        let none = |_: &GpuUse| Bytes::ZERO;
        let (exact, estimated) = (Some("exact"), Some("estimated"));
        let cache_basis = if plan.is_verified() {
            exact
        } else {
            Some("unverified")
        };
        add("Weights", exact, |gpu| gpu.model, host.model);
        add(
            "Other locked pages of the file",
            exact,
            none,
            host.locked.saturating_sub(host.model),
        );
        add(
            "KV cache and state",
            cache_basis,
            |gpu| gpu.context,
            host.context,
        );
        add(
            "Compute buffer",
            if plan.is_verified() {
                estimated
            } else {
                cache_basis
            },
            |gpu| gpu.compute,
            host.compute,
        );
        add(
            "Projector, draft or MTP",
            estimated,
            |gpu| gpu.extra,
            host.extra,
        );
        add("Margin", Some("allowance"), |gpu| gpu.margin, host.margin);
        add(
            "Scratch while it works",
            estimated,
            |gpu| gpu.scratch,
            Bytes::ZERO,
        );
        add(
            "Driver, desktop and process",
            estimated,
            |gpu| gpu.reserve,
            host.reserve,
        );
        add("The GPU's part of the RAM", None, none, host.shared);
        add("Needed to run", None, GpuUse::needed, host.at_start());
        if host.needed() > host.at_start() {
            add("Prompt cache", Some("upper limit"), none, host.prompt_cache);
            add(
                "Context checkpoints",
                Some("upper limit"),
                none,
                host.checkpoints,
            );
            add(
                "After a long chat, at most",
                None,
                GpuUse::needed,
                host.needed(),
            );
        }
        add("Available", None, |gpu| gpu.capacity, host.capacity);
        Self {
            devices: gpus
                .iter()
                .map(|gpu| gpu.name.to_string())
                .chain(["RAM".into()])
                .collect(),
            lines,
        }
    }
}

/// One part of every block, from the first block to the last.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lane {
    pub label: String,
    /// For each block that has the part: its number, and the GPU that holds the part, or `None` for RAM.
    pub cells: Vec<(usize, Option<usize>)>,
    pub blocks: usize,
}

impl Lane {
    pub(super) fn all(plan: &Plan) -> Vec<Self> {
        let lane = |name: &str, part: fn(&BlockPlace) -> Option<Device>| {
            let blocks = plan.blocks.iter().enumerate();
            let cells: Vec<_> = blocks
                .filter_map(|(index, block)| Some((index, part(block)?.gpu())))
                .collect();
            let on_gpu = cells.iter().filter(|(_, gpu)| gpu.is_some()).count();
            Self {
                label: format!("{name}: {on_gpu} of {} on a GPU", cells.len()),
                cells,
                blocks: plan.blocks.len(),
            }
        };
        vec![
            lane("Attention", |block| Some(block.attention)),
            lane(
                if plan.has_experts {
                    "Experts"
                } else {
                    "Feed-forward"
                },
                |block| Some(block.feed_forward),
            ),
            lane("KV cache and state", |block| block.state),
        ]
    }
}
