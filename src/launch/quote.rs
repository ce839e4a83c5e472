//! Writes a word so that whatever reads the command passes it on unchanged.

use super::WrittenFlag;
use crate::engine::Property;

/// The ways in which people write their home folder at the start of a path.
const HOME_NAMES: [&str; 7] = [
    "~",
    "$HOME",
    "${HOME}",
    "%USERPROFILE%",
    "$env:USERPROFILE",
    "${env:USERPROFILE}",
    "$env:HOME",
];

/// What splits a command into words.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Syntax {
    #[default]
    Posix,
    PowerShell,
    Cmd,
    /// `ExecStart=`
    Systemd,
    /// llama-swap's `cmd`. It expands `${...}` and drops `#` lines, and then splits as a shell would.
    LlamaSwap,
    /// The same on Windows, where it splits as `CommandLineToArgvW` does.
    LlamaSwapOnWindows,
    /// Compose's `command`, as one string.
    Compose,
}

/// One word of a command.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Word<'a> {
    Text(&'a str),
    /// The rest of a path after the home folder: nothing, or from its slash on.
    InHome(&'a str),
}

impl<'a> Word<'a> {
    pub fn path(path: &'a str) -> Self {
        for home in HOME_NAMES {
            if let Some((start, rest)) = path.split_at_checked(home.len())
                && start.eq_ignore_ascii_case(home)
                && (rest.is_empty() || rest.starts_with(['/', '\\']))
            {
                return Self::InHome(rest);
            }
        }
        Self::Text(path)
    }

    pub fn all_of(flag: &'a WrittenFlag) -> impl Iterator<Item = Self> {
        let word = if flag.has(Property::Path) {
            Self::path
        } else {
            Self::Text
        };
        flag.words().map(move |text| word(text))
    }
}

impl Syntax {
    pub fn is_windows(self) -> bool {
        matches!(
            self,
            Self::PowerShell | Self::Cmd | Self::LlamaSwapOnWindows
        )
    }

    pub fn flag(self, flag: &WrittenFlag) -> String {
        let words: Vec<String> = Word::all_of(flag).map(|word| self.word(word)).collect();
        words.join(" ")
    }

    pub fn word(self, word: Word) -> String {
        match word {
            Word::Text(text) => self.text(text),
            Word::InHome(rest) => self.in_home(rest),
        }
    }

    pub fn text(self, text: &str) -> String {
        let harmless: &[u8] = match self {
            Self::PowerShell => b"-_",
            Self::Posix => b"-_./,:+@",
            _ => b"-_./,:+",
        };
        let is_harmless = |byte: u8| byte.is_ascii_alphanumeric() || harmless.contains(&byte);
        if !text.is_empty() && text.bytes().all(is_harmless) {
            return text.to_owned();
        }
        match self {
            Self::Posix => posix(text),
            Self::PowerShell => powershell_literal(text),
            Self::Cmd => windows(text).replace('%', "%%"),
            Self::Systemd => format!("\"{}\"", systemd_escapes(text)),
            // Closing the quotes keeps a macro from forming, and a line from starting with # or ending with \.
            Self::LlamaSwap => single_quoted(text)
                .replace('$', "$''")
                .replace('\n', "''\n''"),
            Self::LlamaSwapOnWindows => windows_without_macros(text),
            Self::Compose => single_quoted(text).replace('$', "$$"),
        }
    }

    fn in_home(self, rest: &str) -> String {
        let quoted = match rest {
            "" => String::new(),
            _ => self.text(rest),
        };
        match self {
            Self::Posix if rest.len() <= 1 => "~/".to_owned(),
            Self::Posix => format!("~/{}", self.text(&rest[1..])),
            Self::PowerShell => format!("($HOME + {})", powershell_literal(rest)),
            Self::Cmd => format!("\"%USERPROFILE%{}", &windows(rest).replace('%', "%%")[1..]),
            Self::Systemd => format!("\"%h{}\"", systemd_escapes(rest)),
            Self::LlamaSwap => format!("\"${{env.HOME}}\"{quoted}"),
            Self::LlamaSwapOnWindows => format!(
                "\"${{env.USERPROFILE}}{}",
                &windows_without_macros(rest)[1..]
            ),
            Self::Compose => format!("\"${{HOME}}\"{quoted}"),
        }
    }
}

fn single_quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', "'\"'\"'"))
}

fn posix(text: &str) -> String {
    let is_unprintable = |c: char| c.is_ascii_control() && c != '\n';
    // A terminal acts on pasted control characters even inside quotes, so printf makes them.
    let mut quoted = String::new();
    for piece in text.split_inclusive(is_unprintable) {
        let printable = piece.trim_end_matches(is_unprintable);
        quoted += &shlex::try_quote(printable).unwrap_or_default();
        for byte in piece[printable.len()..].bytes() {
            quoted += &format!("\"$(printf '\\{byte:03o}')\"");
        }
    }
    if quoted.is_empty() {
        "''".into()
    } else {
        quoted
    }
}

/// A string in single quotes, which PowerShell never takes for a number or a command.
pub fn powershell_literal(text: &str) -> String {
    let mut quoted = String::from("'");
    for c in text.chars() {
        quoted.push(c);
        // PowerShell ends a string at a typographic quote too.
        if matches!(c, '\'' | '\u{2018}'..='\u{201b}') {
            quoted.push(c);
        }
    }
    quoted + "'"
}

/// Backslashes are doubled only before a quote. A command line has no line breaks.
fn windows(text: &str) -> String {
    let mut quoted = String::from('"');
    let mut backslashes = 0;
    for c in text.chars() {
        if c == '"' {
            quoted += &"\\".repeat(backslashes + 1);
        }
        backslashes = if c == '\\' { backslashes + 1 } else { 0 };
        quoted.push(if c.is_control() { ' ' } else { c });
    }
    quoted + &"\\".repeat(backslashes) + "\""
}

/// The brace of a `${` goes outside the quotes, so that llama-swap sees no macro.
fn windows_without_macros(text: &str) -> String {
    let mut pieces = Vec::new();
    let mut rest = text;
    while let Some(dollar) = rest.find("${") {
        pieces.push(windows(&rest[..=dollar]));
        rest = &rest[dollar + 2..];
    }
    pieces.push(windows(rest));
    pieces.join("{")
}

/// systemd expands C escapes, `%` specifiers and `$` variables.
fn systemd_escapes(text: &str) -> String {
    let escape = |c: char| match c {
        '\\' | '"' => format!("\\{c}"),
        '%' | '$' => format!("{c}{c}"),
        _ if c.is_ascii_control() => format!("\\x{:02x}", c as u8),
        _ => c.to_string(),
    };
    text.chars().map(escape).collect()
}
