//! Splits a script into statements, and notes where the shell would end one sooner than was meant.

use std::sync::LazyLock;

use regex::Regex;

use super::MAX_COMMAND_BYTES;
use super::lead::names_server;
use super::scope::{Scope, is_name};
use super::surroundings::{is_prose, without_prompt};
use super::word::{self, is_invisible, with_plain_dashes};
use crate::diagnostic::{BreakKind, TextProblem};
use crate::launch::{Syntax, Word, is_flag};

/// A word of a statement.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Token {
    /// What the program gets.
    pub value: String,
    /// As it was written, with its quotes and variables.
    pub text: String,
    pub starts_line: bool,
}

impl Token {
    pub fn new(value: &str, text: &str) -> Self {
        Self {
            value: value.to_owned(),
            text: text.to_owned(),
            starts_line: false,
        }
    }

    pub fn of_value(value: &str, syntax: Syntax) -> Self {
        Self::new(value, &syntax.text(value))
    }
}

pub fn values(words: &[Token]) -> Vec<String> {
    words.iter().map(|word| word.value.clone()).collect()
}

/// Whether a shell reads the text, so that it has operators, redirections and prompts.
pub fn is_shell(syntax: Syntax) -> bool {
    matches!(syntax, Syntax::Posix | Syntax::PowerShell | Syntax::Cmd)
}

/// A place where the shell ends a statement that was meant to go on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Break {
    pub kind: BreakKind,
    pub line: usize,
    /// The number of words before it.
    pub words: usize,
}

/// The left side of `$name = ...` or `NAME=(...)`.
#[derive(Debug)]
pub enum Target {
    Variable(String),
    Array { name: String, appends: bool },
}

#[derive(Debug, Default)]
pub struct Statement {
    pub target: Option<Target>,
    pub words: Vec<Token>,
    /// Its redirections, and a pipe or an `&`, as written.
    pub tail: Vec<String>,
    pub comments: Vec<String>,
    pub breaks: Vec<Break>,
    /// Words that the shell would misread, as they were written and as they are now.
    pub fixes: Vec<[String; 2]>,
}

impl Statement {
    pub fn of(words: Vec<Token>) -> Self {
        Self {
            words,
            ..Self::default()
        }
    }
}

pub struct Lexer<'a> {
    text: &'a str,
    rest: &'a str,
    syntax: Syntax,
    first_line: usize,
}

fn first_line(text: &str) -> &str {
    text.split('\n').next().unwrap_or_default()
}

fn after_line(text: &str) -> &str {
    text.split_once('\n').map_or("", |(_, rest)| rest)
}

/// After the prompt that a shell shows on a continued line.
fn without_indent(line: &str) -> &str {
    let is_blank = |c: char| (c.is_whitespace() && c != '\n') || is_invisible(c);
    let line = line.trim_start_matches(is_blank);
    let before_flag = line.strip_prefix("> ").filter(|it| starts_with_flag(it));
    let after_prompt = line.strip_prefix(">> ").or(before_flag);
    after_prompt.unwrap_or(line).trim_start_matches(is_blank)
}

/// `> FILE` or `2>&1`. More arguments may follow it.
static REDIRECTION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"^[12*&]*>[>&]*\s*("[^"]*"?|'[^']*'?|[^\s;|&]*)"#).unwrap());

fn starts_with_flag(text: &str) -> bool {
    let first_word = first_line(text).split_whitespace().next();
    first_word.is_some_and(|word| is_flag(&with_plain_dashes(word)))
}

impl<'a> Lexer<'a> {
    /// `first_line` is the number that the text's first line has in the paste.
    pub fn new(text: &'a str, syntax: Syntax, first_line: usize) -> Self {
        Self {
            text,
            rest: text,
            syntax,
            first_line,
        }
    }

    fn line(&self) -> usize {
        let read = &self.text[..self.text.len() - self.rest.len()];
        self.first_line + read.matches('\n').count()
    }

    fn is_comment(&self, line: &str) -> bool {
        let start = line.get(..4).unwrap_or_default();
        let is_remark = line.starts_with("::") || start.eq_ignore_ascii_case("rem ");
        line.starts_with('#')
            || (self.syntax == Syntax::Systemd && line.starts_with(';'))
            || (self.syntax == Syntax::Cmd && is_remark)
    }

