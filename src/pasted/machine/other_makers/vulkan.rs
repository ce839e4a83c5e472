//! Vulkan's devices, in its own order, from llama.cpp's banner and from `vulkaninfo`. Neither gives a size.

use crate::backend::{Backend, DeviceName};
use crate::pasted::machine::FoundGpu;
use crate::pasted::machine::text::{Line, integer};

/// "ggml_vulkan: 1 = AMD Radeon AI PRO R9700 (RADV GFX1201) (radv) | uma: 0 | fp16: 1 | ..."
pub fn banner(lines: &[Line]) -> Vec<FoundGpu> {
    let device = |line: &Line| {
        let (number, rest) = line.text.split_once("ggml_vulkan: ")?.1.split_once(" = ")?;
        let (description, details) = rest.split_once(" | uma: ")?;
        let name = description.split(" (").next()?;
        Some(FoundGpu {
            is_integrated: details.starts_with('1'),
            backend: Some(Backend::Vulkan),
            device: Some(DeviceName {
                backend: Backend::Vulkan,
                number: integer(number)?.try_into().ok()?,
            }),
            ..FoundGpu::printed(line.as_printed(name), None, None)
        })
    };
    super::listings::each_once(lines.iter().filter_map(device))
}

/// Each device has a `deviceType`, and then a `deviceName`. llvmpipe is the CPU.
pub fn vulkaninfo(lines: &[Line]) -> Vec<FoundGpu> {
    let (mut gpus, mut kind) = (Vec::new(), None);
    for line in lines {
        match line.text.split_once(" = ") {
            Some(("devicetype", value)) => kind = Some(value),
            Some(("devicename", name)) => {
                if let Some(kind) = kind.take().filter(|kind| kind.ends_with("_gpu")) {
                    gpus.push(FoundGpu {
                        is_integrated: kind.contains("integrated"),
                        ..FoundGpu::printed(line.as_printed(name), None, None)
                    });
                }
            }
            _ => {}
        }
    }
    gpus
}
