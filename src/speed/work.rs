//! What each device reads and computes in one pass through the model.

use super::rates::Hardware;
use super::{Speed, Tuning};
use crate::memory::{Context, Device, LayerCache, Layout};
use crate::model::{Cache, Group, Role, Slot, Weight};
use crate::units::Tokens;

/// From this many tokens on, CUDA takes over the operations whose weights are in RAM.
const SMALLEST_OFFLOADED_BATCH: u64 = 32;

/// CUDA's one-token attention kernel, which uses no tensor cores, takes heads up to this size.
const LARGEST_VECTOR_HEAD: u64 = 256;

/// One device's part in a pass. A multiplication with its addition is two operations.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Load {
    pub bytes: f64,
    pub dense_operations: f64,
    pub expert_operations: f64,
    pub attention_operations: f64,
    pub quantized_attention_operations: f64,
}

/// One batch through the model: a single token for decode, a whole ubatch for prefill.
#[derive(Clone, Debug, Default)]
pub(super) struct Pass {
    pub tokens: u64,
    pub blocks: usize,
    pub host: Load,
    /// One for each of the machine's GPUs.
    pub gpus: Vec<Load>,
    /// Weights copied from RAM to the first GPU.
    pub staged_bytes: f64,
    /// Caches and recurrent states that cross PCIe.
    pub crossing_bytes: f64,
    pub handoffs: u32,
    /// The share of a block's experts that some token of the batch is routed to.
    experts_touched: f64,
    /// The GPU that computes with the weights in RAM.
    stage: Option<Device>,
}

/// A launch's work on its hardware: all that its speed depends on but the fitted constants.
#[derive(Clone, Debug)]
pub struct Workload {
    hardware: Hardware,
    decode: Pass,
    prefill: Pass,
}

impl Workload {
    pub fn new(layout: &Layout, depth: Tokens) -> Self {
        let context = &layout.main;
        let mut passes = [1, context.ubatch.max(1)].map(|tokens| Pass::new(layout, tokens));

        for (weight, device) in weights_in_use(context) {
            passes
                .iter_mut()
                .for_each(|pass| pass.add_weight(context, weight, device));
        }
        let caches = context.layer_caches();
        let lacks_kernel = context.flash_attention && context.lacks_kernel();
        for block in context.blocks() {
            let state = context.states()[block];
            let owner = match state.attention.map(|attention| attention.cache) {
                Some(Cache::SharedWith(owner)) => owner,
                _ => block,
            };
            for pass in &mut passes {
                if let Some(cache) = &caches[owner] {
                    pass.add_attention(
                        context,
                        cache,
                        context.placement.slots[owner],
                        depth,
                        lacks_kernel,
                    );
                }
                if state.recurrent.is_some() {
                    let bytes =
                        context.recurrent_state(block).0 as f64 / context.state_copies() as f64;
                    pass.add_recurrent_state(context, bytes, context.placement.slots[block]);
                }
            }
        }
        let [decode, prefill] = passes;
        Self {
            hardware: Hardware::of(layout),
            decode,
            prefill,
        }
    }

    pub fn speed(&self, tuning: &Tuning) -> Speed {
        let rate = |pass: &Pass| pass.tokens as f64 / self.hardware.seconds(pass, tuning);
        Speed {
            decode: rate(&self.decode),
            prefill: rate(&self.prefill),
        }
    }
}

/// A token looks up one row of each input table, and never enters an MTP block.
fn weights_in_use<'a>(context: &'a Context) -> impl Iterator<Item = (&'a Weight, Device)> {
    let (weights, placement, trunk) =
        (&context.model.weights, &context.placement, context.blocks());
    let placed = weights
        .iter()
        .zip(&placement.weights)
        .filter_map(|(weight, device)| Some((weight, (*device)?)));
    let used = placed.filter(move |(weight, _)| match weight.slot {
        Slot::Input => false,
        Slot::Block(block) => trunk.contains(&block),
        Slot::Output => true,
    });
    let output = placement
        .output
        .map(|(index, device)| (&weights[index], device));
    used.chain(output.filter(|(weight, _)| weight.role == Role::TokenEmbedding))
}

