//! Plans as text. Whatever comes from a file, a link or a user stays text in each format.

mod build;
mod clients;
mod download;

mod llama_swap;
mod posix;
mod powershell;
mod preset;
mod systemd;

pub use download::{download_command, launch_from_hub};
pub use llama_swap::llama_swap_fleet;
pub use posix::{posix_line, quote};

use crate::hardware::{Machine, Pinning};
use crate::launch::{Flag, Launch};
use crate::plan::Plan;

pub const DEFAULT_PROGRAM: &str = "llama-server";
/// The flags whose value is a path, in which a leading `~/` means the home folder.
const PATH_FLAGS: [&str; 4] = ["--model", "--mmproj", "--model-draft", "--api-key-file"];

/// A plan with what it takes to start it.
#[derive(Clone, Debug, PartialEq)]
pub struct Job {
    pub launch: Launch,
    pub program: String,
    /// What clients and model routers call it.
    pub name: String,
    /// For `taskset -c`.
    pub cpu_list: Option<String>,
    pub lock_limit_kib: Option<u64>,
}

/// One word of a command.
#[derive(Clone, Copy)]
enum Word<'a> {
    Text(&'a str),
    /// The rest of a path after the home folder, from its slash on.
    InHome(&'a str),
}

impl<'a> Word<'a> {
    fn path(path: &'a str) -> Self {
        path.strip_prefix('~')
            .filter(|rest| rest.starts_with(['/', '\\']))
            .map_or(Self::Text(path), Self::InHome)
    }

    fn of(flag: &'a Flag) -> impl Iterator<Item = Self> {
        flag.words().map(|word| {
            if PATH_FLAGS.contains(&flag.name.as_str()) {
                Self::path(word)
            } else {
                Self::Text(word)
            }
        })
    }
}

/// Each flag with its values, quoted for one format.
fn quoted_flags(flags: &[Flag], quote: fn(Word) -> String) -> Vec<String> {
    flags
        .iter()
        .map(|flag| Word::of(flag).map(quote).collect::<Vec<_>>().join(" "))
        .collect()
}

impl Job {
    /// The pinning brings the thread counts and the `taskset` list.
    pub fn new(plan: &Plan, program: &str, pinning: Option<&Pinning>) -> Self {
        let mut launch = plan.launch.clone();
        for (name, count) in pinning.iter().flat_map(|it| {
            [
                ("--threads", it.threads),
                ("--threads-batch", it.threads_batch),
            ]
        }) {
            if launch.value_of(name).is_none() {
                launch.kept.push(Flag::with(name, &count));
            }
        }
        Self {
            name: launch.value_of("--alias").unwrap_or("model").into(),
            program: program.into(),
            cpu_list: pinning.and_then(Pinning::cpu_list),
            lock_limit_kib: launch
                .load_mode
                .locks()
                .then(|| plan.footprint.host.lock_limit_kib()),
            launch,
        }
    }

    /// `taskset` and its list, where there is one, and the program.
    fn leading_words(&self) -> Vec<Word<'_>> {
        let taskset = self
            .cpu_list
            .iter()
            .flat_map(|list| ["taskset", "-c", list].map(Word::Text));
        taskset.chain([Word::path(&self.program)]).collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Format {
    Shell,
    PowerShell,
    Systemd,
    LlamaSwap,
    Preset,
    ClaudeCode,
    Opencode,
    Pi,
    Build,
}

impl Format {
    pub const ALL: [Self; 9] = {
        use Format::*;
        [
            Shell, PowerShell, Systemd, LlamaSwap, Preset, ClaudeCode, Opencode, Pi, Build,
        ]
    };

    /// Its key, its name for people, its file's name, and where that goes.
    pub fn about(self) -> (&'static str, &'static str, &'static str, &'static str) {
        match self {
            Self::Shell => (
                "sh",
                "POSIX shell",
                "run-model.sh",
                "Run it with sh run-model.sh.",
            ),
            Self::PowerShell => (
                "powershell",
                "PowerShell",
                "run-model.ps1",
                "Windows numbers its CPUs otherwise, so this pins none.",
            ),
            Self::Systemd => (
                "systemd",
                "systemd unit",
                "llama-server.service",
                "Save it in ~/.config/systemd/user/, with the models' folder set.",
            ),
            Self::LlamaSwap => (
                "llama-swap",
                "llama-swap",
                "llama-swap.yaml",
                "Add the entry to llama-swap's configuration.",
            ),
            Self::Preset => (
                "preset",
                "Models preset",
                "models.ini",
                "For llama-server's own router; its first lines show how to start that.",
            ),
            Self::ClaudeCode => (
                "claude-code",
                "Claude Code",
                "llamacpp.settings.json",
                "Run claude --settings with this file's path.",
            ),
            Self::Opencode => (
                "opencode",
                "opencode",
                "opencode.json",
                "Merge it into ~/.config/opencode/opencode.json.",
            ),
            Self::Pi => (
                "pi",
                "Pi",
                "models.json",
                "Merge it into ~/.pi/agent/models.json.",
            ),
            Self::Build => (
                "build",
                "Build llama.cpp",
                "build-llama.sh",
                "It needs git, cmake and the CUDA toolkit.",
            ),
        }
    }

    pub fn from_key(key: &str) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|format| format.about().0.eq_ignore_ascii_case(key.trim()))
    }

    /// The file's text, or why this format cannot hold the job.
    pub fn write(self, job: &Job, machine: &Machine) -> Result<String, String> {
        Ok(match self {
            Self::Shell => posix::script(job),
            Self::PowerShell => powershell::script(job)?,
            Self::Systemd => systemd::unit(job),
            Self::LlamaSwap => llama_swap_fleet(std::slice::from_ref(job)),
            Self::Preset => preset::section(job)?,
            Self::ClaudeCode => clients::claude_code(job),
            Self::Opencode => clients::opencode(job),
            Self::Pi => clients::pi(job),
            Self::Build => build::lines(&job.launch, machine),
        })
    }
}
