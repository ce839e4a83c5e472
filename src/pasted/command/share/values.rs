//! Recognises the value of a flag at the start of a text, and finds the part of it that a link may hold.

use std::sync::LazyLock;

use regex::Regex;

use super::{PLACEHOLDER, known};
use crate::engine::flags::ValueType;
use crate::gguf::file_name;

/// The characters that give a text its structure, for a character class. All others make up words.
pub const PUNCTUATION: &str = r#"\s"'`‘’‚‛“”„$%=,:;|&<>(){}\[\]#@~^\\!+❯➜\u{feff}\u{200b}"#;
/// One character or variable of a path.
const PATH_PART: &str = r#"\$\{[^}\s]*\}|[^\s"'`“”=,;&|<>\[\]{}#?*]"#;

/// The first group is the value, which must end where its word does.
fn whole(value: &str) -> Regex {
    Regex::new(&format!("^({value})(?:[{PUNCTUATION}?&&[^@]]|$)")).unwrap()
}

fn start(value: &str) -> Regex {
    Regex::new(&format!("^({value})")).unwrap()
}

fn first_group<'a>(regex: &Regex, text: &'a str) -> Option<&'a str> {
    Some(regex.captures(text)?.get(1)?.as_str())
}

/// A path can hold almost any character, so without a limit each search could run to the end of the text.
fn path_group<'a>(regex: &Regex, text: &'a str) -> Option<&'a str> {
    const MAX_PATH_CHARACTERS: usize = 512;
    let end = text.char_indices().nth(MAX_PATH_CHARACTERS);
    first_group(regex, &text[..end.map_or(text.len(), |(index, _)| index)])
}

/// The value that `text` starts with, if it has the form of this type.
pub fn of_type(value_type: ValueType, text: &str) -> Option<&str> {
    // With a unit, or as a list or a range. No size or port needs ten digits.
    static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
        let fraction = r"(\.[0-9]{0,6})?";
        let first =
            format!(r"-?([0-9]{{1,9}}{fraction}|\.[0-9]{{1,6}})(e-?[0-9])?(?i: ?[kmg](i?b)?)?");
        whole(&format!(
            "{first}(([,:;/-][0-9]{{1,5}}|,? [0-9]{{1,2}}){fraction})*"
        ))
    });
    static MODEL_FILE: LazyLock<Regex> = LazyLock::new(|| {
        let space = r#" [^\s\p{Pd}"'`=#,;&|<>]"#;
        let ending = r"(?i:\.gguf)(:-?[0-9](\.[0-9]{1,3})?)?|sha256-[0-9a-f]{64}";
        whole(&format!("({PATH_PART}|{space})*?({ending})"))
    });
    static REPOSITORY: LazyLock<Regex> = LazyLock::new(|| {
        whole("[[:alnum:]]+([._-][[:alnum:]]+)*/[[:alnum:]]+([._-][[:alnum:]]+)*")
    });
    static TENSOR_RULES: LazyLock<Regex> =
        LazyLock::new(|| start(r#"(-?(\\\n|[^\s"'`‘’“”;&<>-]))+"#));
    // The text of a `str:` is not part of the match.
    static METADATA: LazyLock<Regex> = LazyLock::new(|| {
        let value = r"(int|float):-?[0-9]{1,9}(\.[0-9]{1,6})?|bool:(true|false)|str";
        whole(&format!(r"[a-z0-9]+([_-][a-z0-9]+)*(\.[a-z_]+)+=({value})"))
    });
    static SECRET: LazyLock<Regex> =
        LazyLock::new(|| start(r#"(\$\{[^}\s]*\}|\$\([^)\n]*\)|[^\s"'`‘’“”,;&|()<>\]}\\])+"#));
    let regex = match value_type {
        ValueType::Text => return None,
        ValueType::Number => &NUMBER,
        ValueType::ModelFile => return path_group(&MODEL_FILE, text),
        ValueType::Repository => &REPOSITORY,
        ValueType::TensorRules => &TENSOR_RULES,
        ValueType::Metadata => &METADATA,
        ValueType::Secret => &SECRET,
    };
    first_group(regex, text)
}

/// A path without spaces, whatever it ends in.
pub fn path(text: &str) -> Option<&str> {
    static PATH: LazyLock<Regex> = LazyLock::new(|| start(&format!("({PATH_PART})+")));
    path_group(&PATH, text)
}

/// The folders before a file name that is quoted or a variable, as in `~/'my model.gguf'` and `/models/$NAME`.
pub fn folders(text: &str) -> Option<&str> {
    static FOLDERS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(&format!(r#"^(({PATH_PART})*[/\\])([$%]|["']\S)"#)).unwrap());
    path_group(&FOLDERS, text)
}

/// A model's path as its folders and its file name. `None` where it may have run into another argument.
pub fn split_model_path(path: &str, is_quoted: bool) -> Option<(&str, &str)> {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        let part = r"[\w.+ ()’-]|\\ |\$\{[\w.:-]+\}|\$\w|%\w+%";
        Regex::new(&format!(r"^({part})+(:[0-9.-]+)?$")).unwrap()
    });
    let is_other_argument = |word: &str| {
        let name = file_name(word);
        name.contains("--") || name.starts_with(['$', '%'])
    };
    let mut separators = path.rmatch_indices(['/', '\\']);
    let last = separators.find(|(index, _)| !path[*index..].starts_with("\\ "));
    let (folders, name) = path.split_at(last.map_or(0, |(index, _)| index + 1));
    // A key may follow what is left of its flag. A quoted folder is no flag, and nor is "VS Code".
    let words = if is_quoted { name } else { path };
    let is_key_flag = |word: &str| word != "Code" && known::suggests_secret(word);
    let is_one_path = path.to_ascii_lowercase().matches(".gguf").count() <= 1
        && !words.rsplit(' ').skip(1).map(file_name).any(is_key_flag)
        && !path.rsplit(' ').skip(1).any(is_other_argument);
    (is_one_path && NAME.is_match(name) && !name.starts_with(['-', ' '])).then_some((folders, name))
}

/// Splits off the variables that a name starts with and is joined to, as in `${FOLDER}m.gguf`.
pub fn split_leading_variables(name: &str) -> (&str, &str) {
    static LEADING: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^((\$\{[^}]*\}|\$\w+\b|%\w+%)+)[^._-]").unwrap());
    name.split_at(first_group(&LEADING, name).map_or(0, str::len))
}

/// The model file that a URL names, without its user, host and query.
pub fn model_in_url(url: &str) -> Option<String> {
    let url = url::Url::parse(url).ok()?;
    let path = of_type(ValueType::ModelFile, url.path())?;
    let (_, name) = split_model_path(path, false)?;
    (path == url.path()).then(|| name.to_owned())
}

/// The start of a path that names nobody. The Windows ones tell which shell the text is for.
pub fn public_root(path: &str) -> &str {
    static ROOT: LazyLock<Regex> =
        LazyLock::new(|| start(r"(?i)([a-z]:|\.|%USERPROFILE%|\$env:USERPROFILE)?\\|(/usr)?/bin/"));
    first_group(&ROOT, path).unwrap_or_default()
}

/// Rules of `--override-tensor`, with a placeholder for each word that no tensor's name has.
pub fn tensor_rules(rules: &str) -> String {
    static WORD: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"[[:alnum:]/[:^ascii:]]+").unwrap());
    let public = |word: &regex::Captures| match &word[0] {
        word if word != "/" && known::is_tensor_word(word) => word.to_owned(),
        _ => PLACEHOLDER.to_owned(),
    };
    WORD.replace_all(rules, public).into_owned()
}
