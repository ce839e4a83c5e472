//! The search for the fastest placement that fits.
//!
//! Each step looks for the least in a range that does not depend on the card, so more VRAM never gives a worse plan.

mod bisect;
mod split;

pub use bisect::least;

use super::BlockPlace;
use crate::hardware::Machine;
use crate::launch::{ALL_LAYERS, Devices, Launch, Override};
use crate::memory::{Footprint, GpuUse, Layout};
use crate::model::{Group, Model};
use crate::speed;

/// The kinds of placement, from the best down.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
pub enum Tier {
    AllOnGpu,
    /// Experts or feed-forward weights are in RAM; attention and the cache are not.
    WeightsInRam,
    AttentionInRam,
    /// The GPU is too small even to help with prompts.
    NoPromptOffload,
    CpuOnly,
}

impl Tier {
    pub(super) fn of(layout: &Layout, blocks: &[BlockPlace]) -> Self {
        if layout.main.placement.gpus.is_empty() {
            Self::CpuOnly
        } else if blocks
            .iter()
            .all(|block| block.attention.is_gpu() && block.feed_forward.is_gpu())
            && layout.launch.cache_on_gpu
        {
            Self::AllOnGpu
        } else if !layout.launch.op_offload {
            Self::NoPromptOffload
        } else if blocks.iter().all(|block| block.attention.is_gpu()) && layout.launch.cache_on_gpu
        {
            Self::WeightsInRam
        } else {
            Self::AttentionInRam
        }
    }
}

/// A point in the space that is searched.
#[derive(Clone, Copy)]
pub struct Choice {
    /// The blocks whose experts or feed-forward weights are in RAM.
    pub blocks_out: u32,
    /// The layers that are wholly in RAM.
    pub layers_out: u32,
    pub cache_on_gpu: bool,
    pub projector_on_gpu: bool,
    pub op_offload: bool,
}

pub type Found = (Launch, Footprint);

pub struct Search<'a> {
    pub model: &'a Model,
    pub machine: &'a Machine,
    pub base: &'a Launch,
    pub keeps_projector: bool,
}

