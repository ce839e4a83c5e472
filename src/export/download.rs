//! Getting a repository's files: ahead of time, or by llama-server itself.

use super::{Job, Shell};
use crate::diagnostic::ExportProblem;
use crate::engine::Flag;
use crate::gguf::ShardName;
use crate::hub::{DEFAULT_ENDPOINT, RepositoryFile};
use crate::launch::{Word, powershell_literal};

/// The files of a launch that are still on the hub.
#[derive(Clone, Copy, Debug, Default)]
pub struct Downloads<'a> {
    pub model: Option<&'a RepositoryFile>,
    pub projector: Option<&'a RepositoryFile>,
    pub draft: Option<&'a RepositoryFile>,
    /// A mirror of the hub.
    pub endpoint: Option<&'a str>,
}

impl Downloads<'_> {
    fn files(&self) -> Vec<&RepositoryFile> {
        [self.model, self.projector, self.draft]
            .into_iter()
            .flatten()
            .collect()
    }

    pub fn is_empty(&self) -> bool {
        self.files().is_empty()
    }

    fn mirror(&self) -> Option<&str> {
        let endpoint = self.endpoint?.trim().trim_end_matches('/');
        (!endpoint.is_empty() && endpoint != DEFAULT_ENDPOINT).then_some(endpoint)
    }

    /// Downloads just these files, with all their shards, into `folder`. Each repository has a line.
    pub fn command(&self, folder: &str, shell: Shell) -> String {
        let syntax = shell.syntax();
        let mirror = self.mirror().map(|url| match shell {
            Shell::Posix => format!("HF_ENDPOINT={} ", syntax.text(url)),
            Shell::PowerShell => format!("$env:HF_ENDPOINT = {}; ", powershell_literal(url)),
        });
        let mut files = self.files();
        let mut lines = Vec::new();
        while let Some(first) = files.first().copied() {
            let is_beside = |file: &&RepositoryFile| {
                file.repository == first.repository && file.revision == first.revision
            };
            let paths: Vec<String> = files
                .iter()
                .copied()
                .filter(is_beside)
                .flat_map(|file| ShardName::siblings(&file.path))
                .collect();
            files.retain(|file| !is_beside(file));

            let mut words = vec!["hf download".to_owned(), syntax.text(&first.repository)];
            if first.revision != RepositoryFile::MAIN {
                words.push(syntax.text(&format!("--revision={}", first.revision)));
            }
            words.extend([
                "--local-dir".into(),
                syntax.word(Word::path(if folder.is_empty() { "." } else { folder })),
            ]);
            // A name that starts with a dash must not be read as an option.
            if paths.iter().any(|path| path.starts_with('-')) {
                words.push("--".into());
            }
            words.extend(paths.iter().map(|path| syntax.text(path)));
            lines.push(mirror.clone().unwrap_or_default() + &words.join(" "));
        }
        lines.join("\n")
    }

    /// The same job, with llama-server fetching the files (`common_models_handler_apply`).
    pub fn fetching(&self, job: &Job) -> Result<Job, ExportProblem> {
        let mut job = job.clone();
        let (launch, mut flags) = (&mut job.launch, Vec::new());
        let url = |file: &RepositoryFile| file.url(self.mirror().unwrap_or(DEFAULT_ENDPOINT));
        if let Some(model) = self.model {
            launch.model = None;
            if model.revision == RepositoryFile::MAIN {
                flags.extend([
                    Flag::HfRepo.with(&model.repository),
                    Flag::HfFile.with(&model.path),
                ]);
            } else {
                flags.push(Flag::ModelUrl.with(url(model)));
            }
            // Left to itself, -hf adds a projector that the plan has not counted.
            if launch.projector.is_none() {
                flags.push(Flag::NoMmproj.switch());
            }
        }
        if let Some(projector) = self.projector
            && launch.projector.is_some()
        {
            launch.projector = None;
            flags.push(Flag::MmprojUrl.with(url(projector)));
        }
        if let Some(draft) = self.draft
            && launch.speculation.draft_model.is_some()
        {
            if draft.revision != RepositoryFile::MAIN {
                return Err(ExportProblem::DraftOnOtherBranch);
            }
            // With a repository for the draft, --model-draft names the file within it.
            launch.speculation.draft_model = Some(draft.path.clone());
            flags.push(Flag::SpecDraftHf.with(&draft.repository));
        }
        if let Some(mirror) = self.mirror()
            && !flags.is_empty()
        {
            launch.environment.push(format!("MODEL_ENDPOINT={mirror}/"));
        }
        launch.kept.splice(0..0, flags);
        Ok(job)
    }
}
