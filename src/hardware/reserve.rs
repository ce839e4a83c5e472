//! The memory of a card that llama.cpp's buffers cannot have. `docs/hardware.md` has the
//! measurements; every rule here errs towards less usable memory.

use super::System;

/// What Windows keeps back, even when nvidia-smi shows nothing in use.
const WINDOWS_MIB: u64 = 1024;

/// A Linux desktop gets a ninth of the card, within these bounds.
const MIN_DESKTOP_MIB: u64 = 512;
const MAX_DESKTOP_MIB: u64 = 1700;

/// What the operating system and its desktop hold.
pub(crate) fn system_mib(system: System, total_mib: u64) -> u64 {
    match system {
        // Metal's limit is for one program.
        System::LinuxHeadless | System::MacOs | System::MacOs26 => 0,
        System::LinuxDesktop => (total_mib / 9).clamp(MIN_DESKTOP_MIB, MAX_DESKTOP_MIB),
        System::Windows => WINDOWS_MIB,
    }
}

/// What CUDA sees of nvidia-smi's total, where no log says. No log shows a wider gap.
pub(crate) fn estimated_cuda_total_mib(smi_total_mib: u64, system: System) -> u64 {
    let hidden_by_driver = match system {
        System::Windows => 32,
        _ => 400 + smi_total_mib / 160,
    };
    smi_total_mib.saturating_sub(hidden_by_driver)
}
