//! Ollama's Modelfile and commands, and LM Studio's configuration file.

use serde_json::json;

use super::{Job, Shell, is_full_path};
use crate::app::{Settings, lm_studio, ollama};
use crate::diagnostic::AppProblem;
use crate::engine::{App, Flag};
use crate::gguf::{ShardName, file_name};
use crate::hardware::System;
use crate::hub::RepositoryFile;

/// Ollama's limit for a name and for a tag.
const MAX_NAME: usize = 80;

fn is_name_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_-.".contains(c)
}

/// The file's name for `ollama pull` or `lms get`, which fetch a repository's projector with it. `None` where they cannot.
pub fn name_in_app(app: App, file: &RepositoryFile) -> Option<String> {
    let name = file_name(&file.path);
    if file.revision != RepositoryFile::MAIN || !name.chars().all(is_name_character) {
        return None;
    }
    match app {
        App::Ollama if name.len() > MAX_NAME || ShardName::parse(name).is_some() => None,
        App::Ollama => Some(format!("hf.co/{}:{name}", file.repository)),
        App::LmStudio => Some(format!(
            "https://huggingface.co/{}/blob/main/{}",
            file.repository, file.path
        )),
    }
}

pub fn download_line(app: App, file: &RepositoryFile, shell: Shell) -> Option<String> {
    let verb = match app {
        App::Ollama => "ollama pull",
        App::LmStudio => "lms get",
    };
    Some(format!(
        "{verb} {}",
        shell.syntax().text(&name_in_app(app, file)?)
    ))
}

/// A Modelfile has no escapes, and takes a bare name that is no file for a model to pull.
fn file_line(instruction: &str, path: &str) -> Result<String, AppProblem> {
    if path.contains(|c: char| c.is_control() || (c.is_whitespace() && c != ' '))
        || path.ends_with(' ')
    {
        return Err(AppProblem::BadPath(path.into()));
    }
    let names_folder = is_full_path(path) || path.starts_with('.');
    Ok(format!(
        "{instruction} {}{path}\n",
        if names_folder { "" } else { "./" }
    ))
}

pub(super) fn modelfile(job: &Job, settings: &Settings) -> Result<String, AppProblem> {
    let launch = &job.launch;
    let model = launch.model.as_deref().unwrap_or_default();
    let (mut text, mut settings) = (String::new(), settings.clone());
    if let Some(name) = &job.name_in_app {
        settings = settings.inheriting_nothing();
        text += &format!("FROM {name}\n");
    } else {
        let projector = launch.projector.clone().filter(|it| it != model);
        for path in ShardName::siblings(model).into_iter().chain(projector) {
            text += &file_line("FROM", &path)?;
        }
    }
    let draft = launch
        .speculation
        .draft_model
        .as_deref()
        .map(|it| ("DRAFT", it));
    for (instruction, path) in launch
        .values_of(Flag::Lora)
        .map(|it| ("ADAPTER", it))
        .chain(draft)
    {
        text += &file_line(instruction, path)?;
    }
    let lines = |of_server: bool| {
        let fields = settings
            .all()
            .filter(|(field, _)| field.is_variable == of_server);
        String::from_iter(fields.map(|(field, value)| ollama::line(field, value) + "\n"))
    };
    text += &lines(false);
    if !lines(true).is_empty() {
        text += "# A Modelfile cannot set these. Give them to the Ollama server, where they hold for every model.\n";
    }
    Ok(text + &lines(true))
}

/// Makes a model of the Modelfile, and starts a chat.
pub fn create_lines(job: &Job) -> String {
    let base = job
        .name_in_app
        .as_deref()
        .filter(|it| !it.contains('/'))
        .unwrap_or(&job.name);
    let name = base.to_lowercase().replace(|c| !is_name_character(c), "-");
    let name = String::from_iter(
        name.trim_start_matches(['-', '.'])
            .chars()
            .take(MAX_NAME - 12),
    );
    let name = format!(
        "{}-{}",
        if name.is_empty() { "model" } else { &name },
        job.context.0
    );
    format!("ollama create {name} -f Modelfile\nollama run {name}")
}

/// What to do, and with which text. `None` if the server needs no variables.
pub fn variable_lines(settings: &Settings, system: System) -> Option<(&'static str, String)> {
    let (how, start, line): (_, _, fn(&String) -> String) = if system.is_macos() {
        ("Run this, and restart Ollama", None, |it| {
            format!("launchctl setenv {}", it.replace('=', " "))
        })
    } else if system == System::Windows {
        (
            "Quit Ollama, run this, and start it from the Start menu",
            None,
            |it| format!("setx {}", it.replace('=', " ")),
        )
    } else {
        (
            "Add this with sudo systemctl edit ollama, and run sudo systemctl restart ollama",
            Some("[Service]".to_owned()),
            |it| format!("Environment=\"{it}\""),
        )
    };
    let variables = settings.all().filter(|(field, _)| field.is_variable);
    let variables = Vec::from_iter(variables.map(|(field, value)| ollama::setting(field, value)));
    variables.first()?;
    Some((
        how,
        Vec::from_iter(start.into_iter().chain(variables.iter().map(line))).join("\n"),
    ))
}

pub(super) fn lm_studio_file(settings: &Settings) -> String {
    let file = json!({"preset": "", "operation": {"fields": []}, "load": {"fields": lm_studio::entries(settings)}});
    format!("{file:#}\n")
}
