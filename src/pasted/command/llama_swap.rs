//! The command of a llama-swap entry. A YAML parser would not fit in the page, and people paste parts of a file.

use super::{MAX_COMMAND_BYTES, over_limit};

/// How many macros are expanded, which also ends one that names itself.
const MAX_MACROS: usize = 64;

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn is_blank(line: &str) -> bool {
    line.trim_start().is_empty() || line.trim_start().starts_with('#')
}

/// The text after `key:`, if the line has that key.
fn after_key<'a>(line: &'a str, key: &str) -> Option<&'a str> {
    let quotes = ['"', '\''];
    line.trim_start()
        .trim_start_matches(quotes)
        .strip_prefix(key)?
        .trim_start_matches(quotes)
        .strip_prefix(':')
}

/// The first value of `key`, in any of YAML's styles, on one line.
fn value(lines: &[&str], key: &str) -> Option<String> {
    let (place, first) = lines
        .iter()
        .enumerate()
        .find_map(|(place, line)| Some((place, after_key(line, key)?.trim())))?;
    let is_block = first.starts_with(['|', '>']);
    // The items of a list need no indent, and a paste may have lost that of a block's flags.
    let belongs =
        |line: &&&str| indent(line) > indent(lines[place]) || line.trim_start().starts_with('-');
    let rest = lines[place + 1..].iter().take_while(belongs).copied();
    let parts = (!is_block).then_some(first).into_iter().chain(rest);
    let parts = parts
        .map(|line| super::text::without_comment(line.trim(), &mut None).trim_end_matches('\\'));
    let text = parts.collect::<Vec<_>>().join(" ");
    let within = |quote| {
        text.trim()
            .strip_prefix(quote)?
            .strip_suffix(quote)
            .filter(|_| !is_block)
    };
    let double = within('"').map(|text| text.replace("\\\"", "\"").replace("\\\\", "\\"));
    Some(
        double
            .or(within('\'').map(|text| text.replace("''", "'")))
            .unwrap_or(text),
    )
}

/// The first `cmd`, with its macros expanded, and its `env` on a line before it.
pub fn first_command(text: &str) -> Result<Option<String>, String> {
    let lines: Vec<&str> = text.lines().filter(|line| !is_blank(line)).collect();
    let Some(place) = lines
        .iter()
        .position(|line| after_key(line, "cmd").is_some())
    else {
        return Ok(None);
    };
    let is_outside = |line: &&str| indent(line) < indent(lines[place]);
    let start = lines[..place]
        .iter()
        .rposition(is_outside)
        .map_or(0, |before| before + 1);
    let entry = lines[start..].split(is_outside).next().unwrap_or_default();

    let mut command = value(entry, "cmd").unwrap_or_default();
    for _ in 0..MAX_MACROS {
        let names = command
            .split("${")
            .skip(1)
            .filter_map(|rest| Some(rest.split_once('}')?.0));
        let with_text = |name| {
            Some((
                format!("${{{name}}}"),
                value(entry, name).or_else(|| value(&lines, name))?,
            ))
        };
        let Some((name, text)) = names.take(MAX_MACROS).find_map(with_text) else {
            break;
        };
        command = command.replacen(&name, &text, 1);
        if command.len() > MAX_COMMAND_BYTES {
            return Err(over_limit());
        }
    }
    let variables = value(entry, "env")
        .unwrap_or_default()
        .replace(['[', ']'], " ")
        .replace(", ", " ");
    Ok(Some(format!("{variables}\n{command}")).filter(|_| !command.is_empty()))
}
