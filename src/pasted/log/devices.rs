//! The lines that name a device and its memory.

use super::{Log, MOST_OF_A_KIND};
use crate::backend::{Backend, DeviceName};
use crate::hardware::{Card, GpuSpec, System};
use crate::pasted::FoundGpu;
use crate::pasted::scan::{
    after, between, count_after, last_word, mib, mib_after, number, rocm_chip,
};
use crate::units::Bytes;

const LONGEST_NAME: usize = 80;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct LoggedGpu {
    /// Such as `CUDA0`.
    pub device: String,
    pub name: String,
    /// ROCm's name for the chip, such as `gfx1200`.
    pub chip: Option<String>,
    pub total: Option<Bytes>,
    /// Before the model was loaded.
    pub free: Option<Bytes>,
}

/// The build of llama.cpp that names a device so.
pub fn backend_of(device: &str) -> Option<Backend> {
    match device {
        "Metal" => Some(Backend::Metal),
        name => Some(DeviceName::parse(name)?.backend),
    }
}

impl LoggedGpu {
    /// The card with just the memory that was free. `None` where Headroom cannot size its back end.
    /// `expected` is the user's card, which stands in where the driver prints no model.
    pub fn spec(&self, expected: Option<&'static Card>) -> Option<GpuSpec> {
        let backend = Some(backend_of(&self.device)?).filter(|backend| *backend != Backend::Cuda);
        let least_mib = self.total.max(self.free).map_or(0, Bytes::whole_mib);
        let expected = expected.filter(|card| card.may_be_nameless(&self.name, least_mib));
        let card = expected.or_else(|| match self.total {
            _ if backend.is_some() => {
                let name = format!(
                    "{} ({})",
                    self.name,
                    self.chip.as_deref().unwrap_or_default()
                );
                Card::named_by_driver(&name, self.total.map(Bytes::whole_mib), false)
            }
            Some(total) => Card::identify(&self.name, total.whole_mib()),
            None => Card::find(&self.name).ok(),
        });
        let usual = card.map(|card| card.gpu(System::default()).total);
        let total = self.total.or(usual.max(self.free))?;
        let found = FoundGpu {
            name: self.name.clone(),
            total_mib: total.whole_mib(),
            used_mib: self.free.map(|free| total.saturating_sub(free).whole_mib()),
            card,
            is_from_cuda: true,
            is_total_printed: true,
            is_integrated: card.is_some_and(|card| card.shares_ram),
            backend,
            device: None,
            // A desktop's memory is already missing from what is free.
            drives_display: self.free.map(|_| false),
            uuid: None,
        };
        Some(found.spec(System::default()))
    }
}

/// Letters and a number, as in `CUDA0`, or Metal's older name.
pub(super) fn is_gpu(device: &str) -> bool {
    let backend = device.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_word =
        (3..=8).contains(&backend.len()) && backend.chars().all(|c| c.is_ascii_alphabetic());
    device == "Metal" || (is_word && (1..=2).contains(&(device.len() - backend.len())))
}

impl Log {
    fn gpu(&mut self, device: &str, name: &str) -> Option<&mut LoggedGpu> {
        if !is_gpu(device) || self.gpus.len() >= MOST_OF_A_KIND {
            return None;
        }
        let known = self.gpus.iter().position(|gpu| gpu.device == device);
        let index = known.unwrap_or(self.gpus.len());
        if known.is_none() {
            self.gpus.push(LoggedGpu::default());
        }
        self.gpus[index].device = device.into();
        self.gpus[index].name = name.trim().chars().take(LONGEST_NAME).collect();
        Some(&mut self.gpus[index])
    }

    pub(super) fn read_device(&mut self, line: &str) -> Option<()> {
        if let Some(rest) = after(line, "using device ") {
            self.read_device_in_use(rest)
        } else if line.contains("Device ") && line.contains(", VMM: ") {
            self.read_banner(line)
        } else {
            self.read_device_info(line)
        }
    }

    /// `CUDA0 (NVIDIA GeForce RTX 3090) (0000:01:00.0) - 23863 MiB free`
    fn read_device_in_use(&mut self, text: &str) -> Option<()> {
        let (description, memory) = text.rsplit_once(") - ")?;
        let (device, name) = description.split_once(" (")?;
        let name = name.rsplit_once(") (").map_or(name, |(name, _)| name);
        let free = mib(number(memory)?);
        // A draft model is told what the main one has left.
        if !self.has_main_context {
            self.gpu(device, name)?.free = Some(free);
        }
        Some(())
    }

    /// `Device 0: NVIDIA GeForce RTX 3090, compute capability 8.6, VMM: yes, VRAM: 24126 MiB (23863 MiB free)`
    fn read_banner(&mut self, line: &str) -> Option<()> {
        let backend = if line.contains("compute capability") {
            "CUDA"
        } else {
            "ROCm"
        };
        let device = format!("{backend}{}", count_after(line, "Device ")?);
        let gpu = self.gpu(&device, between(after(line, "Device ")?, ":", ",")?)?;
        gpu.chip = rocm_chip(line).map(Into::into);
        gpu.total = mib_after(line, "VRAM: ").or(gpu.total);
        gpu.free = mib_after(line, " MiB (").or(gpu.free);
        Some(())
    }

    /// `- CUDA0 : NVIDIA GeForce RTX 3090 (24126 MiB, 23863 MiB free)`
    fn read_device_info(&mut self, line: &str) -> Option<()> {
        let (description, memory) = line.split_once(" MiB free)")?.0.rsplit_once('(')?;
        let (label, name) = description.rsplit_once(": ")?;
        let (total, free) = (mib(number(memory)?), mib_after(memory, "MiB,")?);
        match last_word(label) {
            "CPU" => self.ram = Some(total),
            device => {
                let gpu = self.gpu(device, name)?;
                (gpu.total, gpu.free) = (Some(total), Some(free));
            }
        }
        Some(())
    }
}