    pub fn next_statement(&mut self, scope: &Scope) -> Result<Option<Statement>, TextProblem> {
        loop {
            let is_blank = |c: char| c.is_whitespace() || is_invisible(c);
            self.rest = self.rest.trim_start_matches(is_blank);
            if self.rest.is_empty() {
                return Ok(None);
            }
            if is_shell(self.syntax) {
                self.rest = without_prompt(self.rest);
            }
            let (start, line) = (self.rest, first_line(self.rest));
            if self.is_comment(line) || (is_shell(self.syntax) && is_prose(line)) {
                self.rest = after_line(start);
                continue;
            }
            let mut statement = Statement {
                target: self.target(),
                ..Statement::default()
            };
            if self.read_words(&mut statement, scope)? {
                return Ok(Some(statement));
            }
            let is_server = |word: &Token| names_server(&word.value);
            if statement.words.iter().any(is_server) || starts_with_flag(line) {
                return Err(TextProblem::OpenQuote(self.line()));
            }
            self.rest = after_line(start);
        }
    }

    fn target(&mut self) -> Option<Target> {
        let (left, right) = first_line(self.rest).split_once('=')?;
        let appends = left.ends_with('+');
        let name = left.trim_end_matches('+').trim_end();
        let (name, array_opener) = match self.syntax {
            Syntax::PowerShell => (name.strip_prefix('$')?, "@("),
            Syntax::Posix if right.starts_with('(') => (name.rsplit(' ').next()?, "("),
            _ => return None,
        };
        if !is_name(name.rsplit(':').next()?) {
            return None;
        }
        self.rest = self.rest[left.len() + 1..].trim_start_matches([' ', '\t']);
        let name = name.to_owned();
        match self.rest.strip_prefix(array_opener) {
            Some(rest) => {
                self.rest = rest;
                Some(Target::Array { name, appends })
            }
            None => Some(Target::Variable(name)),
        }
    }

    /// Returns `false` if a quote is never closed.
    fn read_words(
        &mut self,
        statement: &mut Statement,
        scope: &Scope,
    ) -> Result<bool, TextProblem> {
        let is_array = matches!(statement.target, Some(Target::Array { .. }));
        let (mut starts_line, mut size) = (false, 0);
        loop {
            self.rest = self.rest.trim_start_matches(|c: char| {
                (c.is_whitespace() && c != '\n') || (is_array && c == ',')
            });
            let line = first_line(self.rest);
            let after_continuation = line.strip_prefix(['\\', '`', '^']).filter(|after| {
                after.trim().is_empty()
                    || (after.starts_with([' ', '\t']) && after.trim_start().starts_with('#'))
            });
            if line.is_empty() || line.starts_with('#') || after_continuation.is_some() {
                if !self.goes_on(statement, is_array) {
                    return Ok(true);
                }
                starts_line = true;
            } else if let Some(rest) = line.strip_prefix("`#")
                && let Some((comment, _)) = rest.split_once('`')
            {
                statement.comments.push(format!("#{comment}"));
                self.rest = &self.rest[comment.len() + "`#`".len()..];
            } else if is_array && line.starts_with(')') {
                self.rest = &self.rest[1..];
                return Ok(true);
            } else if line.starts_with("& ") && statement.words.is_empty() {
                statement.words.push(Token::new("&", "&"));
                self.rest = &self.rest[1..];
            } else if let Some(found) = REDIRECTION.find(line)
                && is_shell(self.syntax)
            {
                statement.tail.push(found.as_str().to_owned());
                self.rest = &self.rest[found.end()..];
            } else if is_shell(self.syntax) && self.ends_at_operator(statement) {
                return Ok(true);
            } else {
                let Some(read) = word::read(self.rest, self.syntax, scope, is_array) else {
                    return Ok(false);
                };
                let min_length = line.chars().next().map_or(0, char::len_utf8);
                let (text, rest) = self.rest.split_at(read.length.max(min_length));
                self.rest = rest;
                let first = statement.words.len();
                self.add_word(statement, text, read, scope);
                if let Some(word) = statement.words.get_mut(first) {
                    word.starts_line = std::mem::take(&mut starts_line);
                }
                let added = statement.words[first..].iter();
                size += added.map(|word| word.value.len() + 1).sum::<usize>();
                if size > MAX_COMMAND_BYTES {
                    return Err(TextProblem::LongCommand(MAX_COMMAND_BYTES));
                }
            }
        }
    }

