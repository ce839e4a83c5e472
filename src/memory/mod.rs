//! The one estimator: what a launch of a model allocates on each device of a machine.

mod compute;
mod context;
mod footprint;
mod graph_limit;
mod host;
mod kv_cache;
mod placement;
mod pools;
mod projector;
mod recurrent_state;
mod refusals;
mod scratch;
mod split_limit;
mod turbo;

pub use context::{CELL_PADDING, Context, trained_context};
pub use footprint::{Abort, Footprint, GpuUse, HostUse};
pub use kv_cache::{LayerCache, bytes_per_token};
pub use placement::{Device, Placement};
pub use refusals::{cache_refusal, refusal};

use crate::hardware::Machine;
use crate::launch::Launch;
use crate::model::{Model, Slot};
use crate::units::Bytes;

/// Enough to hold every kind of block in most models.
const SKETCHED_BLOCKS: usize = 7;

/// A launch laid out on a machine. Weights and caches are sized at once; the compute buffers take a replay.
pub struct Layout<'a> {
    pub launch: &'a Launch,
    pub machine: &'a Machine,
    pub main: Context<'a>,
    /// The context of the MTP blocks, and that of a draft model.
    pub drafts: Vec<Context<'a>>,
}

impl<'a> Layout<'a> {
    pub fn new(model: &'a Model, launch: &'a Launch, machine: &'a Machine) -> Self {
        let main = Context::main(model, launch, machine);
        let drafts = main
            .mtp(launch)
            .into_iter()
            .chain(main.draft(launch, machine))
            .collect();
        Self {
            launch,
            machine,
            main,
            drafts,
        }
    }

    /// All but the compute buffers and their margin: a lower bound that costs little.
    pub fn floor(&self) -> Footprint {
        let mut footprint = self.vram_floor();
        host::add(self, &mut footprint);
        footprint
    }

    /// The same, with RAM left unfinished.
    pub fn vram_floor(&self) -> Footprint {
        let mut footprint = Footprint::empty(self.machine, &|gpu| self.uses_gpu(gpu));
        self.main
            .each_weight(&mut |device, size| *footprint.buffers(device).model += size);
        self.main
            .each_state(&mut |device, size| *footprint.buffers(device).context += size);
        for draft in &self.drafts {
            let mut add = |device, size| *footprint.buffers(device).extra += size;
            draft.each_state(&mut add);
            if !draft.is_mtp {
                draft.each_weight(&mut add);
            }
        }
        if let Some((device, size)) = self.main.hidden_state_buffer() {
            *footprint.buffers(device).extra += size;
        }
        projector::add(self, &mut footprint);
        for context in self.contexts() {
            scratch::add(context, self.machine, &mut footprint);
            pools::add(context, self.machine, &mut footprint);
        }
        footprint
    }

    fn uses_gpu(&self, gpu: usize) -> bool {
        self.contexts()
            .any(|context| context.placement.gpus.contains(&gpu))
            || projector::device(self).and_then(Device::gpu) == Some(gpu)
    }

    /// A guess at VRAM from the first blocks alone, to steer a search.
    pub fn sketch(&self) -> Footprint {
        self.with_buffers(self.vram_floor(), SKETCHED_BLOCKS)
    }

    fn with_buffers(&self, mut floor: Footprint, most_blocks: usize) -> Footprint {
        for (index, context) in self.contexts().enumerate() {
            let (buffers, abort) = compute::buffers(context, most_blocks);
            floor.abort = floor.abort.max(abort);
            for (device, buffer) in buffers {
                let buffers = floor.buffers(device);
                *(if index == 0 {
                    buffers.compute
                } else {
                    buffers.extra
                }) += buffer.size;
                *buffers.margin += if buffer.size > Bytes::ZERO {
                    buffer.margin
                } else {
                    Bytes::ZERO
                };
            }
        }
        floor
    }

    pub fn complete(&self, floor: Footprint) -> Footprint {
        let mut floor = self.with_buffers(floor, usize::MAX);
        floor.abort = floor.abort.max(split_limit::abort_in_other_graphs(self));
        // A chip whose GPU memory is the machine's RAM can spend each byte only once.
        for (gpu, used) in self.machine.gpus.iter().zip(&floor.gpus) {
            if gpu.card.is_some_and(|card| card.shares_ram) {
                floor.host.capacity = floor.host.capacity.min(used.headroom());
            }
        }
        floor
    }

    /// What each block, and last the output, brings to the GPU that gets it.
    pub fn slot_sizes(&self) -> Vec<Bytes> {
        let (model, placement) = (self.main.model, &self.main.placement);
        let mut sizes = vec![Bytes::ZERO; placement.slots.len()];
        for (weight, device) in model.weights.iter().zip(&placement.weights) {
            match weight.slot {
                Slot::Block(block) if device.is_some_and(Device::is_gpu) => {
                    sizes[block] += weight.size_on_gpu
                }
                _ => {}
            }
        }
        sizes[model.layers.len()] = placement
            .output
            .map_or(Bytes::ZERO, |(index, _)| model.weights[index].size_on_gpu);
        for context in self
            .contexts()
            .filter(|context| context.cache_on_gpu && std::ptr::eq(context.model, model))
        {
            for (block, cache) in context.layer_caches().iter().enumerate() {
                sizes[block] += cache.map_or(Bytes::ZERO, |cache| cache.size())
                    + context.recurrent_state(block);
            }
        }
        sizes
    }

    pub fn footprint(&self) -> Footprint {
        self.complete(self.floor())
    }

    pub fn contexts(&self) -> impl Iterator<Item = &Context<'a>> {
        std::iter::once(&self.main).chain(&self.drafts)
    }
}
