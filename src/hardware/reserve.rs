//! The memory of a card that llama.cpp's buffers cannot have. `docs/hardware.md` has the
//! measurements; every rule here errs towards less usable memory.

use super::System;

/// The CUDA context and small pools: a fixed part, and a part for each multiprocessor.
const CONTEXT_MIB: u64 = 128;
const CONTEXT_MIB_PER_MULTIPROCESSOR: u64 = 4;

/// What Windows keeps back, even when nvidia-smi shows nothing in use.
const WINDOWS_MIB: u64 = 1024;

/// A Linux desktop gets a ninth of the card, within these bounds.
const LEAST_DESKTOP_MIB: u64 = 512;
const MOST_DESKTOP_MIB: u64 = 1700;

/// What a running llama.cpp holds outside its buffers.
pub(crate) fn context_mib(multiprocessors: u32) -> u64 {
    CONTEXT_MIB + CONTEXT_MIB_PER_MULTIPROCESSOR * u64::from(multiprocessors)
}

/// What the operating system and its desktop hold.
pub(crate) fn system_mib(system: System, total_mib: u64) -> u64 {
    match system {
        System::LinuxHeadless => 0,
        System::LinuxDesktop => (total_mib / 9).clamp(LEAST_DESKTOP_MIB, MOST_DESKTOP_MIB),
        System::Windows => WINDOWS_MIB,
    }
}

/// What CUDA sees of nvidia-smi's total, where no log says. No log shows a wider gap.
pub(crate) fn estimated_cuda_total_mib(smi_total_mib: u64, system: System) -> u64 {
    let hidden_by_driver = match system {
        System::Windows => 32,
        System::LinuxHeadless | System::LinuxDesktop => 400 + smi_total_mib / 160,
    };
    smi_total_mib.saturating_sub(hidden_by_driver)
}
