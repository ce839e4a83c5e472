//! Launches as they may go into a link: without keys, tokens and folders.

use super::Command;
use crate::engine::Engine;
use crate::engine::flags::FlagSpec;
use crate::gguf::file_name;
use crate::launch::{Flag, Origin, Syntax, Variables, is_flag};

/// What links used to have in place of a key.
const OLD_PLACEHOLDER: &str = "REMOVED";
/// Their values have slashes and are no paths.
const PATHLESS_FLAGS: [&str; 7] = [
    "--override-tensor",
    "--spec-draft-override-tensor",
    "--tensor-split",
    "--hf-repo",
    "--spec-draft-hf",
    "--hf-file",
    "--alias",
];

/// A flag whose value is a secret, a file of secrets or a folder, however its name is misspelt.
fn is_private(spelling: &str) -> bool {
    let flag = Flag::switch(&spelling.replace('_', "-"));
    let name = flag.name.to_ascii_lowercase();
    flag.holds_secret()
        || ["key", "path", "dir", "config"]
            .iter()
            .any(|sign| name.contains(sign))
}

/// A variable in place of a private value. A shell refuses to start the command until it is set.
fn placeholder(spelling: &str) -> String {
    let name = Flag::switch(&spelling.replace('_', "-"))
        .name
        .to_ascii_uppercase();
    format!(
        "${{{}:?}}",
        name.trim_start_matches('-')
            .replace(|c: char| !c.is_ascii_alphanumeric(), "_")
    )
}

/// `$NAME`, `${NAME}` or `${NAME:?}`, which must stay outside single quotes.
fn is_variable(word: &str) -> bool {
    let Some(name) = word.strip_prefix('$') else {
        return false;
    };
    let braced = name
        .strip_prefix('{')
        .and_then(|name| name.strip_suffix('}'));
    super::scope::is_name(braced.map_or(name, |name| name.trim_end_matches(":?")))
}

/// The file's name, without a URL's password and query.
fn without_folders(path: &str) -> &str {
    let Some((_, address)) = path.split_once("://") else {
        return file_name(path.trim_end_matches(['/', '\\']));
    };
    let name = file_name(address.split(['?', '#']).next().unwrap_or_default());
    name.rsplit('@').next().unwrap_or(name)
}

/// The words after a flag. There are too many where a path with spaces lacks its quotes.
fn public_values(flag: &str, values: &[&str]) -> Vec<String> {
    if is_private(flag) && !values.is_empty() {
        return vec![placeholder(flag)];
    }
    let name = Flag::switch(&flag.replace('_', "-")).name;
    let is_local = |value: &&str| {
        value.starts_with(['/', '~']) || matches!(value.get(1..3), Some(":\\" | ":/"))
    };
    let is_pathless = PATHLESS_FLAGS.contains(&name.as_str()) && !values.iter().any(is_local);
    match values.iter().rposition(|value| value.contains(['/', '\\'])) {
        Some(last) if !is_pathless => values[last..]
            .iter()
            .map(|value| without_folders(value).to_owned())
            .collect(),
        _ => values.iter().map(ToString::to_string).collect(),
    }
}

/// A link may be anyone's, so a variable stays one only where it cannot carry a secret of the reader's elsewhere.
fn quoted(flag: &str, word: &str) -> String {
    let flag = Flag::switch(flag);
    let is_harmless = is_private(&flag.spelling) || flag.is_path() || flag.name == "--port";
    if is_harmless && is_variable(word) {
        format!("\"{word}\"")
    } else {
        Syntax::Posix.text(word)
    }
}

/// A flag with its values, of which the first may be joined to it by `=`.
fn public_text(group: &[String]) -> String {
    let mut words: Vec<&str> = group.iter().map(String::as_str).collect();
    let first = if is_flag(words[0]) {
        words.remove(0)
    } else {
        ""
    };
    let (flag, joined_value) = first
        .split_once('=')
        .map_or((first, None), |(flag, value)| (flag, Some(value)));
    words.splice(0..0, joined_value);
    let values: Vec<String> = public_values(flag, &words)
        .iter()
        .map(|value| quoted(flag, value))
        .collect();
    let name = if flag.is_empty() {
        String::new()
    } else {
        Syntax::Posix.text(without_folders(flag))
    };
    let separator = if joined_value.is_some() { "=" } else { " " };
    format!("{name}{separator}{}", values.join(" "))
        .trim()
        .to_owned()
}

impl Command {
    /// This launch as one line for a POSIX shell, fit for a link.
    pub fn shareable(&self) -> String {
        let mut shared = Vec::new();
        let settings = Engine::ALL
            .map(|engine| Variables::read(engine, &self.environment).settings)
            .concat();
        for (name, value) in self
            .environment
            .iter()
            .filter_map(|entry| entry.split_once('='))
        {
            let setting = settings
                .iter()
                .find(|setting| setting.origin == Origin::Variable(name.to_owned()));
            let is_sized = Self::changes_memory(name)
                || name.starts_with("CUDA_")
                || name.ends_with("_VISIBLE_DEVICES")
                || name == "ZE_AFFINITY_MASK";
            let public = match setting {
                // Only a download needs it, and a shell that has it set passes it on.
                Some(_) if name == "HF_TOKEN" => continue,
                Some(setting) => public_values(&setting.flag.name, &[value]).concat(),
                None if is_sized && !is_private(name) && !value.contains(['/', '\\']) => {
                    value.to_owned()
                }
                None => continue,
            };
            let flag = setting.map_or("", |setting| &setting.flag.name);
            shared.push(format!("{name}={}", quoted(flag, &public)));
        }
        shared.push("llama-server".into());
        // A key may start with a dash itself.
        let is_key = |flag: &str, word: &str| {
            is_private(flag) && FlagSpec::find_in_any_build(word).is_none()
        };
        let groups = self
            .argv
            .chunk_by(|before, word| !is_flag(word) || (is_flag(before) && is_key(before, word)));
        shared.extend(groups.map(public_text));
        shared.join(" ")
    }

    /// Turns an old link's placeholder into the variable that stands for a key now.
    pub(super) fn replace_old_placeholders(&mut self) {
        for place in 1..self.argv.len() {
            if self.argv[place] == OLD_PLACEHOLDER && is_private(&self.argv[place - 1]) {
                self.argv[place] = placeholder(&self.argv[place - 1]);
                self.written.words[place].text = quoted(&self.argv[place - 1], &self.argv[place]);
                self.written.words[place]
                    .value
                    .clone_from(&self.argv[place]);
            }
        }
    }
}

/// Every launch of a text, fit for a link: a line for each.
pub fn shareable(text: &str) -> Result<String, String> {
    let lines: Vec<String> = Command::read_all(text)?
        .iter()
        .map(Command::shareable)
        .collect();
    Ok(lines.join("\n"))
}
