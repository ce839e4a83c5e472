//! How much of a launch has had to leave the GPU.

use super::BlockPlace;
use super::places::Places;
use crate::memory::Layout;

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
        let attends_on_gpu =
            layout.launch.cache_on_gpu && blocks.iter().all(|block| block.attention.is_gpu());
        if layout.main.placement.gpus.is_empty() {
            Self::CpuOnly
        } else if attends_on_gpu && blocks.iter().all(|block| block.feed_forward.is_gpu()) {
            Self::AllOnGpu
        } else if !layout.launch.op_offload {
            Self::NoPromptOffload
        } else if attends_on_gpu {
            Self::WeightsInRam
        } else {
            Self::AttentionInRam
        }
    }
}

pub fn tier_of(layout: &Layout) -> Tier {
    Tier::of(layout, &Places::of(layout).blocks)
}
