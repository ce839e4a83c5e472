//! The compute buffers. Their size is the high-water mark of ggml's allocator, gaps included, so Headroom replays it:
//! it writes down the tensors of one batch, assigns each to a device, and allocates and frees them in order.

mod allocator;
mod attention;
mod builder;
mod dialect;
mod experts;
mod feed_forward;
mod graph;
mod latent;
mod margin;
mod parallel_residuals;
mod per_layer_inputs;
mod recurrent;
mod replay;
mod schedule;
mod stack;

use super::{Abort, Context, Device};
use crate::units::Bytes;

pub struct Buffer {
    pub size: Bytes,
    pub margin: Bytes,
}

/// Each device's buffer, and whether the scheduler would abort.
pub fn buffers(context: &Context, most_blocks: usize) -> (Vec<(Device, Buffer)>, Abort) {
    let mut builder = builder::Builder::new(context);
    builder.model(most_blocks);
    let fidelity = builder.dialect.fidelity;
    let mut graph = builder.graph;
    schedule::assign_devices(&mut graph, context.placement.first_gpu());
    let buffer = |(device, arena): (Device, allocator::Arena)| {
        (
            device,
            Buffer {
                size: Bytes(arena.high_water),
                margin: margin::allowance(&arena, fidelity, context),
            },
        )
    };
    let (arenas, aborts) = replay::allocate(&graph, context);
    let abort = match fidelity {
        _ if !aborts => Abort::No,
        // Small batches are cut into splits differently.
        margin::Fidelity::Order if context.ubatch >= builder::OFFLOAD_ROWS => Abort::Yes,
        _ => Abort::Maybe,
    };
    (arenas.into_iter().map(buffer).collect(), abort)
}
