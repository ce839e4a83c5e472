//! The operating system, as far as it changes how much of a card is usable.

/// What else holds memory on the GPU.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum System {
    /// Linux with no display on the card.
    #[default]
    LinuxHeadless,
    /// Linux with a desktop drawn by the card.
    LinuxDesktop,
    /// Windows, WSL2 included.
    Windows,
}

impl System {
    /// Every system, in the order of a menu.
    pub const ALL: [Self; 3] = [Self::LinuxHeadless, Self::LinuxDesktop, Self::Windows];

    /// The stable name used in links and options.
    pub fn key(self) -> &'static str {
        match self {
            Self::LinuxHeadless => "linux",
            Self::LinuxDesktop => "desktop",
            Self::Windows => "windows",
        }
    }

    /// The name shown to people.
    pub fn label(self) -> &'static str {
        match self {
            Self::LinuxHeadless => "Linux, headless",
            Self::LinuxDesktop => "Linux desktop",
            Self::Windows => "Windows",
        }
    }

    /// The system with this key, in any letter case.
    pub fn from_key(key: &str) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|system| system.key().eq_ignore_ascii_case(key.trim()))
    }
}
