//! The lines that name a device and its memory.

use super::{Log, MAX_DEVICES};
use crate::backend::{Backend, DeviceName};
use crate::hardware::{Card, GpuSpec, System};
use crate::pasted::FoundGpu;
use crate::pasted::device_lines::{InitDevice, ListedDevice};
use crate::pasted::fields::{Pattern, after, mib, number};
use crate::pasted::text::shortened;
use crate::units::Bytes;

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

/// The back end that a device such as `CUDA0` belongs to.
pub fn backend_of(device: &str) -> Option<Backend> {
    match device {
        "Metal" => Some(Backend::Metal),
        name => Some(DeviceName::parse(name)?.backend),
    }
}

impl LoggedGpu {
    /// The card with just the memory that was free. `None` where Headroom cannot size its back end.
    /// `expected` is the user's card, which is used if the driver prints no model.
    pub fn spec(&self, expected: Option<&'static Card>) -> Option<GpuSpec> {
        let backend = Some(backend_of(&self.device)?).filter(|backend| *backend != Backend::Cuda);
        let min_mib = self.total.max(self.free).map_or(0, Bytes::whole_mib);
        let expected = expected.filter(|card| card.may_be_nameless(&self.name, min_mib));
        let card = expected.or_else(|| match self.total {
            _ if backend.is_some() => {
                let chip = self.chip.as_deref().unwrap_or_default();
                let name = format!("{} ({chip})", self.name);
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
            // A desktop's memory is already missing from what is free.
            drives_display: self.free.map(|_| false),
            ..FoundGpu::default()
        };
        Some(found.spec(System::default()))
    }
}

/// Letters and a number, as in `CUDA0`, or Metal's older name.
pub(super) fn is_gpu(device: &str) -> bool {
    static NAME: Pattern = Pattern::new("", "^(?:[A-Za-z]{3,8}[0-9]{1,2}|Metal)$");
    NAME.is_match(device)
}

impl Log {
    fn gpu(&mut self, device: &str, name: &str) -> Option<&mut LoggedGpu> {
        if !is_gpu(device) || self.gpus.len() >= MAX_DEVICES {
            return None;
        }
        let known = self.gpus.iter().position(|gpu| gpu.device == device);
        let index = known.unwrap_or(self.gpus.len());
        if known.is_none() {
            self.gpus.push(LoggedGpu::default());
        }
        self.gpus[index].device = device.into();
        self.gpus[index].name = shortened(name.trim());
        Some(&mut self.gpus[index])
    }

    pub(super) fn read_device(&mut self, line: &str) -> Option<()> {
        if let Some(rest) = after(line, "using device ") {
            self.read_device_in_use(rest)
        } else if line.contains("Device ") && line.contains(", VMM: ") {
            self.add_init_device(InitDevice::parse(line)?)
        } else if line.contains(" MiB free)") {
            self.add_listed_device(ListedDevice::parse(line)?)
        } else {
            None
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

    fn add_init_device(&mut self, device: InitDevice) -> Option<()> {
        let backend = if device.is_cuda { "CUDA" } else { "ROCm" };
        let gpu = self.gpu(&format!("{backend}{}", device.index), &device.name)?;
        gpu.chip = device.chip.map(Into::into);
        gpu.total = device.total_mib.map(Bytes::mib).or(gpu.total);
        gpu.free = device.free_mib.map(Bytes::mib).or(gpu.free);
        Some(())
    }

    fn add_listed_device(&mut self, listed: ListedDevice) -> Option<()> {
        let total = Some(Bytes::mib(listed.total_mib));
        if listed.device == "CPU" {
            self.ram = total;
        } else {
            let gpu = self.gpu(listed.device, &listed.name)?;
            (gpu.total, gpu.free) = (total, Some(Bytes::mib(listed.free_mib)));
        }
        Some(())
    }
}
