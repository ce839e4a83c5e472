//! A command as it may go into a link.

use super::{Command, is_flag};
use crate::engine::flags::FlagSpec;
use crate::gguf::file_name;

const REMOVED: &str = "REMOVED";
/// A flag or a variable with one of these in its name, however misspelt, holds a secret or names a folder.
const PRIVATE_NAMES: &str = "key token secret password code servers-json ui-config path dir";
/// Their values have slashes and are no paths.
const PATHLESS_FLAGS: &str = "--override-tensor --spec-draft-override-tensor --tensor-split --hf-repo --spec-draft-hf --hf-file --alias";

fn is_private(name: &str) -> bool {
    let name = name.to_ascii_lowercase().replace('_', "-");
    !name.ends_with("tokens") && PRIVATE_NAMES.split(' ').any(|sign| name.contains(sign))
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
fn public_values<'a>(flag: &str, values: &[&'a str]) -> Vec<&'a str> {
    let name = FlagSpec::find_in_any_build(&flag.replace('_', "-")).map_or(flag, |spec| spec.name);
    let is_local = |value: &&str| {
        value.starts_with(['/', '~']) || matches!(value.get(1..3), Some(":\\" | ":/"))
    };
    let is_pathless =
        PATHLESS_FLAGS.split(' ').any(|other| other == name) && !values.iter().any(is_local);
    match values
        .iter()
        .rposition(|value| value.contains(['/', '\\']))
        .filter(|_| !is_pathless)
    {
        _ if is_private(name) && !values.is_empty() => vec![REMOVED],
        Some(last) => values[last..]
            .iter()
            .map(|value| without_folders(value))
            .collect(),
        None => values.into(),
    }
}

/// A flag with its values, of which the first may be joined to it by `=`.
fn public_words(group: &[String]) -> Vec<String> {
    let mut words: Vec<&str> = group.iter().map(String::as_str).collect();
    let first = if is_flag(words[0]) {
        words.remove(0)
    } else {
        ""
    };
    let (flag, is_joined) = first
        .split_once('=')
        .map_or((first, false), |(flag, value)| {
            words.insert(0, value);
            (flag, true)
        });
    let mut values = public_values(flag, &words).into_iter();
    let joined = if is_joined {
        format!("={}", values.next().unwrap_or_default())
    } else {
        String::new()
    };
    let first = Some(without_folders(flag).to_string() + &joined).filter(|word| !word.is_empty());
    first.into_iter().chain(values.map(Into::into)).collect()
}

impl Command {
    /// The command without keys, tokens and folders, fit for a link.
    pub fn shareable(&self) -> String {
        let is_public = |variable: &&String| {
            let is_sized = Self::changes_memory(variable) || variable.starts_with("CUDA_");
            is_sized && !is_private(variable) && !variable.contains(['/', '\\'])
        };
        let mut shared: Vec<String> = self.environment.iter().filter(is_public).cloned().collect();
        shared.push("llama-server".into());
        // A key may start with a dash itself.
        let is_key = |flag: &str, word: &str| {
            is_private(flag) && FlagSpec::find_in_any_build(word).is_none()
        };
        for group in self
            .argv
            .chunk_by(|before, word| !is_flag(word) || (is_flag(before) && is_key(before, word)))
        {
            shared.extend(public_words(group));
        }
        shlex::try_join(shared.iter().map(String::as_str)).unwrap_or_default()
    }
}
