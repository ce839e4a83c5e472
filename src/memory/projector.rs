//! The projector: its weights, and a compute buffer for each encoder.

use super::{Device, Footprint, Layout};
use crate::backend::DeviceName;
use crate::engine::Flag;
use crate::launch::{Devices, FlashAttention, Launch};
use crate::model::{Encoder, Projector};
use crate::units::Bytes;

/// For the estimate of an encoder's buffer, as a share of it.
const MARGIN_DIVISOR: u64 = 8;

/// That of `--mmproj-device`, else the first of `--device` where the engine follows that, else the first GPU.
pub fn device(layout: &Layout) -> Option<Device> {
    let launch = layout.launch;
    loaded(layout)?;
    let gpu = match (launch.value_of(Flag::MmprojDevice), &launch.devices) {
        _ if !launch.projector_on_gpu => None,
        (Some(_), _) => named_gpu(launch),
        (None, Devices::Listed(gpus)) if launch.engine.quirks().projector_follows_devices => {
            gpus.first().copied()
        }
        (None, _) => Some(layout.machine.device_name(0)),
    };
    let gpu = gpu.and_then(|name| layout.machine.index_of(name));
    Some(gpu.map_or(Device::Host, |gpu| Device::Gpu(gpu as u8)))
}

/// The GPU that `--mmproj-device` names.
pub fn named_gpu(launch: &Launch) -> Option<DeviceName> {
    DeviceName::parse(launch.value_of(Flag::MmprojDevice)?)
}

fn loaded<'a>(layout: &Layout<'a>) -> Option<&'a Projector> {
    layout
        .launch
        .projector
        .as_ref()
        .and(layout.main.model.projector.as_ref())
}

pub fn add(layout: &Layout, footprint: &mut Footprint) {
    let launch = layout.launch;
    let Some((projector, device)) = loaded(layout).zip(device(layout)) else {
        return;
    };
    let buffers = footprint.buffers(device);
    *buffers.extra += projector.weight_bytes();
    for encoder in &projector.encoders {
        let limit = launch
            .image_max_tokens
            .zip(encoder.patches_per_token)
            .map(|(most, each)| u64::from(most) * each);
        // Small pictures are scaled up to --image-min-tokens.
        let least_tokens = launch
            .value_of(Flag::ImageMinTokens)
            .and_then(|tokens| tokens.parse::<u32>().ok());
        let least_patches =
            u64::from(least_tokens.unwrap_or(0)) * encoder.patches_per_token.unwrap_or(0);
        let most_patches = limit.unwrap_or(encoder.most_patches).max(least_patches);
        let flash_attention = launch.flash_attention != FlashAttention::Off;
        let buffer = |patches| compute_buffer(encoder, patches, flash_attention);
        let at_start = buffer(encoder.warm_up_patches.min(most_patches));
        // The buffer is sized by a warm-up picture, and grows when a larger one comes.
        let at_most = buffer(most_patches);
        let doubt = if projector.is_checked() {
            Bytes(at_most.0 / MARGIN_DIVISOR)
        } else {
            at_most
        };
        *buffers.extra += at_start;
        *buffers.margin += at_most.saturating_sub(at_start) + doubt;
    }
}

/// The larger of a layer's two stages.
fn compute_buffer(encoder: &Encoder, patches: u64, flash_attention: bool) -> Bytes {
    let per_value = Bytes(4) * patches;
    let feed_forward = per_value
        * (encoder.feed_forward * if encoder.is_gated { 3 } else { 1 } + 3 * encoder.width);
    let scores = if flash_attention {
        Bytes::ZERO
    } else {
        per_value * patches * encoder.heads
    };
    let window_mask = if encoder.is_windowed {
        Bytes(6) * patches * patches
    } else {
        Bytes::ZERO
    };
    feed_forward.max(scores + per_value * (if flash_attention { 6 } else { 7 } * encoder.width))
        + window_mask
}
