//! The files that a plan can be saved as.

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantArray};

use super::{Job, Shell, build, clients, compose, llama_swap, posix, powershell, preset, systemd};
use crate::diagnostic::ExportProblem;
use crate::hardware::Machine;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Format {
    #[strum(serialize = "sh")]
    Shell,
    #[strum(serialize = "powershell")]
    PowerShell,
    Systemd,
    Compose,
    LlamaSwap,
    Preset,
    ClaudeCode,
    Opencode,
    Pi,
    Build,
}

impl Format {
    /// Every format, in the order of a menu.
    pub const ALL: [Self; Self::VARIANTS.len()] = *Self::VARIANTS.first_chunk().unwrap();

    /// Its name in links and for `--export`.
    pub fn key(self) -> &'static str {
        self.into()
    }

    pub fn from_key(key: &str) -> Option<Self> {
        key.trim().parse().ok()
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Shell => "POSIX shell",
            Self::PowerShell => "PowerShell",
            Self::Systemd => "systemd unit",
            Self::Compose => "Docker Compose",
            Self::LlamaSwap => "llama-swap",
            Self::Preset => "Models preset",
            Self::ClaudeCode => "Claude Code",
            Self::Opencode => "opencode",
            Self::Pi => "Pi",
            Self::Build => "Build llama.cpp",
        }
    }

    pub fn file_name(self) -> &'static str {
        match self {
            Self::Shell => "run-model.sh",
            Self::PowerShell => "run-model.ps1",
            Self::Systemd => "llama-server.service",
            Self::Compose => "compose.yaml",
            Self::LlamaSwap => "llama-swap.yaml",
            Self::Preset => "models.ini",
            Self::ClaudeCode => "llamacpp.settings.json",
            Self::Opencode => "opencode.json",
            Self::Pi => "models.json",
            Self::Build => "build-llama.sh",
        }
    }

    /// What to do with the file.
    pub fn usage(self) -> &'static str {
        match self {
            Self::Shell => "Run it with sh run-model.sh.",
            Self::PowerShell => {
                "Run it with powershell -ExecutionPolicy Bypass -File run-model.ps1."
            }
            Self::Systemd => "Save it in ~/.config/systemd/user/, with the models' folder set.",
            Self::Compose => {
                "Save it beside the model, or set the models' folder, and run docker compose up."
            }
            Self::LlamaSwap => "Add the entry to llama-swap's configuration.",
            Self::Preset => {
                "For llama-server's own router; its first lines show how to start that."
            }
            Self::ClaudeCode => "Run claude --settings with this file's path.",
            Self::Opencode => "Merge it into ~/.config/opencode/opencode.json.",
            Self::Pi => "Merge it into ~/.pi/agent/models.json.",
            Self::Build => "It needs git, cmake and the GPU's toolkit.",
        }
    }

    /// The file's text, or why this format cannot hold the job.
    pub fn write(self, job: &Job, machine: &Machine) -> Result<String, ExportProblem> {
        let mut job = job.clone();
        // Only Linux has taskset, and the CPU numbers of WSL2 select no cores.
        job.cpu_list.take_if(|_| !machine.system.has_taskset());
        let job = &job;
        Ok(match self {
            Self::Shell => posix::script(job),
            Self::PowerShell => powershell::script(job)?,
            Self::Systemd if machine.system.is_macos() => {
                return Err(ExportProblem::NoSystemd);
            }
            Self::Systemd => systemd::unit(job),
            Self::LlamaSwap => llama_swap::file(job, machine.system)?,
            Self::Compose => compose::file(job, machine)?,
            Self::Preset => preset::file(job, Shell::of(machine.system))?,
            Self::ClaudeCode => clients::claude_code(job),
            Self::Opencode => clients::opencode(job),
            Self::Pi => clients::pi(job),
            Self::Build => build::lines(&job.launch, machine),
        })
    }
}