impl Search<'_> {
    pub fn best(&self) -> Found {
        if self.machine.gpus.is_empty() {
            return self.cpu_only();
        }
        let all = self.all_on_gpu();
        let with_projector = Choice {
            projector_on_gpu: self.base.projector_on_gpu,
            ..all
        };
        let found = self
            .attempt(with_projector)
            .or_else(|| self.base.projector.as_ref().and_then(|_| self.attempt(all)))
            .or_else(|| self.fewest_blocks_out(all, 1, self.movable_blocks()))
            .or_else(|| self.attention_in_ram(all));
        if let Some(found) = found {
            return found;
        }
        let without_op_offload = self.attention_in_ram(Choice {
            op_offload: false,
            ..all
        });
        self.better(without_op_offload, Some(self.cpu_only()))
            .unwrap_or_else(|| self.cpu_only())
    }

    /// A projector is idle while text is generated, so it is the first to leave.
    pub fn all_on_gpu(&self) -> Choice {
        let projector_on_gpu =
            self.base.projector_on_gpu && (self.keeps_projector || self.base.projector.is_none());
        Choice {
            blocks_out: 0,
            layers_out: 0,
            cache_on_gpu: true,
            projector_on_gpu,
            op_offload: true,
        }
    }

    /// The most blocks whose weights can leave while their attention stays.
    pub fn movable_blocks(&self) -> u32 {
        let has_dense = || {
            self.model
                .weights
                .iter()
                .any(|weight| weight.role.group() == Group::FeedForward)
        };
        let uses_mtp =
            self.base.speculation.uses_mtp() || !self.base.engine.quirks().loads_mtp_on_request;
        let blocks = if uses_mtp {
            self.model.layers.len()
        } else {
            self.model.trunk_layers()
        };
        if self.model.has_experts() || (self.base.engine.quirks().has_n_cpu_ffn && has_dense()) {
            blocks as u32
        } else {
            0
        }
    }

    fn fewest_blocks_out(&self, choice: Choice, low: u32, high: u32) -> Option<Found> {
        self.fewest_out(low, high, &|blocks_out| Choice {
            blocks_out,
            ..choice
        })
        .map(|(_, found)| found)
    }

    /// The least count in `low..=high` whose choice fits.
    fn fewest_out(
        &self,
        low: u32,
        high: u32,
        choice: &dyn Fn(u32) -> Choice,
    ) -> Option<(u32, Found)> {
        let attempt = &mut |count| self.attempt(choice(count));
        if self.machine.gpus.len() > 1 || low >= high {
            return least(low, high, attempt);
        }
        // Compute buffers hardly change with the count, so known ones tell where a replay is worth its time.
        let promises = |count, known: &GpuUse| {
            let floor = Layout::new(self.model, &self.launch(choice(count)), self.machine)
                .vram_floor()
                .gpus
                .remove(0);
            let extra = floor.extra.max(known.extra);
            GpuUse {
                compute: known.compute,
                extra,
                margin: known.margin,
                scratch: known.scratch,
                ..floor
            }
            .shortfall()
            .is_zero()
        };
        if !promises(high, &GpuUse::default()) {
            return None;
        }
        let sketch = Layout::new(self.model, &self.launch(choice(high - 1)), self.machine)
            .sketch()
            .gpus
            .remove(0);
        let guess = least(low, high, |count| promises(count, &sketch).then_some(()))
            .map_or(high, |it| it.0);
        let (mut count, mut found) =
            (guess..=high).find_map(|count| Some((count, attempt(count)?)))?;
        // The compute buffer holds a copy of the largest weight in RAM, so it differs at both ends of the range: at
        // the top that is the output, and at 0 there is none.
        while count <= guess
            && count > low
            && (count == high || count == 1 || promises(count - 1, &found.1.gpus[0]))
        {
            let Some(better) = attempt(count - 1) else {
                break;
            };
            (count, found) = (count - 1, better);
        }
        Some((count, found))
    }

    /// The cache in RAM, or fewer layers.
    fn attention_in_ram(&self, choice: Choice) -> Option<Found> {
        let fewest_layers_out = |cache_on_gpu| {
            let choice = Choice {
                cache_on_gpu,
                blocks_out: self.movable_blocks(),
                ..choice
            };
            let slots = self.model.layers.len() as u32 + 1;
            let (layers_out, found) = self.fewest_out(0, slots, &|layers_out| Choice {
                layers_out,
                ..choice
            })?;
            let fewer = choice.blocks_out.checked_sub(1);
            fewer
                .and_then(|high| {
                    self.fewest_blocks_out(
                        Choice {
                            layers_out,
                            ..choice
                        },
                        layers_out,
                        high,
                    )
                })
                .or(Some(found))
        };
        // A fork without CPU kernels would silently keep a turbo cache in RAM as q8_0.
        let changes_type = self
            .base
            .engine
            .quirks()
            .turbo
            .is_some_and(|fork| !fork.has_cpu_kernels);
        let allows_cache_in_ram = !(changes_type && self.base.cache.has_turbo());
        self.better(
            fewest_layers_out(true),
            allows_cache_in_ram
                .then(|| fewest_layers_out(false))
                .flatten(),
        )
    }

    /// Whichever fits RAM and is faster with a full context; of equals, the first.
    fn better(&self, first: Option<Found>, second: Option<Found>) -> Option<Found> {
        let rank = |(launch, footprint): &Found| {
            let layout = Layout::new(self.model, launch, self.machine);
            (
                footprint.host.at_start() <= footprint.host.capacity,
                speed::estimate(&layout, launch.context).decode,
            )
        };
        match (first, second) {
            (Some(first), Some(second)) => Some(if rank(&second) > rank(&first) {
                second
            } else {
                first
            }),
            (first, second) => first.or(second),
        }
    }

    fn cpu_only(&self) -> Found {
        let mut launch = Launch {
            gpu_layers: Some(0),
            ..self.base.clone()
        };
        if !self.machine.gpus.is_empty() {
            launch.devices = Devices::Listed(Vec::new());
            launch.projector_on_gpu = launch.projector.is_none();
            if launch.speculation.draft_model.is_some() {
                launch.speculation.draft_gpu_layers = 0;
                launch.speculation.draft_devices = Some(Devices::Listed(Vec::new()));
            }
        }
        let footprint = Layout::new(self.model, &launch, self.machine).footprint();
        (launch, footprint)
    }

    pub fn launch(&self, choice: Choice) -> Launch {
        let slots = self.model.layers.len() as u32 + 1;
        let rule = if self.model.has_experts() {
            Override::Experts
        } else {
            Override::FeedForward
        };
        Launch {
            gpu_layers: Some(if choice.layers_out == 0 {
                ALL_LAYERS
            } else {
                slots - choice.layers_out
            }),
            overrides: Vec::from_iter(
                (choice.blocks_out > choice.layers_out).then(|| rule(choice.blocks_out)),
            ),
            cache_on_gpu: choice.cache_on_gpu,
            projector_on_gpu: choice.projector_on_gpu,
            op_offload: choice.op_offload,
            ..self.base.clone()
        }
    }

    /// The launch for a choice, if it fits every card.
    pub fn attempt(&self, choice: Choice) -> Option<Found> {
        let launch = self.launch(choice);
        if self.machine.gpus.len() == 1 {
            return self.measure(launch);
        }
        // A model that the fastest card can hold alone gains nothing from the others.
        let speed_and_size = |gpu: &usize| {
            let gpu = &self.machine.gpus[*gpu];
            (gpu.card.map(|card| card.bandwidth_gb_s), gpu.total)
        };
        let main_gpu = (0..self.machine.gpus.len())
            .rev()
            .max_by_key(speed_and_size)?;
        if self.model.is_unsafe_to_spread(launch.engine) {
            return self.measure(Launch {
                single_gpu: true,
                main_gpu,
                ..launch
            });
        }
        let is_whole = choice.blocks_out == 0 && choice.layers_out == 0 && choice.cache_on_gpu;
        let alone = is_whole.then(|| {
            self.measure(Launch {
                single_gpu: true,
                main_gpu,
                ..launch.clone()
            })
        });
        alone
            .flatten()
            .or_else(|| split::across_cards(self.model, self.machine, launch))
    }

    fn measure(&self, launch: Launch) -> Option<Found> {
        let layout = Layout::new(self.model, &launch, self.machine);
        let footprint = Some(layout.floor())
            .filter(Footprint::fits_vram)
            .map(|floor| layout.complete(floor))?;
        footprint.starts().then_some((launch, footprint))
    }
}
