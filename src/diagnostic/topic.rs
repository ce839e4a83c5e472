//! Links into the guide.

/// Where the guide explains a message or a setting.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Topic {
    Accuracy,
    Architectures,
    /// A back end whose figures are not compared with llama.cpp's.
    UnverifiedBackend,
    Backends,
    Batch,
    Building,
    CacheTypes,
    Checking,
    Clients,
    Context,
    Download,
    Engines,
    Hardware,
    Locking,
    Macs,
    Memory,
    Offloading,
    Quantizations,
    Ram,
    SeveralGpus,
    SharedRam,
    Speculation,
    Speed,
    Thinking,
    Threads,
    Vision,
}

impl Topic {
    /// A page of `docs/`, and maybe a heading.
    pub fn address(self) -> &'static str {
        match self {
            Self::Accuracy => "accuracy.html",
            Self::Architectures => "accuracy.html#architectures",
            Self::Backends => "amd-and-intel.html",
            Self::Macs => "macs.html",
            Self::SharedRam => "amd-and-intel.html#shared-ram",
            Self::UnverifiedBackend => "amd-and-intel.html#how-far-it-is-checked",
            Self::Batch => "batches.html",
            Self::Building => "building.html",
            Self::CacheTypes => "cache-types.html",
            Self::Checking => "checking.html",
            Self::Clients => "clients.html",
            Self::Context => "memory.html#context",
            Self::Download => "quantizations.html#downloading-just-one",
            Self::Engines => "building.html#engines",
            Self::Hardware => "hardware.html",
            Self::Locking => "cpu.html#loading-and-locking",
            Self::Memory => "memory.html",
            Self::Offloading => "offloading.html",
            Self::Quantizations => "quantizations.html",
            Self::Ram => "memory.html#ram",
            Self::SeveralGpus => "offloading.html#several-gpus",
            Self::Speculation => "vision-thinking-mtp.html#mtp-and-draft-models",
            Self::Speed => "speed.html",
            Self::Thinking => "vision-thinking-mtp.html#thinking",
            Self::Threads => "cpu.html#threads-and-pinning",
            Self::Vision => "vision-thinking-mtp.html#vision",
        }
    }
}