    fn add_word(&self, statement: &mut Statement, text: &str, read: word::ReadWord, scope: &Scope) {
        let is_one_variable = text.starts_with(['$', '%'])
            && scope
                .expansion(text, self.syntax)
                .is_some_and(|it| it.length == text.len() && it.value != text);
        let splits = matches!(self.syntax, Syntax::Posix | Syntax::Cmd | Syntax::Compose)
            || (self.syntax == Syntax::Systemd && !text.starts_with("${"));
        if let Some(words) = scope.array(text) {
            statement.words.extend_from_slice(words);
        } else if is_one_variable && splits && read.value.split_whitespace().count() != 1 {
            for word in read.value.split_whitespace() {
                statement.words.push(Token::of_value(word, self.syntax));
            }
        } else if read.is_damaged {
            let fixed = self.syntax.word(Word::path(&read.value));
            statement.fixes.push([text.to_owned(), fixed.clone()]);
            statement.words.push(Token::new(&read.value, &fixed));
        } else {
            statement.words.push(Token::new(&read.value, text));
        }
    }

    /// Takes `;`, `&&` or `||`, or else a pipe or an `&` with the rest of its line.
    fn ends_at_operator(&mut self, statement: &mut Statement) -> bool {
        let mut operators = ["&&", "||", ";"].iter();
        if let Some(rest) = operators.find_map(|operator| self.rest.strip_prefix(operator)) {
            self.rest = rest.trim_start_matches([' ', '\\']);
            return true;
        }
        if !self.rest.starts_with(['|', '&']) {
            return false;
        }
        let line = first_line(self.rest);
        // Another command may follow one that is sent to the background.
        let length = line.find(" & ").map_or(line.len(), |at| at + 2);
        let length = if line.starts_with("& ") { 1 } else { length };
        let tail = line[..length].trim_end_matches([' ', '\\']);
        statement.tail.push(tail.to_owned());
        self.rest = &self.rest[length..];
        true
    }

    /// At the end of a line: moves to the statement's next line, if it was meant to have one.
    fn goes_on(&mut self, statement: &mut Statement, is_array: bool) -> bool {
        let ending = first_line(self.rest);
        let is_continued = ending.starts_with(['\\', '`', '^']);
        let mut comments = Vec::from_iter(ending.find('#').map(|at| ending[at..].trim_end()));
        let mut next = without_indent(after_line(self.rest));
        let mut skipped = None;
        let mut comment_is_continued = false;
        while !next.is_empty() && (first_line(next).is_empty() || self.is_comment(next)) {
            let line = first_line(next).trim_end();
            skipped.get_or_insert(if line.is_empty() {
                BreakKind::BlankLine
            } else {
                BreakKind::Comment
            });
            comment_is_continued = line.ends_with(['\\', '`', '^']);
            comments.extend(Some(line).filter(|line| !line.is_empty()));
            next = without_indent(after_line(next));
        }

        let ignores_line_ends =
            is_array || !(is_shell(self.syntax) || self.syntax == Syntax::Systemd);
        let was_meant_to = ignores_line_ends
            || starts_with_flag(next)
            || (is_continued
                && (skipped.is_none() || comment_is_continued || self.syntax == Syntax::Systemd));
        if next.is_empty() || !was_meant_to {
            self.rest = after_line(self.rest);
            return false;
        }
        let sign = match self.syntax {
            Syntax::PowerShell => '`',
            Syntax::Cmd => '^',
            _ => '\\',
        };
        let found = match skipped {
            _ if ignores_line_ends => None,
            _ if !is_continued => Some((BreakKind::NoContinuation(sign), 0)),
            _ if ending.len() > 1 => Some((BreakKind::SpaceAfterContinuation(sign), 0)),
            // systemd skips comments within a continued line.
            Some(BreakKind::Comment) if self.syntax == Syntax::Systemd => None,
            skipped => skipped.map(|kind| (kind, 1)),
        };
        if let Some((kind, lines_on)) = found {
            let (line, words) = (self.line() + lines_on, statement.words.len());
            statement.breaks.push(Break { kind, line, words });
        }
        statement
            .comments
            .extend(comments.into_iter().map(str::to_owned));
        self.rest = next;
        true
    }
}
