//! The GPUs that llama.cpp itself prints, with `--list-devices` or at the start of a log.

use super::FoundGpu;
use super::notes::Notes;
use super::nvidia::Listings;
use crate::backend::{Backend, DeviceName};
use crate::diagnostic::MachineWarning;
use crate::hardware::{Card, System};
use crate::pasted::device_lines::{InitDevice, ListedDevice};
use crate::pasted::fields::{MAX_GPU_MIB, contains_any, integer};
use crate::pasted::text::{Line, shortened};

#[derive(Default)]
pub(super) struct LlamaDevices<'a> {
    listed: Vec<ListedDevice<'a>>,
    cuda: Vec<InitDevice<'a>>,
    rocm: Vec<InitDevice<'a>>,
}

impl<'a> LlamaDevices<'a> {
    pub fn read(lines: &'a [Line]) -> Self {
        let mut devices = Self::default();
        for line in lines {
            if line.text.ends_with("free)")
                && let Some(device) = ListedDevice::parse(&line.printed)
                && (1..=MAX_GPU_MIB).contains(&device.total_mib)
            {
                devices.listed.push(device);
            } else if contains_any(&line.text, &["compute capability", "gfx"])
                && let Some(device) = InitDevice::parse(&line.printed)
            {
                if device.is_cuda {
                    devices.cuda.push(device);
                } else if line.text.starts_with("device ") {
                    devices.rocm.push(device);
                }
            }
        }
        devices
    }

    /// Adds the CUDA devices whose memory is printed.
    pub fn add_cuda(&self, listings: &mut Listings, notes: &mut Notes) {
        for listed in &self.listed {
            let device = listed.device.to_ascii_lowercase();
            match device.strip_prefix("cuda").and_then(integer) {
                Some(index) => listings.add_numbered(index, found_gpu(listed)),
                None => notes.add(MachineWarning::OtherBackend(
                    shortened(listed.device),
                    listed.name.to_string(),
                )),
            }
        }
        listings.end_output();
        for device in &self.cuda {
            if let Some(total_mib @ 1..) = device.total_mib {
                let gpu = FoundGpu::from_llama_cpp(&device.name, total_mib, device.free_mib);
                listings.add_numbered(device.index, gpu);
            }
        }
    }

    /// Adds the CUDA devices of an older log, which has only their names. Skipping an unknown card would
    /// renumber the others, so it adds all or none.
    pub fn add_cuda_by_name(&self, listings: &mut Listings, notes: &mut Notes) {
        let mut found = Vec::new();
        for device in &self.cuda {
            let Ok(card) = Card::find(&device.name) else {
                return notes.add(MachineWarning::NoVram(device.name.clone()));
            };
            let total_mib = card.total_mib_on(System::LinuxHeadless);
            let gpu = FoundGpu::from_llama_cpp(&device.name, total_mib, None);
            found.push((device.index, gpu));
        }
        for (index, gpu) in found {
            listings.add_numbered(index, gpu);
        }
    }

    /// The listed devices of back ends other than CUDA.
    pub fn other_backends(&self) -> impl Iterator<Item = FoundGpu> {
        self.listed.iter().filter_map(|listed| {
            // Older builds have one device, "Metal".
            let is_old_metal = listed.device.eq_ignore_ascii_case("metal");
            let device = DeviceName::parse(if is_old_metal { "MTL0" } else { listed.device })?;
            let mut gpu = FoundGpu {
                is_integrated: device.backend == Backend::Metal,
                backend: Some(device.backend),
                device: Some(device),
                ..found_gpu(listed)
            };
            // Only the chip tells a card named "AMD Radeon Graphics" from an integrated GPU.
            if device.backend == Backend::Rocm
                && Card::is_nameless(&gpu.name)
                && let Some(chip) = self.rocm_chip(device.number)
            {
                gpu.name += &format!(" ({})", chip.to_ascii_lowercase());
            }
            (device.backend != Backend::Cuda).then_some(gpu)
        })
    }

    fn rocm_chip(&self, number: u8) -> Option<&str> {
        let index = u64::from(number);
        self.rocm.iter().find(|device| device.index == index)?.chip
    }
}

fn found_gpu(listed: &ListedDevice) -> FoundGpu {
    FoundGpu::from_llama_cpp(&listed.name, listed.total_mib, Some(listed.free_mib))
}
