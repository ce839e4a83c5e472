//! CUDA's pool of temporaries, which grows to the largest single product and never shrinks. The oracle does not see
//! it, so these rules come from the source alone. They add to the reserve, unless the user has set that.

use super::{Context, Footprint};

use crate::hardware::Machine;
use crate::model::{Group, Part, Slot, Weight};
use crate::units::Bytes;

const VOLTA: (u8, u8) = (7, 0);
const ROW_PADDING: u64 = 512;
/// Up to this many rows, a vector kernel needs no temporaries.
const VECTOR_ROWS: u64 = 8;

pub fn add(context: &Context, machine: &Machine, footprint: &mut Footprint) {
    if machine.reserve.is_some() {
        return;
    }
    let staged_on = context
        .placement
        .first_gpu()
        .filter(|_| context.op_offload)
        .and_then(|device| device.gpu());
    let mut largest = vec![Bytes::ZERO; machine.gpus.len()];
    let blocks = context.blocks();
    for (weight, device) in context.model.weights.iter().zip(&context.placement.weights) {
        let is_matrix =
            weight.part == Part::Main && weight.shape[1] > 1 && context.ubatch > VECTOR_ROWS;
        if let (Slot::Block(block), Some(device), true) = (weight.slot, device, is_matrix)
            && let Some(gpu) = device
                .gpu()
                .or(staged_on)
                .filter(|_| blocks.contains(&block))
        {
            let capability = machine.gpus[gpu].card.map(|card| card.compute_capability);
            largest[gpu] = largest[gpu].max(product_temporaries(context, weight, capability));
        }
    }
    let queries = context
        .attentions()
        .map(|layer| Bytes(4 * layer.heads * layer.key_length) * context.ubatch)
        .max();
    let rotated_queries = queries.filter(|_| {
        context
            .quirks()
            .turbo
            .is_some_and(|turbo| turbo.keeps_dequantized_cache)
            && context.cache.has_turbo()
    });
    for &gpu in &context.placement.gpus {
        footprint.gpus[gpu].reserve += largest[gpu] + rotated_queries.unwrap_or_default();
    }
}

fn product_temporaries(context: &Context, weight: &Weight, capability: Option<(u8, u8)>) -> Bytes {
    let [inputs, outputs, ..] = weight.shape;
    let experts = if weight.role.group() == Group::Experts {
        context.model.experts_used
    } else {
        1
    };
    let rows = context.ubatch * experts;
    if weight.kind.is_none_or(|kind| !kind.needs_cublas()) && capability != Some(VOLTA) {
        // The activations, quantized to 9 bits.
        return Bytes(inputs.next_multiple_of(ROW_PADDING) / 8 * 9) * rows;
    }
    // cuBLAS takes f16, or f32 on cards without fast f16, and whatever is stored otherwise is converted.
    let value_bytes = if capability.is_some_and(|capability| capability < VOLTA) {
        4
    } else {
        2
    };
    let is_native = weight
        .kind
        .is_some_and(|kind| !kind.block.is_quantized() && kind.block.bytes >= value_bytes);
    let converted = if is_native {
        Bytes::ZERO
    } else {
        Bytes(inputs) * outputs
    };
    (converted + Bytes(inputs + outputs) * rows) * u64::from(value_bytes)
}
