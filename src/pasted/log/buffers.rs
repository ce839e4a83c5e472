//! The lines such as `CUDA0 KV buffer size = 96.00 MiB`.

use serde::{Deserialize, Serialize};

use super::devices::is_gpu;
use super::{Log, MAX_DEVICES, Stage};
use crate::pasted::fields::{Pattern, contains_any, mib, number};
use crate::units::Bytes;

pub const HOST: &str = "Host";

/// What a log shows on one device.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Buffers {
    pub model: Bytes,
    /// The KV cache and the recurrent state.
    pub context: Bytes,
    pub compute: Bytes,
    /// The logits.
    pub output: Bytes,
    /// A projector's compute buffer, LoRA adapters, a draft model or the MTP context.
    pub extra: Bytes,
    pub total: Bytes,
}

/// The device of a buffer type, such as `CPU_Mapped`, `CUDA_Host` or `MTL0_Mapped`.
pub(super) fn device_of(buffer_type: &str) -> Option<&str> {
    let start = buffer_type.split('_').next()?;
    if start == "CPU" || start == "AMX" || buffer_type.ends_with("_Host") {
        Some(HOST)
    } else {
        is_gpu(start).then_some(start)
    }
}

impl Log {
    pub(super) fn read_buffer(&mut self, line: &str) -> Option<()> {
        static LINE: Pattern = Pattern::new(" buffer size = ", r"(\S+) (\S+) buffer size = (\S+)");
        let [buffer_type, kind, size] = LINE.captures(line)?;
        let size = mib(number(size)?);
        // Builds of 2024 name no kind for the weights.
        let (device, kind) = match device_of(kind) {
            Some(device) => (device, "model"),
            None => (device_of(buffer_type)?, kind),
        };
        if self.buffers.len() >= MAX_DEVICES {
            return None;
        }
        let is_projector = line.contains("alloc_compute_meta") || line.contains("clip_");
        let is_extra = is_projector || self.is_loading_extra_model;
        self.has_main_context |= kind == "compute";
        let buffers = self.buffers.entry(device.into()).or_default();
        match kind {
            _ if is_extra => buffers.extra += size,
            "model" => (buffers.model, self.stage) = (buffers.model + size, Some(Stage::Kv)),
            "KV" | "RS" | "rotation" => {
                (buffers.context, self.stage) = (buffers.context + size, Some(Stage::Compute));
            }
            // It is printed again whenever the graph is reserved again.
            "compute" => (buffers.compute, self.stage) = (size, Some(Stage::Run)),
            "output" => buffers.output = size,
            _ => buffers.extra += size,
        }
        buffers.total =
            buffers.model + buffers.context + buffers.compute + buffers.output + buffers.extra;
        Some(())
    }

    pub(super) fn read_progress(&mut self, line: &str) -> Option<()> {
        let has = |markers: &[&str]| contains_any(line, markers);
        if has(&["fitting params to free memory took"]) {
            // With -v, each of --fit's trials prints what a real load does.
            self.buffers.clear();
            (self.has_main_context, self.is_loading_extra_model) = (false, false);
            (self.stage, self.failure) = (None, None);
        } else if has(&["loading model tensors", "constructing llama_context"]) {
            self.is_loading_extra_model = self.has_main_context;
            let is_context = line.contains("llama_context");
            self.stage = Some(if is_context { Stage::Kv } else { Stage::Model });
        } else if has(&["warming up the model"]) {
            self.stage = Some(Stage::Run);
        } else if has(&[
            "listening on http",
            ": model loaded",
            "n_slots = ",
            "processing task",
            "all slots are idle",
            "print_timing:",
        ]) {
            // Whatever failed before it served was not fatal.
            if !self.has_started {
                self.failure = None;
            }
            (self.has_started, self.stage) = (true, Some(Stage::Run));
        } else {
            return None;
        }
        Some(())
    }
}
