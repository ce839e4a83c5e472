//! From pasted text to commands, and from a command to its words.

use super::{has_flags, is_flag, names_program};
use crate::engine::flags::FlagSpec;

/// Stands in for a Windows path's backslash while the words are split by POSIX rules.
const BACKSLASH: char = '\u{e000}';

fn is_dash(c: char) -> bool {
    matches!(c, '-' | '\u{2010}'..='\u{2015}' | '\u{2212}')
}

/// A long dash may have been one hyphen or two, so the flag's name decides.
fn plain_dashes(word: &str) -> String {
    if !word.starts_with(is_dash) || word.is_ascii() {
        return word.into();
    }
    let name = word.trim_start_matches(is_dash).replace(is_dash, "-");
    let is_short = !name.starts_with(char::is_alphabetic)
        || FlagSpec::find_in_any_build(&format!("-{}", name.trim_end())).is_some();
    format!("{}{name}", if is_short { "-" } else { "--" })
}

/// Undoes what web pages and word processors do to a command.
pub fn plain(text: &str) -> String {
    let plain_character = |c: char| match c {
        '\u{201c}'..='\u{201e}' => Some('"'),
        '\u{2018}' | '\u{2019}' => Some('\''),
        '\u{feff}' | '\u{200b}' => None,
        '\r' => Some('\n'),
        _ if c.is_whitespace() && c != '\n' => Some(' '),
        _ => Some(c),
    };
    let text: String = text.chars().filter_map(plain_character).collect();
    text.split_inclusive([' ', '\n'])
        .map(plain_dashes)
        .collect()
}

/// The line up to its comment. `quote` is the quote that is open, before it and after it.
pub fn without_comment<'a>(line: &'a str, quote: &mut Option<char>) -> &'a str {
    let mut previous = ' ';
    for (index, c) in line.char_indices() {
        match (c, *quote) {
            _ if previous == '\\' && *quote != Some('\'') => {}
            ('#', None) if previous == ' ' => return line[..index].trim_end(),
            ('"' | '\'', None) => *quote = Some(c),
            _ if Some(c) == *quote => *quote = None,
            _ => {}
        }
        previous = if previous == '\\' && c == '\\' {
            '_'
        } else {
            c
        };
    }
    line
}

/// Joins continued lines, and lines of flags, so that each entry is one command.
pub fn logical_lines(text: &str) -> Vec<String> {
    // A # before the only mention of the program is root's prompt.
    let has_root_prompt = !text
        .lines()
        .any(|line| !line.trim_start().starts_with('#') && names_program(line));
    let mut lines: Vec<String> = Vec::new();
    let (mut continues, mut is_command, mut quote) = (false, false, None);
    for indented in text.lines() {
        let line = indented
            .trim()
            .trim_start_matches(">> ")
            .trim_start_matches("> ")
            .trim_start();
        let line = if has_root_prompt && names_program(line) {
            line.trim_start_matches("# ")
        } else {
            line
        };
        // The apostrophe of a sentence around the command opens no quote.
        let is_quoted = quote.is_some() && is_command;
        quote = quote.filter(|_| is_quoted);
        let line = without_comment(line, &mut quote);
        if line.is_empty() || line.starts_with("```") {
            continue;
        }
        let stripped = line.strip_suffix(['\\', '`', '^']);
        match lines.last_mut() {
            // A shell adds no space, which lets a long value run over several lines.
            Some(_) if continues && (is_quoted || indented.starts_with(line)) && !is_flag(line) => {
            }
            Some(last) if continues || is_quoted || is_flag(line) => *last += " ",
            _ => {
                lines.push(String::new());
                is_command = false;
            }
        }
        if let Some(last) = lines.last_mut() {
            *last += stripped.unwrap_or(line);
        }
        (continues, is_command) = (stripped.is_some(), is_command || has_flags(line));
    }
    lines
}

fn is_windows(line: &str) -> bool {
    let is_path = |word: &str| {
        matches!(
            word.as_bytes(),
            [b'A'..=b'Z' | b'a'..=b'z', b':', b'\\', ..]
        )
    };
    line.contains(".exe") || line.split([' ', '"', '\'', '=']).any(is_path)
}

/// `None` if a quote is never closed.
pub fn words(line: &str) -> Option<Vec<String>> {
    let is_windows = is_windows(line);
    let mut protected = String::new();
    let mut characters = line.chars().peekable();
    while let Some(c) = characters.next() {
        match (c, characters.peek()) {
            // No shell's user escapes a letter, so that is a folder's backslash too.
            ('\\', Some(&next)) if next == '"' || !(is_windows || next.is_alphanumeric()) => {
                protected.extend([c].into_iter().chain(characters.next()));
            }
            ('\\', _) => protected.push(BACKSLASH),
            _ => protected.push(c),
        }
    }
    let restore = |word: &String| {
        let word = word.replace(BACKSLASH, "\\");
        // Exports quote a $, and know the ~.
        let in_home = ["$HOME/", "${HOME}/", "${env.HOME}/", "%h/"]
            .iter()
            .find_map(|home| word.strip_prefix(home));
        in_home.map_or_else(|| word.clone(), |rest| format!("~/{rest}"))
    };
    Some(shlex::split(&protected)?.iter().map(restore).collect())
}
