//! The machine that a model runs on: its GPUs, RAM and CPU cores, from presets or pasted output.

mod card;
mod card_name;
mod catalogue;
mod cpu_layout;
mod gpu;
mod machine;
mod paste;
mod pinning;
mod ram;
mod reserve;
mod system;

pub use card::Card;
pub use card_name::CardError;
pub use cpu_layout::{CPU_PRESETS, CpuLayout, CpuPreset};
pub use gpu::Gpu;
pub use machine::Machine;
pub use paste::{FoundGpu, MAX_PASTE_BYTES, PASTE_COMMAND, PasteError, Report, read_paste};
pub use pinning::{Core, MAX_CPUS, Pinning};
pub use ram::{RAM_KINDS, RamKind, expected_read_gb_s};
pub use system::System;
