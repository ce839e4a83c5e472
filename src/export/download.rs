//! Getting a repository's file: ahead of time, or by llama-server itself.

use super::{Job, Word, posix, quote};
use crate::gguf::ShardName;
use crate::hub::{DEFAULT_ENDPOINT, RepositoryFile};
use crate::launch::Flag;

/// Downloads just these files, with all their shards, into `folder`.
pub fn download_command(files: &[&RepositoryFile], folder: &str) -> String {
    let Some(first) = files.first() else {
        return String::new();
    };
    let paths = files
        .iter()
        .flat_map(|file| ShardName::siblings(&file.path));
    // A name that starts with a dash must not be read as an option.
    let paths: Vec<String> = paths.map(|path| quote(&path)).collect();
    let separator = if files.iter().any(|file| file.path.starts_with('-')) {
        "-- "
    } else {
        ""
    };
    let revision = match first.revision.as_str() {
        RepositoryFile::MAIN => String::new(),
        revision => format!("--revision={} ", quote(revision)),
    };
    let folder = if folder.is_empty() {
        ".".into()
    } else {
        posix::word(Word::path(folder))
    };
    format!(
        "hf download {} {revision}--local-dir {folder} {separator}{}",
        quote(&first.repository),
        paths.join(" ")
    )
}

/// The same job, with llama-server fetching the files.
pub fn launch_from_hub(
    job: &Job,
    model: &RepositoryFile,
    projector: Option<&RepositoryFile>,
) -> Job {
    let mut job = job.clone();
    let mut flags = match model.revision.as_str() {
        RepositoryFile::MAIN => vec![
            Flag::with("-hf", &model.repository),
            Flag::with("--hf-file", &model.path),
        ],
        _ => vec![Flag::with("--model-url", &model.url(DEFAULT_ENDPOINT))],
    };
    // Left to itself, -hf adds a projector that the plan has not counted.
    match projector {
        Some(file) => flags.extend(
            job.launch
                .projector
                .take()
                .map(|_| Flag::with("--mmproj-url", &file.url(DEFAULT_ENDPOINT))),
        ),
        None if job.launch.projector.is_none() => flags.push(Flag::switch("--no-mmproj")),
        None => {}
    }
    job.launch.model = None;
    job.launch.kept.splice(0..0, flags);
    job
}
