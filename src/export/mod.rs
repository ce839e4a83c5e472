//! Plans as text. Whatever comes from a file, a link or a user stays text in each format.

mod apps;
mod build;
mod clients;
mod compose;
mod download;
mod format;
mod llama_swap;
mod posix;
mod powershell;
mod preset;
mod servers;
mod systemd;
mod yaml;

pub use apps::{create_lines, download_line, name_in_app, variable_lines};
pub use download::Downloads;
pub use format::Format;
pub use posix::{posix_line, quote};
pub use servers::{Servers, require_own_addresses};

use crate::app::Settings;
use crate::diagnostic::ExportProblem;
use crate::engine::{Flag, Property};
use crate::gguf::{file_name, file_stem};
use crate::hardware::{Pinning, System};
use crate::launch::{Launch, Syntax, Word, WrittenFlag, powershell_literal};
use crate::plan::{Plan, Role};
use crate::units::{Bytes, Tokens};

pub const DEFAULT_PROGRAM: &str = "llama-server";
/// The one program that llama.cpp's installer ships. Its `serve` is llama-server.
pub const COMBINED_PROGRAM: &str = "llama";

/// A plan with what it takes to start it.
#[derive(Clone, Debug, PartialEq)]
pub struct Job {
    pub launch: Launch,
    /// The path of `llama-server` or of `llama`.
    pub program: String,
    /// What clients and model routers call it.
    pub name: String,
    /// For a launch that Ollama or LM Studio starts.
    pub settings: Option<Settings>,
    /// What the app calls the model, where it has it or can fetch it.
    pub name_in_app: Option<String>,
    pub role: Role,
    pub sees_images: bool,
    /// The tokens that one chat can hold.
    pub context: Tokens,
    /// The weights that it loads at its start.
    pub weights: Bytes,
    /// For `taskset -c`.
    pub cpu_list: Option<String>,
    pub lock_limit_kib: Option<u64>,
}

impl Job {
    /// The pinning brings the thread counts and the `taskset` list.
    pub fn new(plan: &Plan, program: &str, pinning: Option<&Pinning>) -> Self {
        let mut launch = plan.launch.clone();
        if let Some(pinning) = pinning {
            for (flag, count) in [
                (Flag::Threads, pinning.threads),
                (Flag::ThreadsBatch, pinning.threads_batch),
            ] {
                if !launch.has(flag) {
                    launch.kept.push(flag.with(count));
                }
            }
        }
        let file = launch.model.as_deref().map_or("model", file_stem);
        let name = launch.aliases().next().unwrap_or(file).to_owned();
        let footprint = &plan.footprint;
        Self {
            name,
            settings: plan.app.as_ref().map(|it| it.settings.clone()),
            name_in_app: None,
            program: program.strip_suffix(" serve").unwrap_or(program).into(),
            role: match launch.serves_embeddings() {
                true if launch.has(Flag::Rerank) => Role::Reranking,
                true => Role::Embedding,
                false => Role::Chat,
            },
            sees_images: plan.sees_images || launch.has(Flag::MmprojUrl),
            context: plan.context,
            weights: footprint.host.model + footprint.gpus.iter().map(|gpu| gpu.model).sum(),
            cpu_list: pinning.and_then(Pinning::cpu_list),
            lock_limit_kib: launch
                .load_mode
                .locks()
                .then(|| footprint.host.lock_limit_kib()),
            launch,
        }
    }

