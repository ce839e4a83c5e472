//! A GPU that shares the RAM: all that it holds comes out of the host's budget too.

use super::{Footprint, Layout};
use crate::launch::LoadMode;
use crate::model::Role;
use crate::units::Bytes;

pub fn charge_host(layout: &Layout, footprint: &mut Footprint) {
    let machine = layout.machine;
    if machine.sharing().is_none() {
        return;
    }
    let used = &footprint.gpus[0];
    // What the desktop and other programs hold of the GPU is in the system's share already.
    let others = used.reserve.saturating_sub(machine.gpus[0].context());
    let counted = others.min(machine.system_share()) + mapped_twice(layout, used.model);
    footprint.host.shared = used.needed().saturating_sub(counted);
}

/// The pages of the file that are in both the host's figures and the GPU's, where the GPU wraps the mapping.
fn mapped_twice(layout: &Layout, weights_on_gpu: Bytes) -> Bytes {
    let main = &layout.main;
    if !main.rules().wraps_mapped_weights {
        return Bytes::ZERO;
    }
    match (layout.launch.load_mode, main.placement.output) {
        (LoadMode::MappedLocked, _) => weights_on_gpu.min(main.model.weight_bytes()),
        (LoadMode::Mapped, Some((index, device))) if device.is_gpu() => {
            let output = &main.model.weights[index];
            let is_tied = output.role == Role::TokenEmbedding
                && main.placement.weights[index] != Some(device);
            if is_tied { output.size } else { Bytes::ZERO }
        }
        _ => Bytes::ZERO,
    }
}
