//! Loads a YAML text within limits, and finds the entries that start a server.

use yaml_rust2::parser::Parser;
use yaml_rust2::yaml::Hash;
use yaml_rust2::{Event, ScanError, Yaml, YamlLoader};

use super::{Command, MAX_LAUNCHES, MAX_TEXT_BYTES, compose, llama_swap};
use crate::diagnostic::{TextProblem, TextWarning};

const MAX_DEPTH: usize = 32;
/// Aliases copy what they name, so a small file can stand for a huge one.
const MAX_EXPANDED_BYTES: usize = 8 * MAX_TEXT_BYTES;
const KNOWN_KEYS: [&str; 5] = ["cmd", "services", "command", "image", "entrypoint"];

fn key_of(line: &str) -> Option<&str> {
    let (key, value) = line.split_once(':')?;
    let is_key = value.is_empty() || value.starts_with([' ', '\t']);
    is_key.then_some(key.trim().trim_matches(['"', '\'']))
}

pub fn is_yaml(text: &str) -> bool {
    text.lines()
        .filter_map(key_of)
        .any(|key| KNOWN_KEYS.contains(&key))
}

/// Without a prompt or a sentence above it, and with spaces for the tabs that YAML forbids.
fn tidy(text: &str) -> String {
    let is_start = |line: &str| {
        key_of(line).is_some_and(|key| !key.contains([' ', '@']) || line.contains('"'))
    };
    let mut has_started = false;
    let mut tidy = String::new();
    for line in text.lines() {
        has_started |= is_start(line) || line.starts_with('{');
        let content = line.trim_start_matches([' ', '\t', '\u{a0}']);
        if has_started {
            tidy += &line[..line.len() - content.len()]
                .replace('\t', "        ")
                .replace('\u{a0}', " ");
            tidy += content;
        }
        tidy.push('\n');
    }
    tidy
}

fn unreadable(error: ScanError) -> TextProblem {
    TextProblem::BadYaml(error.marker().line(), error.info().into())
}

/// A pass of its own: `YamlLoader` has no limits, and reports its errors only when it drives the parser itself.
fn check_limits(text: &str) -> Result<(), TextProblem> {
    let mut parser = Parser::new_from_str(text);
    let mut anchored = std::collections::BTreeMap::new();
    let (mut open, mut size) = (Vec::new(), 0);
    loop {
        match parser.next_token().map_err(unreadable)?.0 {
            Event::StreamEnd => return Ok(()),
            Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) => {
                open.push((anchor, size));
                size += size_of::<Yaml>();
            }
            Event::SequenceEnd | Event::MappingEnd => {
                anchored.extend(open.pop().map(|(anchor, before)| (anchor, size - before)));
            }
            Event::Scalar(text, _, anchor, _) => {
                anchored.insert(anchor, text.len() + size_of::<Yaml>());
                size += text.len() + size_of::<Yaml>();
            }
            Event::Alias(anchor) => size += anchored.get(&anchor).unwrap_or(&0),
            _ => {}
        }
        if open.len() > MAX_DEPTH {
            return Err(TextProblem::DeepYaml(MAX_DEPTH));
        }
        if size > MAX_EXPANDED_BYTES {
            return Err(TextProblem::LongYaml(MAX_EXPANDED_BYTES));
        }
    }
}

/// To a command, a number or a boolean is text too.
pub fn scalar(node: &Yaml) -> Option<String> {
    match node {
        Yaml::String(text) | Yaml::Real(text) => Some(text.clone()),
        Yaml::Integer(number) => Some(number.to_string()),
        Yaml::Boolean(truth) => Some(truth.to_string()),
        _ => None,
    }
}

/// The items of a list, or the one item that stands for a list.
pub fn scalars(node: &Yaml) -> Vec<String> {
    match node {
        Yaml::Array(items) => items.iter().filter_map(scalar).collect(),
        single => scalar(single).into_iter().collect(),
    }
}

/// The `NAME=value` of a list of them, or of a mapping.
pub fn variables(node: &Yaml) -> Vec<String> {
    match merged(node) {
        Yaml::Hash(pairs) => {
            let pair = |(name, value)| Some(format!("{}={}", scalar(name)?, scalar(value)?));
            pairs.iter().filter_map(pair).collect()
        }
        list => scalars(&list),
    }
}

/// A mapping with the keys that its `<<` brings in.
pub fn merged(node: &Yaml) -> Yaml {
    let Yaml::Hash(own) = node else {
        return node.clone();
    };
    let mut all: Hash = own.clone();
    let bases = match all.remove(&Yaml::String("<<".into())) {
        Some(Yaml::Array(bases)) => bases,
        base => base.into_iter().collect(),
    };
    let bases = bases.iter().filter_map(|base| merged(base).into_hash());
    for (key, value) in bases.flatten() {
        if !all.contains_key(&key) {
            all.insert(key, value);
        }
    }
    Yaml::Hash(all)
}

/// A llama-swap model or a Compose service.
pub struct Entry {
    pub name: Option<String>,
    pub node: Yaml,
}

/// People paste a whole file, its list of entries, or the inside of one entry.
fn entries(root: &Yaml) -> Vec<Entry> {
    let keys = ["cmd", "command", "image", "entrypoint", "build"];
    let is_entry = |node: &Yaml| keys.iter().any(|key| !node[*key].is_badvalue());
    let lists = [&root["services"], &root["models"]];
    let list = lists.into_iter().find(|list| list.is_hash());
    if list.is_none() && is_entry(root) {
        return vec![Entry {
            name: None,
            node: merged(root),
        }];
    }
    let pairs = list.unwrap_or(root).as_hash().into_iter().flatten();
    let all = pairs.map(|(name, node)| Entry {
        name: scalar(name),
        node: merged(node),
    });
    all.filter(|entry| is_entry(&entry.node)).collect()
}

pub fn read(text: &str) -> Result<Vec<Command>, TextProblem> {
    let mut text = tidy(text);
    // A pasted block often loses its indent.
    if let Some((first, block)) = text.trim_start().split_once('\n')
        && first.trim_end() == "cmd: |"
        && !block.starts_with(' ')
    {
        text = format!("cmd: |\n  {}", block.replace('\n', "\n  "));
    }
    check_limits(&text)?;
    let (mut commands, mut others) = (Vec::new(), Vec::new());
    for root in YamlLoader::load_from_str(&text).map_err(unreadable)? {
        for entry in entries(&root) {
            let is_llama_swap = !entry.node["cmd"].is_badvalue();
            let found = if is_llama_swap {
                llama_swap::read(&root, &entry)?
            } else {
                compose::read(&entry)?
            };
            match found {
                Some(command) => commands.push(Command {
                    name: entry.name,
                    ..command
                }),
                None if is_llama_swap => others.extend(entry.name),
                None => {}
            }
            if commands.len() > MAX_LAUNCHES {
                return Err(TextProblem::TooManyLaunches(MAX_LAUNCHES));
            }
        }
    }
    if let Some(first) = commands.first_mut()
        && !others.is_empty()
    {
        first.warnings.push(TextWarning::OtherPrograms(others));
    }
    Ok(commands)
}
