//! The launches of a file for `--models-preset`: one for each section.

use std::sync::LazyLock;

use regex::Regex;

use super::lead::names_model;
use super::lexer::Token;
use super::shell::{Script, syntax_of};
use super::written::{Frame, PresetFrame, Source};
use super::{Command, MAX_LAUNCHES};
use crate::diagnostic::{TextProblem, TextWarning};
use crate::engine::{Engine, Flag, Property};
use crate::launch::{PresetEntry, PresetSection, SHARED_SECTION, WrittenFlag};

const MAX_KEYS: usize = 256;

fn is_header(line: &str) -> bool {
    static HEADER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^\s*\[([^ \[;#][^;#]*)?\]\s*([;#]|$)").unwrap());
    HEADER.is_match(line)
}

fn has_known_key(line: &str) -> bool {
    let Some((key, _)) = line.split_once('=') else {
        return false;
    };
    let entry = PresetEntry {
        key: key.trim().to_owned(),
        value: String::new(),
    };
    let is_flag_name =
        key.starts_with(|c: char| c.is_ascii_lowercase() || c.is_whitespace()) && key.len() < 64;
    is_flag_name && entry.option().is_some()
}

pub fn is_preset(text: &str) -> bool {
    let (mut has_header, mut has_entry, mut has_flag_entry) = (false, false, false);
    let is_comment = |line: &str| line.trim_start().starts_with([';', '#']);
    for (index, line) in text.lines().filter(|line| !is_comment(line)).enumerate() {
        if is_header(line) {
            has_header = true;
        } else if line.contains('=') {
            has_entry = true;
            has_flag_entry |= index < MAX_KEYS && line.contains(" = ") && has_known_key(line);
        } else if line.contains(" -") {
            // A preset has no line of flags.
            return false;
        }
    }
    (has_header && has_entry) || has_flag_entry
}

/// The router's own command, which Headroom's export gives in a comment.
#[derive(Default)]
struct Router {
    comment: String,
    command: Command,
}

impl Router {
    fn in_comment(text: &str) -> Option<Self> {
        let mut comments = text.lines().filter(|line| line.starts_with(';'));
        let line = comments.find(|line| line.contains("--models-preset"))?;
        let script = Script::new(syntax_of(line[1..].trim_start()));
        let command = script.read(&line[1..], 1).ok()?.pop()?;
        Some(Self {
            comment: format!("{line}\n"),
            command,
        })
    }

    /// Relative paths start in the router's folder.
    fn located(&self, mut words: Vec<String>) -> Vec<String> {
        if let [flag, path] = &mut words[..]
            && WrittenFlag::spelled(flag).has(Property::Path)
            && self.comment.contains("cd ~;")
            && let Some(rest) = path.strip_prefix('.')
            && rest.starts_with(['/', '\\'])
        {
            *path = format!("~{rest}");
        }
        words
    }
}

pub fn read(text: &str) -> Result<Vec<Command>, TextProblem> {
    // A prompt line above the file is blanked, so that the others keep their numbers.
    let is_above = |line: &&str| !is_header(line) && !line.contains('=');
    let above = text.lines().take_while(is_above).count();
    let body = "\n".repeat(above) + &text.lines().skip(above).collect::<Vec<_>>().join("\n");
    let sections = PresetSection::read_all(&body)?;
    if sections.len() > MAX_LAUNCHES + 2 {
        return Err(TextProblem::TooManyLaunches(MAX_LAUNCHES));
    }
    if sections.iter().any(|it| it.entries.len() > MAX_KEYS) {
        return Err(TextProblem::TooManyKeys(MAX_KEYS));
    }
    let shared = sections.iter().find(|it| it.name == SHARED_SECTION);
    let shared = shared.map_or(&[][..], |section| &section.entries);
    let router = Router::in_comment(text).unwrap_or_default();
    let models = sections.iter().filter(|section| section.is_model());
    let mut commands = Vec::from_iter(models.map(|section| launch(shared, section, &router)));
    static INDENTED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^[ \t]+[\p{Alphabetic}\[]").unwrap());
    if let Some(index) = body.lines().position(|line| INDENTED.is_match(line)) {
        for command in &mut commands {
            command.warn_and_fix("", "", TextWarning::IndentedPreset(index + 1));
        }
    }
    Ok(commands)
}

fn launch(shared: &[PresetEntry], section: &PresetSection, router: &Router) -> Command {
    let as_written = [shared, &section.entries].concat();
    let entries: Vec<PresetEntry> = as_written.iter().map(PresetEntry::as_meant).collect();
    let mut command = Command {
        name: Some(section.name.clone()),
        environment: router.command.environment.clone(),
        ..Command::default()
    };
    let mut frame = PresetFrame {
        name: section.name.clone(),
        ..PresetFrame::default()
    };

    let mut add = |words: Vec<String>, line: &str, source: Source| {
        for (index, value) in words.into_iter().enumerate() {
            let mut word = Token::new(&value, if index == 0 { line } else { "" });
            word.starts_line = true;
            command.written.words.push(word);
            frame.sources.push(source);
            command.argv.push(value);
        }
    };

    let line = |entry: &PresetEntry| format!("{} = {}", entry.key, entry.value);
    let (mut passed, mut has_model) = (Vec::new(), false);
    for index in PresetEntry::in_effect(&entries) {
        let words = router.located(entries[index].words());
        let source = if index < shared.len() {
            Source::Shared
        } else {
            Source::Own
        };
        if !words.is_empty() {
            passed.push(index);
            has_model |= names_model(&words);
            add(words, &line(&entries[index]), source);
        }
    }
    // A section that names no file is a model in the router's cache, and its name is the repository.
    let name = &section.name;
    if !has_model && name.contains('/') {
        let repository = vec![Flag::HfRepo.switch().spelling, name.clone()];
        add(repository, "", Source::Router);
    }
    let alias = vec![Flag::Alias.to_string(), name.clone()];
    add(alias, "", Source::Router);
    for flag in WrittenFlag::split(Engine::default(), &router.command.argv).0 {
        if flag.has(Property::ForRouter) && !flag.name().starts_with("--models-") {
            add(flag.words().cloned().collect(), "", Source::Router);
        }
    }

    for (index, (before, after)) in as_written.iter().zip(&entries).enumerate() {
        if !passed.contains(&index) && index < shared.len() {
            frame.other_shared_lines.push(line(after));
        } else if !passed.contains(&index) {
            frame.other_own_lines.push(line(after));
        }
        if before != after {
            let warning = TextWarning::MisreadKey(before.key.clone());
            command.warn_and_fix(&line(before), &line(after), warning);
        }
    }
    command.written.tail.clone_from(&router.comment);
    command.written.frame = Frame::Preset(frame);
    command
}
