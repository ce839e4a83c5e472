//! The limit that a GPU on shared RAM would need.

use crate::hardware::Machine;
use crate::memory::Footprint;
use crate::units::Bytes;

/// The settings are in whole GiB.
const STEP: Bytes = Bytes::mib(1024);

/// The least higher limit that holds the GPU's part of a launch, if the system then keeps its share.
pub fn limit_for(machine: &Machine, footprint: &Footprint) -> Option<Bytes> {
    let (gpu, host) = (footprint.gpus.first()?, &footprint.host);
    let whole_steps = STEP * gpu.needed().0.div_ceil(STEP.0);
    let limit = whole_steps.min(Bytes::mib(machine.usable_ram().whole_mib()));
    let holds = gpu.needed() <= limit && host.needed() <= host.capacity;
    (holds && limit > gpu.capacity).then_some(limit)
}
