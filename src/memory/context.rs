//! A `llama_context`: a model with its KV cells, slots and ubatch resolved from the flags, as its constructor does.

use std::ops::Range;

use super::{Device, Placement};
use crate::engine::{CachePair, Engine, Kernel, Quirks, TensorType};
use crate::hardware::Machine;
use crate::launch::{FlashAttention, Launch};
use crate::model::{Attention, LayerState, Model, Role};
use crate::units::{Bytes, Tokens};

pub const CELL_PADDING: u64 = 256;

#[derive(Clone, Debug)]
pub struct Context<'a> {
    pub model: &'a Model,
    pub engine: Engine,
    pub placement: Placement,
    /// It runs the MTP blocks instead of the trunk.
    pub is_mtp: bool,
    /// Its last hidden states go on to an MTP context.
    pub feeds_mtp: bool,
    /// A unified cache is one stream; otherwise each slot has its own.
    pub streams: u64,
    pub stream_cells: u64,
    pub slots: u64,
    pub batch: u64,
    pub ubatch: u64,
    /// The rows of logits that the compute buffer holds.
    pub outputs: u64,
    /// `n_rs_seq`: how many earlier recurrent states are kept, to undo rejected drafts.
    pub rollback: u64,
    pub cache: CachePair,
    pub flash_attention: bool,
    pub cache_on_gpu: bool,
    pub full_window_cache: bool,
    pub op_offload: bool,
    pub repacks: bool,
    /// Pipeline parallelism: several GPUs work on several ubatches at once, each with its own copy of the inputs.
    pub is_pipelined: bool,
    /// With a full offload, `graph_get_cb` pins each norm to its layer's device, so that the scheduler does not
    /// put it with the layer before.
    pub pins_norms: bool,
}

impl<'a> Context<'a> {
    pub fn main(model: &'a Model, launch: &Launch, machine: &Machine) -> Self {
        let placement = Placement::of_main(model, launch, machine);
        let speculation = &launch.speculation;
        let asked = requested_context(model, launch).0;
        let slots = u64::from(launch.slots);
        let streams = if launch.unified { 1 } else { slots };
        let batch = u64::from(launch.batch).min(asked).max(slots);
        let ubatch = u64::from(launch.ubatch).min(batch);
        let drafted = if speculation.is_on() {
            u64::from(speculation.length)
        } else {
            0
        };
        let limits_outputs = launch.engine.quirks().limits_outputs && !launch.serves_embeddings();
        let feeds_mtp = speculation.uses_mtp() && model.can_draft_with_mtp(launch.engine);
        let mut context = Self {
            model,
            engine: launch.engine,
            is_mtp: false,
            feeds_mtp,
            streams,
            stream_cells: (asked.next_multiple_of(CELL_PADDING) / streams)
                .next_multiple_of(CELL_PADDING),
            slots,
            batch,
            ubatch,
            outputs: if limits_outputs {
                ubatch.min(slots * (1 + drafted))
            } else {
                ubatch
            },
            rollback: if launch.engine.quirks().speculation_doubles_sequences {
                speculation.is_on().into()
            } else if feeds_mtp && model.rules().rolls_back_state() {
                drafted
            } else {
                0
            },
            cache: launch.cache,
            flash_attention: false,
            cache_on_gpu: launch.cache_on_gpu,
            full_window_cache: launch.full_window_cache,
            op_offload: launch.op_offload,
            repacks: launch.repack && machine.gpus.is_empty(),
            is_pipelined: can_pipeline(&placement, launch) && launch.overrides.is_empty(),
            pins_norms: placement.slots[0].is_gpu(),
            placement,
        };
        context.flash_attention = context.resolve_flash_attention(launch.flash_attention);
        context
    }

    pub fn mtp(&self, launch: &Launch) -> Option<Self> {
        let cache = if self.quirks().mtp_has_own_cache_types {
            launch.speculation.cache
        } else {
            self.cache
        };
        self.feeds_mtp.then(|| Self {
            is_mtp: true,
            ..self.clone().drafting(launch, cache)
        })
    }

    pub fn draft(&self, launch: &Launch, machine: &Machine) -> Option<Self> {
        let model = launch
            .speculation
            .draft_model
            .as_ref()
            .and(self.model.draft.as_deref())?;
        let placement = Placement::of_draft(model, launch, machine);
        let (is_pipelined, pins_norms) = (
            can_pipeline(&placement, launch),
            placement.slots[0].is_gpu(),
        );
        Some(
            Self {
                model,
                placement,
                is_pipelined,
                pins_norms,
                ..self.clone()
            }
            .drafting(launch, launch.speculation.cache),
        )
    }

    fn drafting(self, launch: &Launch, cache: CachePair) -> Self {
        let ubatch = launch
            .speculation
            .ubatch
            .map_or(self.ubatch, u64::from)
            .min(self.batch);
        let outputs = if self.quirks().limits_outputs {
            self.slots.min(ubatch)
        } else {
            ubatch
        };
        let mut context = Self {
            feeds_mtp: false,
            rollback: 0,
            ubatch,
            outputs,
            cache,
            ..self
        };
        context.flash_attention = context.resolve_flash_attention(launch.flash_attention);
        context
    }

