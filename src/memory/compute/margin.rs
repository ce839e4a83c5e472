//! The allowance on top of a replayed compute buffer.

use super::allocator::Arena;
use super::replay::PIPELINE_COPIES;
use crate::memory::Context;
use crate::units::Bytes;

/// Neighbouring builds of llama.cpp differ by up to 100 MiB, and a real card has fused kernels that the oracle lacks.
const LEAST: Bytes = Bytes::mib(112);
const LARGE_BUFFER_PERCENT: u64 = 4;
const GENERAL_RULES_PERCENT: u64 = 30;
/// The tensors of the model's width that may enter a GPU beside the residual. In RWKV-7 there are four.
const UNKNOWN_CROSSINGS: u64 = 4;

/// How closely a replayed graph is known to follow llama.cpp's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fidelity {
    /// It is built by general rules, and may lack tensors.
    General,
    /// It has all the large tensors, and the small ones may land elsewhere.
    Sizes,
    /// It has the same tensors in the same order, and so the same gaps.
    Order,
}

pub fn allowance(arena: &Arena, fidelity: Fidelity, context: &Context) -> Bytes {
    let share = |percent: u64| Bytes(arena.high_water / 100 * percent);
    // A small tensor that lands behind a large one makes the buffer grow by one more large one.
    let gaps = Bytes((arena.most_live + arena.largest_freed).saturating_sub(arena.high_water));
    let copies = if context.is_pipelined {
        UNKNOWN_CROSSINGS * PIPELINE_COPIES
    } else {
        0
    };
    let crossings = Bytes(4 * copies) * context.model.embedding_length * context.ubatch;
    LEAST.max(share(LARGE_BUFFER_PERCENT))
        + match fidelity {
            Fidelity::Order => Bytes::ZERO,
            Fidelity::Sizes => gaps,
            Fidelity::General => gaps + share(GENERAL_RULES_PERCENT) + crossings,
        }
}
