//! Vulkan's devices, in its own order, from llama.cpp's log and from `vulkaninfo`. Neither gives a size.

use crate::backend::{Backend, DeviceName};
use crate::pasted::fields::Pattern;
use crate::pasted::machine::FoundGpu;
use crate::pasted::text::Line;

/// "ggml_vulkan: 1 = AMD Radeon AI PRO R9700 (RADV GFX1201) (radv) | uma: 0 | fp16: 1 | ..."
pub fn init_device(line: &Line) -> Option<FoundGpu> {
    static LINE: Pattern = Pattern::new(
        "ggml_vulkan: ",
        r"ggml_vulkan: (\d+) = (.*?)(?: \(.*)? \| uma: (.)",
    );
    let [number, name, uma] = LINE.captures(&line.text)?;
    let (backend, number) = (Backend::Vulkan, number.parse().ok()?);
    Some(FoundGpu {
        is_integrated: uma == "1",
        backend: Some(backend),
        device: Some(DeviceName { backend, number }),
        ..FoundGpu::from_other_tool(line.as_printed(name), None, None)
    })
}

/// Each device has a `deviceType`, and then a `deviceName`. llvmpipe is the CPU.
pub fn vulkaninfo(lines: &[Line]) -> Vec<FoundGpu> {
    let (mut gpus, mut kind) = (Vec::new(), None);
    for line in lines {
        if let Some(value) = line.value_of("devicetype") {
            kind = Some(value);
        } else if let Some(name) = line.value_of("devicename")
            && let Some(kind) = kind.take()
            && kind.ends_with("_gpu")
        {
            gpus.push(FoundGpu {
                is_integrated: kind.contains("integrated"),
                ..FoundGpu::from_other_tool(line.as_printed(name), None, None)
            });
        }
    }
    gpus
}