fn experts_routed_to(context: &Context) -> f64 {
    match context.model.experts {
        0 => 1.0,
        experts => context.model.experts_used as f64 / experts as f64,
    }
}

/// Whether `--no-kv-offload` keeps the state from a GPU. Blocks that are in RAM anyway are charged for it too, so
/// that moving one to the GPU never looks like a loss.
fn state_stays_in_ram(context: &Context) -> bool {
    !context.cache_on_gpu && !context.placement.gpus.is_empty()
}

impl Pass {
    fn new(layout: &Layout, tokens: u64) -> Self {
        let context = &layout.main;
        let is_offloaded = context.op_offload && tokens >= SMALLEST_OFFLOADED_BATCH;
        Self {
            tokens,
            blocks: context.blocks().len(),
            gpus: vec![Load::default(); layout.machine.gpus.len()],
            experts_touched: 1.0
                - (1.0 - experts_routed_to(context)).powi(tokens.try_into().unwrap_or(i32::MAX)),
            stage: context.placement.first_gpu().filter(|_| is_offloaded),
            ..Self::default()
        }
    }

    fn load(&mut self, device: Device) -> &mut Load {
        device
            .gpu()
            .map_or(&mut self.host, |gpu| &mut self.gpus[gpu])
    }

    /// The device that computes with what is stored on `home`.
    fn worker(&self, home: Device) -> Device {
        if home.is_gpu() {
            home
        } else {
            self.stage.unwrap_or(home)
        }
    }

    fn add_weight(&mut self, context: &Context, weight: &Weight, home: Device) {
        // Only the last token of a prompt needs logits.
        if !matches!(weight.slot, Slot::Block(_)) {
            self.load(home).bytes += weight.size.0 as f64;
            return;
        }
        let is_expert = weight.role.group() == Group::Experts;
        let bytes = weight.size.0 as f64 * if is_expert { self.experts_touched } else { 1.0 };
        // One token's arithmetic hides behind the read.
        let operations = 2.0 * weight.values() as f64 * (self.tokens - 1) as f64;
        let worker = self.worker(home);
        if worker != home {
            self.staged_bytes += bytes;
        }
        let load = self.load(worker);
        load.bytes += bytes;
        if is_expert {
            load.expert_operations += operations * experts_routed_to(context);
        } else {
            load.dense_operations += operations;
        }
    }

    fn add_attention(
        &mut self,
        context: &Context,
        cache: &LayerCache,
        home: Device,
        depth: Tokens,
        no_kernel: bool,
    ) {
        let attention = cache.attention;
        let reach = attention.window.map_or(cache.stream_cells, |window| {
            window.0.min(cache.stream_cells)
        });
        // On average a token also sees half of its own batch.
        let cells = depth.0.saturating_add(self.tokens / 2).min(reach) as f64;
        let bytes = cells * cache.cell_size().0 as f64;
        let (key, value) = context.head_sizes(attention);
        let operations =
            2.0 * attention.heads as f64 * (key + value) as f64 * cells * self.tokens as f64;

        let falls_back = no_kernel && !context.placement.gpus.is_empty();
        let is_pinned_to_cpu = state_stays_in_ram(context) && !context.flash_attention;
        let worker = if falls_back || is_pinned_to_cpu {
            Device::Host
        } else {
            self.worker(home)
        };
        let is_apart = falls_back || state_stays_in_ram(context);
        self.handoffs += u32::from(is_apart);
        let crosses = if falls_back {
            context.cache_on_gpu
        } else {
            !is_pinned_to_cpu && (is_apart || worker != home)
        };
        if crosses {
            self.crossing_bytes += bytes;
        } else {
            self.load(worker).bytes += bytes;
        }
        if self.tokens == 1 && cache.k.kind.is_quantized() && key <= LARGEST_VECTOR_HEAD {
            self.load(worker).quantized_attention_operations += operations;
        } else {
            self.load(worker).attention_operations += operations;
        }
    }

    /// The state is read, and written back.
    fn add_recurrent_state(&mut self, context: &Context, bytes: f64, home: Device) {
        if state_stays_in_ram(context) || self.worker(home) != home {
            self.crossing_bytes += 2.0 * bytes;
            self.handoffs += 1;
        } else {
            self.load(home).bytes += 2.0 * bytes;
        }
    }
}
