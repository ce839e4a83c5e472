//! Tensors sorted into layers.

use super::{ModelError, Role};
use crate::engine::TensorType;
use crate::gguf::Tensor;
use crate::units::Bytes;

const CUDA_ROW_PADDING: u64 = 512;
const CUDA_ALIGNMENT: u64 = 128;

/// The layer whose device a weight gets (`LLM_TENSOR_INFOS` in `llama-arch.cpp`).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// Always in RAM.
    Input,
    Block(usize),
    Output,
}

/// The end of a tensor's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Suffix {
    Weight,
    Bias,
    Scale,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Weight {
    pub role: Role,
    pub suffix: Suffix,
    pub slot: Slot,
    pub shape: [u64; 4],
    pub kind: Option<&'static TensorType>,
    pub size: Bytes,
    /// CUDA pads the last row of a quantized tensor (`ggml_backend_cuda_buffer_type_get_alloc_size`).
    pub size_on_gpu: Bytes,
}

impl Weight {
    pub fn is_quantized(&self) -> bool {
        self.kind.is_none_or(|kind| kind.block.is_quantized())
    }

    pub fn values(&self) -> u64 {
        self.shape.iter().product()
    }
}

/// Indices into the model's weights.
#[derive(Clone, Debug, PartialEq)]
pub struct Layer {
    pub all: Vec<usize>,
    by_role: [[Option<u16>; 3]; Role::COUNT],
}

impl Layer {
    const EMPTY: Self = Self {
        all: Vec::new(),
        by_role: [[None; 3]; Role::COUNT],
    };

    pub fn with_suffix(&self, role: Role, suffix: Suffix) -> Option<usize> {
        self.by_role[role as usize][suffix as usize].map(usize::from)
    }

    pub fn get(&self, role: Role) -> Option<usize> {
        self.with_suffix(role, Suffix::Weight)
    }

    pub fn has(&self, role: Role) -> bool {
        self.get(role).is_some()
    }
}

/// `blk.7.attn_q.weight` as `(7, "attn_q.weight")`.
pub fn split_block(name: &str) -> Option<(u16, &str)> {
    let (block, rest) = name.strip_prefix("blk.")?.split_once('.')?;
    Some((block.parse().ok()?, rest))
}

pub fn size_on_gpu(tensor: &Tensor) -> Bytes {
    let missing_values = tensor.shape[0].next_multiple_of(CUDA_ROW_PADDING) - tensor.shape[0];
    let quantized = tensor.kind.filter(|kind| kind.block.is_quantized());
    let padding = quantized.map_or(0, |kind| kind.block.row_bytes(missing_values));
    Bytes((tensor.size.0 + padding).next_multiple_of(CUDA_ALIGNMENT))
}

fn classify(tensor: &Tensor) -> (Weight, Option<usize>) {
    let (block, name) = match split_block(&tensor.name) {
        Some((block, name)) => (Some(usize::from(block)), name),
        None => (None, tensor.name.as_str()),
    };
    let (stem, suffix) = match name.rsplit_once('.') {
        Some((stem, "weight")) => (stem, Suffix::Weight),
        Some((stem, "bias")) => (stem, Suffix::Bias),
        Some((stem, "scale" | "input_scale")) => (stem, Suffix::Scale),
        _ => (name, Suffix::Weight),
    };
    let role = Role::named(stem);
    let slot = match (block, role) {
        (Some(block), _) => Slot::Block(block),
        (
            _,
            Role::TokenEmbedding
            | Role::PositionEmbedding
            | Role::TokenTypes
            | Role::PerLayerEmbedding,
        ) => Slot::Input,
        (
            _,
            Role::EmbeddingNorm
            | Role::FirstLowState
            | Role::AssistantIn
            | Role::PerLayerProjection
            | Role::PerLayerNorm,
        ) => Slot::Block(0),
        _ if stem == "value_embd" || stem.starts_with("masked_embd_") => Slot::Input,
        _ if stem == "token_embd_proj" || stem.starts_with("rope_") => Slot::Block(0),
        _ => Slot::Output,
    };

    (
        Weight {
            role,
            suffix,
            slot,
            shape: tensor.shape,
            kind: tensor.kind,
            size: tensor.size,
            size_on_gpu: size_on_gpu(tensor),
        },
        block,
    )
}

/// The weights, the blocks, and what lies outside the blocks.
pub fn sort_into_layers(
    tensors: &[Tensor],
    blocks: usize,
) -> Result<(Vec<Weight>, Vec<Layer>, Layer), ModelError> {
    let (mut weights, mut layers, mut outer) =
        (Vec::new(), vec![Layer::EMPTY; blocks], Layer::EMPTY);
    for (index, tensor) in tensors.iter().enumerate() {
        if tensor.values() == 0 {
            return Err(ModelError::BadValue(format!("shape of {}", tensor.name)));
        }
        let (weight, block) = classify(tensor);
        let layer = match block {
            Some(block) => layers
                .get_mut(block)
                .ok_or_else(|| ModelError::BadValue("block_count".into()))?,
            None => &mut outer,
        };
        layer.all.push(index);
        layer.by_role[weight.role as usize][weight.suffix as usize] = Some(index as u16);
        weights.push(weight);
    }
    Ok((weights, layers, outer))
}
