//! Plans as text. Whatever comes from a file, a link or a user stays text in each format.

mod build;
mod clients;
mod download;
mod format;
mod llama_swap;
mod posix;
mod powershell;
mod preset;
mod systemd;

pub use download::{download_command, launch_from_hub};
pub use format::Format;
pub use llama_swap::llama_swap_fleet;
pub use posix::{posix_line, quote};

use crate::hardware::{Pinning, System};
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

/// What a command is pasted into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Shell {
    Posix,
    PowerShell,
}

impl Shell {
    pub fn of(system: System) -> Self {
        match system {
            System::LinuxHeadless | System::LinuxDesktop => Self::Posix,
            System::Windows => Self::PowerShell,
        }
    }
}

/// The command on one line, or why this shell cannot hold it.
pub fn command_line(job: &Job, shell: Shell) -> Result<String, String> {
    match shell {
        Shell::Posix => Ok(posix_line(job)),
        Shell::PowerShell => powershell::line(job),
    }
}
