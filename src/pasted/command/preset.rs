//! The launches of a file for `--models-preset`: one for each section.

use super::lexer::Token;
use super::shell::{Script, syntax_of};
use super::written::{Change, Frame, Place, PresetFrame, Written};
use super::{Command, MAX_LAUNCHES, too_many};
use crate::engine::Engine;
use crate::engine::flags::{FlagSpec, is_for_router};
use crate::launch::{Flag, PresetEntry, PresetSection, SHARED_SECTION, Syntax};

const MAX_KEYS: usize = 256;

fn is_header(line: &str) -> bool {
    let line = line.split([';', '#']).next().unwrap_or(line).trim();
    line.starts_with('[')
        && line.ends_with(']')
        && !line.starts_with("[ ")
        && !line.starts_with("[[")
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
    is_flag_name && FlagSpec::find_in_any_build(entry.option()).is_some()
}

pub fn is_preset(text: &str) -> bool {
    let lines = || {
        text.lines()
            .filter(|line| !line.trim_start().starts_with([';', '#']))
    };
    let has_sections = lines().any(is_header) && lines().any(|line| line.contains('='));
    let has_command =
        lines().any(|line| !line.contains('=') && line.contains(" -") && !is_header(line));
    (has_sections
        || lines()
            .take(MAX_KEYS)
            .any(|line| line.contains(" = ") && has_known_key(line)))
        && !has_command
}

/// The router's own command, which Headroom's export gives in a comment.
#[derive(Default)]
struct Router {
    comment: String,
    command: Command,
}

impl Router {
    fn in_comment(text: &str) -> Option<Self> {
        let line = text
            .lines()
            .find(|line| line.starts_with(';') && line.contains("--models-preset"))?;
        let command = Script::new(syntax_of(line[1..].trim_start()))
            .read(&line[1..], 1)
            .ok()?
            .pop()?;
        Some(Self {
            comment: format!("{line}\n"),
            command,
        })
    }

    /// Relative paths start in the router's folder.
    fn located(&self, mut words: Vec<String>) -> Vec<String> {
        if let [flag, path] = &mut words[..]
            && Flag::switch(flag).is_path()
            && self.comment.contains("cd ~;")
            && let Some(rest) = path
                .strip_prefix('.')
                .filter(|rest| rest.starts_with(['/', '\\']))
        {
            *path = format!("~{rest}");
        }
        words
    }
}

pub fn read(text: &str) -> Result<Vec<Command>, String> {
    // A prompt line above the file is blanked, so that the others keep their numbers.
    let is_above = |line: &&str| !is_header(line) && !line.contains('=');
    let above = text.lines().take_while(is_above).count();
    let body = "\n".repeat(above) + &text.lines().skip(above).collect::<Vec<_>>().join("\n");
    let sections = PresetSection::read_all(&body)?;
    if sections.len() > MAX_LAUNCHES + 2 {
        return Err(too_many());
    }
    if sections
        .iter()
        .any(|section| section.entries.len() > MAX_KEYS)
    {
        return Err(format!(
            "A section of the preset has more than {MAX_KEYS} keys."
        ));
    }
    let shared = sections
        .iter()
        .find(|section| section.name == SHARED_SECTION);
    let shared = shared
        .map(|section| section.entries.as_slice())
        .unwrap_or_default();
    let router = Router::in_comment(text).unwrap_or_default();
    let models = sections.iter().filter(|section| section.is_model());
    let mut commands: Vec<Command> = models
        .map(|section| launch(shared, section, &router))
        .collect();
    let is_indented = |line: &str| {
        line.starts_with([' ', '\t'])
            && line
                .trim_start()
                .starts_with(|c: char| c.is_alphabetic() || c == '[')
    };
    if let Some(index) = body.lines().position(is_indented) {
        let warning = format!(
            "Line {} is indented, and the router then refuses the whole preset.",
            index + 1
        );
        for command in &mut commands {
            command.written.repairs.push(Change::new("", "", &warning));
            command.warnings.push(warning.clone());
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
    let mut written = Written::new(Syntax::Posix);
    let mut add = |words: Vec<String>, line: &str, place: Place| {
        for (index, value) in words.into_iter().enumerate() {
            let text = if index == 0 {
                line.to_owned()
            } else {
                String::new()
            };
            written.words.push(Token {
                value: value.clone(),
                text,
                starts_line: true,
            });
            frame.places.push(place);
            command.argv.push(value);
        }
    };

    let line = |entry: &PresetEntry| format!("{} = {}", entry.key, entry.value);
    let mut passed = Vec::new();
    for place in PresetEntry::in_effect(&entries) {
        let words = router.located(entries[place].words());
        if !words.is_empty() {
            passed.push(place);
            add(
                words,
                &line(&entries[place]),
                if place < shared.len() {
                    Place::Shared
                } else {
                    Place::Own
                },
            );
        }
    }
    // A section that names no file is a model of the router's cache, by its repository.
    let names_model = passed
        .iter()
        .any(|place| super::lead::names_model(&entries[*place].words()));
    if !names_model && section.name.contains('/') {
        add(vec!["-hf".into(), section.name.clone()], "", Place::Router);
    }
    add(
        vec!["--alias".into(), section.name.clone()],
        "",
        Place::Router,
    );
    for flag in Flag::split(Engine::default(), &router.command.argv).0 {
        if is_for_router(&flag.name) && !flag.name.starts_with("--models-") {
            add(flag.words().cloned().collect(), "", Place::Router);
        }
    }

    for (place, entry) in entries
        .iter()
        .enumerate()
        .filter(|(place, _)| !passed.contains(place))
    {
        let lines = if place < shared.len() {
            &mut frame.other_shared_lines
        } else {
            &mut frame.other_own_lines
        };
        lines.push(line(entry));
    }
    for (before, after) in as_written
        .iter()
        .zip(&entries)
        .filter(|(before, after)| before != after)
    {
        let reason = "A preset has no quoting, its keys have dashes, and only a lower-case false, off or 0 turns a switch off.";
        written
            .repairs
            .push(Change::new(&line(before), &line(after), reason));
        command.warnings.push(format!(
            "The router would not read the key {} as it is sized here. {reason}",
            before.key
        ));
    }
    written.tail.clone_from(&router.comment);
    written.frame = Frame::Preset(frame);
    Command { written, ..command }
}
