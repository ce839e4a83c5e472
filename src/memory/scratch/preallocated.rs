//! Vulkan's temporaries: `prealloc_x`, `prealloc_y` and `prealloc_split_k`, each grown to its largest use.

use super::{FlashAttention, MulMat, Operation, Storage};
use crate::engine::CacheType;
use crate::hardware::{Family, Gpu};
use crate::memory::Context;
use crate::units::Bytes;

/// `ggml_vk_guess_split_k` splits a product only while its tiles are few, and at most so many ways.
const MOST_SPLITS: u64 = 8;
const LEAST_SPLIT_INPUTS: u64 = 2048;
/// The partial results of that: four tiles of 128 × 128 f32 values for each of a large GPU's 96 compute units.
const MOST_PARTIAL_RESULTS: Bytes = Bytes::mib(24);
/// From so many tokens, attention works on a copy of a q8_0 cache, and of an f16 one.
const TOKENS_TO_DEQUANTIZE: u64 = 64;
const TOKENS_TO_COPY: u64 = 256;

#[derive(Clone, Copy, Default)]
struct Buffers {
    x: Bytes,
    y: Bytes,
    split_k: Bytes,
}

/// A GPU that is not in the catalogue is taken to need the most that any does.
pub fn scratch(operations: &[&Operation], context: &Context, gpu: &Gpu, busy_slots: u64) -> Bytes {
    let run = Run {
        context,
        family: gpu.card.map(|card| card.family),
        busy_streams: busy_slots.min(context.streams),
    };
    let mut most = Buffers::default();
    for operation in operations {
        let used = match operation {
            Operation::MulMat(product) => run.mul_mat(product),
            Operation::FlashAttention(attention) => run.flash_attention(attention),
            Operation::TopK { row_length, rows } => Buffers {
                x: Bytes(8) * *row_length * *rows,
                ..Buffers::default()
            },
            Operation::Scan { .. } => continue,
        };
        most.x = most.x.max(used.x);
        most.y = most.y.max(used.y);
        most.split_k = most.split_k.max(used.split_k);
    }
    most.x + most.y + most.split_k
}

struct Run<'a> {
    context: &'a Context<'a>,
    family: Option<Family>,
    busy_streams: u64,
}

impl Run<'_> {
    /// `ggml_vk_mul_mat_q_f16` and `ggml_vk_mul_mat_id_q_f16`.
    fn mul_mat(&self, product: &MulMat) -> Buffers {
        let only_f16 = self.family.is_none_or(Family::multiplies_only_f16);
        let matrix_in_f16 = Bytes(2) * product.inputs * product.outputs * product.matrices;
        let x = if product.reads_cache {
            // A view of the cache is not contiguous.
            matrix_in_f16 * self.busy_streams
        } else if only_f16 && product.storage == Storage::F32 {
            matrix_in_f16
        } else {
            Bytes::ZERO
        };

        // The experts' gate and up products read each token once.
        let shares_input =
            product.has_experts && product.outputs != self.context.model.embedding_length;
        let columns = product.tokens
            * if shares_input {
                1
            } else {
                product.columns_per_token
            };
        let values = Bytes(product.inputs) * columns;
        let y = match product.storage {
            Storage::F16 | Storage::F32 if !only_f16 && !product.is_precise => Bytes::ZERO,
            // As q8_1, where the type has a kernel for it, and else as f16. This is the larger.
            _ => values * 2,
        };

        let may_split = !product.has_experts && product.inputs >= LEAST_SPLIT_INPUTS;
        let split_k = if may_split {
            // Attention's products have a result for each head, which the count of tiles leaves out.
            (product.result_size() * MOST_SPLITS)
                .min(MOST_PARTIAL_RESULTS * product.columns_per_token)
        } else {
            Bytes::ZERO
        };
        Buffers { x, y, split_k }
    }

    /// `use_dequant_kv` in `ggml_vk_flash_attn`.
    fn flash_attention(&self, attention: &FlashAttention) -> Buffers {
        let Some(cache) = attention.cache else {
            return Buffers::default();
        };
        let k = cache.k.kind;
        let v = if cache.attention.latent {
            k
        } else {
            cache.v.kind
        };
        // Only q8_0 has a `pipeline_dequant_transpose`.
        let is_dequantized = [k, v] == [CacheType::Q8_0; 2]
            && attention.tokens >= TOKENS_TO_DEQUANTIZE
            && self.family.is_none_or(Family::dequantizes_cache);
        // With one head, a cell's values lie side by side already.
        let is_copied = k == v
            && matches!(k, CacheType::F16 | CacheType::Bf16)
            && cache.attention.kv_heads > 1
            && attention.tokens >= TOKENS_TO_COPY
            && self.family.is_none_or(Family::copies_f16_cache);
        // An MLA layer's V is a part of each cell, which `is_dense_kv_cache` refuses.
        let is_dense = !cache.attention.latent || attention.key_length == attention.value_length;
        let cell =
            Bytes(2) * cache.attention.kv_heads * (attention.key_length + attention.value_length);
        Buffers {
            x: if (is_dequantized || is_copied) && is_dense {
                cell * cache.stream_cells * self.busy_streams
            } else {
                Bytes::ZERO
            },
            ..Buffers::default()
        }
    }
}
