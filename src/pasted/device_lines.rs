//! The lines in which llama.cpp describes a device. They occur both in a log and in a pasted machine.

use super::fields::{Pattern, gpu_mib};
use super::text::shortened;

/// A line of `--list-devices`: `CUDA0: NVIDIA GeForce RTX 3090 (24126 MiB, 23863 MiB free)`.
pub(super) struct ListedDevice<'a> {
    /// Such as `CUDA0` or `CPU`.
    pub device: &'a str,
    pub name: String,
    pub total_mib: u64,
    pub free_mib: u64,
}

impl<'a> ListedDevice<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        static LINE: Pattern = Pattern::new(
            "(",
            r"(?i)^(?:.* )?(\S+) ?: (.*)\( ?(\d+) ?MiB, ?(\d+) ?MiB free\)",
        );
        let [device, name, total, free] = LINE.captures(line)?;
        Some(Self {
            device,
            name: shortened(name.trim()),
            total_mib: total.parse().ok()?,
            free_mib: free.parse().ok()?,
        })
    }
}

/// What `ggml_cuda_init` prints, on CUDA and on ROCm:
///
/// ```text
/// Device 0: NVIDIA GeForce RTX 3090, compute capability 8.6, VMM: yes, VRAM: 24126 MiB (23863 MiB free)
/// Device 0: AMD Radeon Graphics, gfx1200 (0x1200), VMM: no
/// ```
pub(super) struct InitDevice<'a> {
    pub index: u64,
    pub name: String,
    pub is_cuda: bool,
    /// ROCm's name for the chip, such as `gfx1200`.
    pub chip: Option<&'a str>,
    /// Older builds print no memory.
    pub total_mib: Option<u64>,
    pub free_mib: Option<u64>,
}

impl<'a> InitDevice<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        static LINE: Pattern =
            Pattern::new(",", r"(?i)device (\d+):([^,]*),( compute capability)?");
        static CHIP: Pattern = Pattern::new("", r"(?i)[ ,:](gfx[^ ,:]*)");
        static VRAM: Pattern = Pattern::new("", r"(?i)VRAM: ?(\d+) ?MiB(?: \( ?(\d+) ?MiB)?");
        let [index, name, capability] = LINE.captures(line)?;
        let [total, free] = VRAM.captures(line).unwrap_or_default();
        Some(Self {
            index: index.parse().ok()?,
            name: shortened(name.trim()),
            is_cuda: !capability.is_empty(),
            chip: CHIP.captures(line).map(|[chip]| chip),
            total_mib: gpu_mib(total),
            free_mib: gpu_mib(free),
        })
    }
}