    /// Puts `folder` in front of each relative path. Without a folder, such a path is an error.
    pub fn make_paths_full(&mut self, folder: Option<&str>) -> Result<(), ExportProblem> {
        let in_full = |path: &str| -> Result<String, ExportProblem> {
            if is_full_path(path) {
                return Ok(path.to_owned());
            }
            let folder = folder.ok_or(ExportProblem::RelativePath(path.into()))?;
            Ok(in_folder(folder, path.trim_start_matches("./")))
        };
        let launch = &mut self.launch;
        // With a repository for the draft, its path is one within that.
        let has_remote_draft = launch.has(Flag::SpecDraftHf);
        let draft = launch
            .speculation
            .draft_model
            .as_mut()
            .filter(|_| !has_remote_draft);
        let program = self
            .program
            .contains(['/', '\\'])
            .then_some(&mut self.program);
        for path in [
            launch.model.as_mut(),
            launch.projector.as_mut(),
            draft,
            program,
        ]
        .into_iter()
        .flatten()
        {
            *path = in_full(path)?;
        }
        let overridden = self.settings.iter_mut().flat_map(|it| &mut it.added_flags);
        for flag in launch.kept.iter_mut().chain(overridden) {
            if flag.has(Property::Path) || flag.has(Property::ScaledPaths) {
                let paths = flag.value().split(|c| c == ',' && flag.has(Property::List));
                flag.values = vec![paths.map(in_full).collect::<Result<Vec<_>, _>>()?.join(",")];
            }
        }
        Ok(())
    }

    /// `serve`, where the program needs it.
    pub fn subcommand(&self) -> Option<&'static str> {
        let name = file_name(&self.program).to_ascii_lowercase();
        (name.trim_end_matches(".exe") == COMBINED_PROGRAM).then_some("serve")
    }

    pub fn variables(&self) -> impl Iterator<Item = (&str, &str)> {
        self.launch
            .environment
            .iter()
            .filter_map(|entry| entry.split_once('='))
    }

    /// The `llama-bench` beside the program, with the variables that decide which cards it sees.
    pub fn bench_program(&self, syntax: Syntax) -> String {
        let name = file_name(&self.program);
        let folder = &self.program[..self.program.len() - name.len()];
        let program = match self.subcommand() {
            Some(_) => format!("{} bench", syntax.word(Word::path(&self.program))),
            None => syntax.word(Word::path(&format!("{folder}llama-bench"))),
        };
        let mut line = String::new();
        for (name, value) in self
            .variables()
            .filter(|(name, _)| !name.starts_with("LLAMA_"))
        {
            line += &match syntax {
                Syntax::PowerShell => format!("$env:{name} = {}; ", powershell_literal(value)),
                _ => format!("{name}={} ", syntax.text(value)),
            };
        }
        let is_called = syntax == Syntax::PowerShell && !folder.is_empty();
        line + if is_called { "& " } else { "" } + &program
    }

    fn program_text(&self, syntax: Syntax) -> String {
        let program = syntax.word(Word::path(&self.program));
        self.subcommand()
            .map_or(program.clone(), |verb| format!("{program} {verb}"))
    }

    /// The program, behind `taskset` where there is a list for it.
    fn pinned_program_text(&self, syntax: Syntax) -> String {
        let program = self.program_text(syntax);
        match &self.cpu_list {
            Some(list) if !syntax.is_windows() => {
                format!("taskset -c {} {program}", syntax.text(list))
            }
            _ => program,
        }
    }
}

/// From the home folder, the root or a Windows drive.
fn is_full_path(path: &str) -> bool {
    Word::path(path) != Word::Text(path)
        || path.starts_with(['/', '\\'])
        || path.get(1..2) == Some(":")
}

/// With the separator that the folder has.
pub fn in_folder(folder: &str, path: &str) -> String {
    if folder.contains('\\') {
        format!(
            "{}\\{}",
            folder.trim_end_matches('\\'),
            path.replace('/', "\\")
        )
    } else {
        format!("{}/{path}", folder.trim_end_matches('/'))
    }
}

fn quoted_flags(flags: &[WrittenFlag], syntax: Syntax) -> Vec<String> {
    flags.iter().map(|flag| syntax.flag(flag)).collect()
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
            System::Windows => Self::PowerShell,
            _ => Self::Posix,
        }
    }

    pub(crate) fn syntax(self) -> Syntax {
        match self {
            Self::Posix => Syntax::Posix,
            Self::PowerShell => Syntax::PowerShell,
        }
    }
}

/// The command on one line, or why this shell cannot hold it.
pub fn command_line(job: &Job, shell: Shell) -> Result<String, ExportProblem> {
    match shell {
        Shell::Posix => Ok(posix_line(job)),
        Shell::PowerShell => powershell::line(job),
    }
}
