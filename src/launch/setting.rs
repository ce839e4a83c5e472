//! Groups a command's words into flags, as `common_params_parse_ex` does. What it would refuse is a fault.

use std::ops::Range;

use super::{Launch, WrittenFlag, fix};
use crate::diagnostic::{Diagnostic, FlagProblem};
use crate::engine::{Engine, Flag};

/// One flag as it was given, and what is wrong with it.
#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    pub flag: WrittenFlag,
    pub origin: Origin,
    pub fault: Option<Fault>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    /// The indices of its arguments.
    Words(Range<usize>),
    /// The name of an environment variable.
    Variable(String),
}

/// Why llama-server would refuse a flag, or misread it.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    pub problem: FlagProblem,
    /// The flags to write instead. `None` if Headroom cannot tell what was meant.
    pub fixed: Option<Vec<WrittenFlag>>,
}

impl Setting {
    /// The flags that its writer meant.
    pub fn meant(&self) -> &[WrittenFlag] {
        match &self.fault {
            None => std::slice::from_ref(&self.flag),
            Some(fault) => fault.fixed.as_deref().unwrap_or_default(),
        }
    }

    /// Every word of `argv` ends up in one setting.
    pub fn split(engine: Engine, argv: &[String]) -> Vec<Self> {
        let mut settings = Vec::new();
        let mut start = 0;
        while start < argv.len() {
            let (flag, length, fault) = first_flag(engine, &argv[start..]);
            settings.push(Self {
                flag,
                origin: Origin::Words(start..start + length),
                fault,
            });
            start += length;
        }
        fix::load_switches(engine, &mut settings);
        settings
    }
}

impl WrittenFlag {
    /// The flags that these words mean, and why llama-server would refuse any of them.
    pub fn split(engine: Engine, argv: &[String]) -> (Vec<Self>, Vec<Diagnostic>) {
        let settings = Setting::split(engine, argv);
        let flags = settings.iter().flat_map(Setting::meant).cloned().collect();
        let faults = settings.into_iter().filter_map(|setting| setting.fault);
        (flags, faults.map(|fault| fault.problem.into()).collect())
    }
}

/// `-x` or `--x`, as opposed to `-1`.
pub fn is_flag(word: &str) -> bool {
    let name = word.trim_start_matches('-');
    word.starts_with('-') && name.starts_with(|c: char| c.is_ascii_alphabetic())
}

/// A long flag may be written with underscores.
fn spelling_of(word: &str) -> String {
    let name = word.split(['=', ' ']).next().unwrap_or(word);
    if name.starts_with("--") {
        name.replace('_', "-")
    } else {
        name.to_owned()
    }
}

/// The flag that `words` start with, the number of its words, and its fault.
fn first_flag(engine: Engine, words: &[String]) -> (WrittenFlag, usize, Option<Fault>) {
    let word = &words[0];
    if !word.starts_with('-') {
        return (WrittenFlag::spelled(word), 1, Some(fix::stray_word(word)));
    }
    let spelling = spelling_of(word);
    let known = Flag::find_in(&spelling, engine);
    let joined = word.split_once(['=', ' ']).map(|(_, value)| value.trim());

    // A value may start with a dash, unless it is a flag itself. Any further words belong to the flag too.
    let mut rest = &words[1..];
    let mut flag = WrittenFlag::spelled(&spelling);
    flag.values.extend(joined.map(String::from));
    while let [next, later @ ..] = rest {
        let needs_value = known.is_some_and(|known| flag.values.len() < known.spec().values);
        let is_known_flag = Flag::find(&spelling_of(next)).is_some();
        // `-fa` took no value until 2025.
        let takes_dashes = needs_value && !is_known_flag && !flag.is(Flag::FlashAttn);
        if is_flag(next) && !takes_dashes {
            break;
        }
        flag.values.push(next.clone());
        rest = later;
    }

    let fault = match known {
        None => fix::unknown_flag(engine, &flag),
        Some(known) if joined.is_some() => Some(fix::joined_value(engine, known, &flag)),
        Some(known) if flag.values.len() != known.spec().values => {
            Some(fix::value_count(engine, known, &flag))
        }
        Some(_) => value_fault(engine, &flag),
    };
    (flag, words.len() - rest.len(), fault)
}

pub(super) fn value_fault(engine: Engine, flag: &WrittenFlag) -> Option<Fault> {
    let why = Launch::new(engine).set(flag).err()?;
    Some(fix::value(engine, flag, why))
}
