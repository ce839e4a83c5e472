//! The operating system, as far as it changes how much of a card is usable.

use strum::VariantArray;

/// What else holds memory on the GPU.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    serde::Serialize,
    serde::Deserialize,
    strum::EnumString,
    strum::IntoStaticStr,
    VariantArray,
)]
#[strum(ascii_case_insensitive)]
pub enum System {
    /// Linux with no display on the card.
    #[default]
    #[strum(serialize = "linux")]
    LinuxHeadless,
    /// Linux with a desktop drawn by the card.
    #[strum(serialize = "desktop")]
    LinuxDesktop,
    /// Windows, WSL2 included.
    #[strum(serialize = "windows")]
    Windows,
    /// A macOS that may be older than 26, and so may give the GPU less of the RAM.
    #[strum(to_string = "macos", serialize = "mac", serialize = "macos-15")]
    MacOs,
    #[strum(serialize = "macos-26")]
    MacOs26,
}

impl System {
    /// Every system, in the order of a menu.
    pub const ALL: [Self; 5] = *Self::VARIANTS.first_chunk().unwrap();

    /// The stable name used in links and options.
    pub fn key(self) -> &'static str {
        self.into()
    }

    /// The name shown to people.
    pub fn label(self) -> &'static str {
        match self {
            Self::LinuxHeadless => "Linux, headless",
            Self::LinuxDesktop => "Linux desktop",
            Self::Windows => "Windows",
            Self::MacOs => "macOS",
            Self::MacOs26 => "macOS 26 or later",
        }
    }

    pub fn is_macos(self) -> bool {
        matches!(self, Self::MacOs | Self::MacOs26)
    }

    /// Only Linux has it.
    pub fn has_taskset(self) -> bool {
        matches!(self, Self::LinuxHeadless | Self::LinuxDesktop)
    }

    /// The system with this key, in any letter case.
    pub fn from_key(key: &str) -> Option<Self> {
        key.trim().parse().ok()
    }
}
