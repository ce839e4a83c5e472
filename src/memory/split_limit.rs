//! Where `GGML_SCHED_MAX_SPLIT_INPUTS` is fixed, the scheduler aborts on a graph split with more inputs, and each layer
//! of a Gemma with per-layer embeddings adds some. The replay counts them in the graph for prompt processing. This file
//! covers the other graphs that llama.cpp reserves, which are cut into other splits.

use super::{Abort, Context, Layout, compute};
use crate::model::Cache;

/// A block brings a split at most three inputs, so fewer than this stay well under the limit.
const BLOCKS_TO_FILL_A_SPLIT: usize = 5;

pub fn abort_in_other_graphs(layout: &Layout) -> Abort {
    let main = &layout.main;
    if !main.model.is_unsafe_to_spread(main.engine) {
        Abort::No
    } else if main.placement.gpus.len() < 2 {
        if may_overfill_one_gpu(main) {
            Abort::Maybe
        } else {
            Abort::No
        }
    } else if !main.is_pipelined {
        // Generation does not offload operations, so its splits differ from the replayed ones.
        Abort::Maybe
    } else if layout.launch.fit {
        // The dry run of --fit resets the scheduler, which unpins the norms.
        let unpinned = Context {
            pins_norms: false,
            ..main.clone()
        };
        compute::replay(&unpinned, layout.machine, usize::MAX).abort
    } else {
        Abort::No
    }
}

/// A full split is cut safely, unless one node brings two inputs at once: flash attention with K and V in RAM.
fn may_overfill_one_gpu(context: &Context) -> bool {
    let slots = &context.placement.slots;
    let reads_from_ram = |block: &usize| {
        let attention = context.states()[*block].attention;
        let owner = match attention.map(|attention| attention.cache) {
            Some(Cache::SharedWith(owner)) => owner,
            _ => *block,
        };
        !context.state_device(owner).is_gpu()
    };
    let mut on_gpu = context.blocks().filter(|block| slots[*block].is_gpu());
    context.flash_attention
        && !slots[0].is_gpu()
        && on_gpu.clone().count() >= BLOCKS_TO_FILL_A_SPLIT
        && on_gpu.any(|block| reads_from_ram(&block))
}
