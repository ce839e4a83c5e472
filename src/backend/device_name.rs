//! What llama.cpp calls a GPU in `--device`, `--override-tensor` and its log.

use std::fmt;

use super::Backend;

/// Such as `CUDA0`, `Vulkan1` or `MTL0`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DeviceName {
    pub backend: Backend,
    pub number: u8,
}

impl DeviceName {
    /// `ggml_backend_dev_by_name` ignores letter case.
    pub fn parse(text: &str) -> Option<Self> {
        let (prefix, digits) = text.split_at(text.find(|c: char| c.is_ascii_digit())?);
        let has_prefix = |it: &&Backend| it.rules().device_prefix.eq_ignore_ascii_case(prefix);
        Some(Self {
            backend: *Backend::ALL.iter().find(has_prefix)?,
            number: digits.parse().ok()?,
        })
    }
}

impl fmt::Display for DeviceName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}", self.backend.rules().device_prefix, self.number)
    }
}

#[cfg(test)]
mod tests {
    use super::DeviceName;

    #[test]
    fn a_name_is_read_in_any_case_and_written_in_its_own() {
        let written = |text| DeviceName::parse(text).map(|name| name.to_string());
        for name in ["CUDA0", "ROCm1", "Vulkan2", "MTL0", "SYCL15"] {
            assert_eq!(
                DeviceName::parse(name),
                DeviceName::parse(&name.to_lowercase())
            );
            assert_eq!(written(name).as_deref(), Some(name));
        }
        for text in ["", "0", "CPU", "Vulkan", "MTL0_Mapped", "CUDA999", "é1"] {
            assert_eq!(written(text), None, "{text}");
        }
    }
}