    pub fn quirks(&self) -> &'static Quirks {
        self.engine.quirks()
    }

    /// The blocks that it computes.
    pub fn blocks(&self) -> Range<usize> {
        let trunk = self.model.trunk_layers();
        if self.is_mtp {
            trunk..self.model.layers.len()
        } else {
            0..trunk
        }
    }

    pub fn states(&self) -> &'a [LayerState] {
        self.model.states(self.engine)
    }

    pub fn attentions(&self) -> impl Iterator<Item = Attention> {
        self.states()[self.blocks()]
            .iter()
            .filter_map(|state| state.attention)
    }

    /// A layer's cache and recurrent state follow the layer, unless they are all in RAM.
    pub fn state_device(&self, layer: usize) -> Device {
        if self.cache_on_gpu {
            self.placement.slots[layer]
        } else {
            Device::Host
        }
    }

    fn resolve_flash_attention(&self, asked: FlashAttention) -> bool {
        let is_forced =
            self.quirks().quantized_v_forces_flash_attention && self.cache.v.is_quantized();
        let has_kernels = || {
            self.attentions()
                .all(|layer| self.has_kernel(layer) && !needs_grouping(self, layer))
        };
        match asked {
            _ if self.model.rules().forbids_flash_attention() => false,
            _ if self.cache.has_turbo() => true,
            FlashAttention::Auto => is_forced || self.placement.gpus.is_empty() || has_kernels(),
            _ => asked == FlashAttention::On,
        }
    }

    /// The head sizes of K and V as the attention kernel sees them.
    pub fn head_sizes(&self, attention: Attention) -> (u64, u64) {
        let latent_rank = self
            .model
            .latent_rank
            .filter(|rank| attention.latent && *rank < attention.key_length);
        (
            attention.key_length,
            latent_rank.unwrap_or(attention.value_length),
        )
    }

    /// Whether CUDA runs flash attention for this layer. A fork is taken to be built with the kernels that it needs.
    pub fn has_kernel(&self, attention: Attention) -> bool {
        let (k, v) = self.head_sizes(attention);
        let has_size = (k == v && matches!(k, 40 | 64 | 72 | 80 | 96 | 112 | 128 | 256 | 512))
            || matches!((k, v), (192, 128) | (320, 256) | (576, 512));
        let pair = if attention.latent {
            CachePair::both(self.cache.k)
        } else {
            self.cache
        };
        match pair.kernel(self.engine) {
            Kernel::Missing => false,
            Kernel::Optional => pair.has_turbo(),
            _ => has_size || pair.has_turbo(),
        }
    }

    /// Whether the GPU has no flash attention for some layer, which then runs on the CPU.
    pub fn lacks_kernel(&self) -> bool {
        self.attentions()
            .any(|layer| !self.has_kernel(layer) || needs_grouping(self, layer))
    }

    pub fn each_weight(&self, add: &mut dyn FnMut(Device, Bytes)) {
        let weights = &self.model.weights;
        let size = |index: usize, device: Device| match device {
            Device::Host => weights[index].size,
            Device::Gpu(_) => weights[index].size_on_gpu,
        };
        for (index, device) in self.placement.weights.iter().enumerate() {
            if let Some(device) = *device {
                add(device, size(index, device));
            }
        }
        // A tied output is a second copy, unless both land in the same kind of buffer.
        if let Some((index, device)) = self.placement.output
            && weights[index].role == Role::TokenEmbedding
        {
            let is_pinned = !self.placement.gpus.is_empty();
            let differs = |kind: &TensorType| {
                (self.repacks && kind.is_repacked())
                    || (is_pinned && !kind.has_get_rows_kernel(self.engine))
            };
            if weights[index].kind.is_some_and(differs)
                || self.placement.weights[index] != Some(device)
            {
                add(device, size(index, device));
            }
        }
    }

    /// The KV caches and the recurrent states.
    pub fn each_state(&self, add: &mut dyn FnMut(Device, Bytes)) {
        self.each_kv_cache(add);
        self.each_recurrent_state(add);
    }

    /// The `h_nextn` buffer, through which hidden states reach the MTP context.
    pub fn hidden_state_buffer(&self) -> Option<(Device, Bytes)> {
        let size = Bytes(4 * self.model.embedding_length) * (self.batch + self.slots);
        let is_used =
            self.feeds_mtp && self.quirks().has_hidden_state_buffer && self.model.mtp_blocks == 1;
        self.placement
            .slots
            .last()
            .filter(|_| is_used)
            .map(|device| (*device, size))
    }
}

/// CUDA's flash attention for the large and the unequal head sizes needs GQA (`gqa_opt_applies` in `fattn.cu`).
fn needs_grouping(context: &Context, attention: Attention) -> bool {
    attention.heads == attention.kv_heads
        && matches!(context.head_sizes(attention).0, 192 | 320 | 512 | 576)
}

fn can_pipeline(placement: &Placement, launch: &Launch) -> bool {
    placement.gpus.len() > 1 && placement.slots[0].is_gpu() && launch.cache_on_gpu
}

/// The trained context, as `--override-kv` may have changed it.
pub fn trained_context(model: &Model, launch: &Launch) -> Tokens {
    let prefix = format!("{}.context_length=int:", model.architecture_name);
    let overridden = launch
        .metadata_overrides()
        .find_map(|entry| entry.strip_prefix(&prefix)?.parse().ok());
    overridden.map_or(model.trained_context, |length| {
        Tokens(length).clamp(Tokens(1), Tokens::MAX)
    })
}

fn requested_context(model: &Model, launch: &Launch) -> Tokens {
    if launch.context.0 == 0 {
        trained_context(model, launch)
    } else {
        launch.context
    }
}
