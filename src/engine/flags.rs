//! Which flags and variables a build of llama-server reads (`common/arg.cpp`).

mod built_in;
mod elsewhere;
mod list;

use std::collections::BTreeMap;
use std::sync::LazyLock;

pub use built_in::built_in_preset;
pub use elsewhere::{other_program, successor};

use super::{Engine, Generation};

/// What a flag's value is. A link keeps a value only if it has the form of its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueType {
    /// Free text, a path, or one of a few fixed words.
    Text,
    /// A number or a list of them. Some also take a word, such as `auto`.
    Number,
    /// The path or URL of a GGUF file.
    ModelFile,
    /// `owner/name[:tag]`
    Repository,
    /// `PATTERN=DEVICE,...`
    TensorRules,
    /// `KEY=TYPE:VALUE,...`
    Metadata,
    /// A key or a token.
    Secret,
}

/// One spelling of a flag and its aliases. `--x` and `--no-x` are two of these.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FlagSpec {
    /// The spelling that Headroom goes by.
    pub name: &'static str,
    /// How many words follow it.
    pub values: usize,
    pub value_type: ValueType,
    /// The environment variable that sets it.
    pub variable: Option<&'static str>,
    /// For `--no-x`, the name of `--x`.
    pub negates: Option<&'static str>,
    spellings: &'static [&'static str],
}

const fn switch(spellings: &'static [&'static str]) -> FlagSpec {
    FlagSpec {
        name: spellings[0],
        values: 0,
        value_type: ValueType::Text,
        variable: None,
        negates: None,
        spellings,
    }
}

const fn valued(spellings: &'static [&'static str]) -> FlagSpec {
    FlagSpec {
        values: 1,
        ..switch(spellings)
    }
}

const fn two_valued(spellings: &'static [&'static str]) -> FlagSpec {
    FlagSpec {
        values: 2,
        ..switch(spellings)
    }
}

type BySpelling = BTreeMap<&'static str, &'static FlagSpec>;

fn specs_of(engine: Engine) -> impl Iterator<Item = &'static FlagSpec> {
    let own = match engine.generation() {
        Generation::Current => list::CURRENT_ONLY,
        Generation::May2026 => list::MAY_2026_ONLY,
    };
    list::EVERY_BUILD.iter().chain(own)
}

fn by_spelling(engine: Engine) -> BySpelling {
    let mut specs = BTreeMap::new();
    for spec in specs_of(engine) {
        specs.extend(spec.spellings().map(|spelling| (spelling, spec)));
    }
    specs
}

impl FlagSpec {
    const fn takes(self, value_type: ValueType) -> Self {
        Self { value_type, ..self }
    }

    const fn variable(self, name: &'static str) -> Self {
        Self {
            variable: Some(name),
            ..self
        }
    }

    const fn negates(self, name: &'static str) -> Self {
        Self {
            negates: Some(name),
            ..self
        }
    }

    pub fn all(engine: Engine) -> impl Iterator<Item = Self> {
        specs_of(engine).copied()
    }

    pub fn spellings(self) -> impl Iterator<Item = &'static str> {
        self.spellings.iter().copied()
    }

    pub fn find(spelling: &str, engine: Engine) -> Option<Self> {
        static CURRENT: LazyLock<BySpelling> = LazyLock::new(|| by_spelling(Engine::Current));
        static MAY_2026: LazyLock<BySpelling> = LazyLock::new(|| by_spelling(Engine::B9222));
        let specs = match engine.generation() {
            Generation::Current => &CURRENT,
            Generation::May2026 => &MAY_2026,
        };
        specs.get(spelling).map(|spec| **spec)
    }

    pub fn find_in_any_build(spelling: &str) -> Option<Self> {
        Engine::ALL
            .into_iter()
            .find_map(|engine| Self::find(spelling, engine))
    }

    /// For `--x`, its `--no-x`.
    pub fn negation(self, engine: Engine) -> Option<Self> {
        Self::all(engine).find(|other| other.negates == Some(self.name))
    }

    /// The flag that `spelling` is probably a slip for: other dashes, another letter case, or one wrong letter.
    pub fn nearest(spelling: &str, engine: Engine) -> Option<&'static str> {
        /// In a shorter name, one letter is the difference between two flags.
        const LEAST_LETTERS_TO_GUESS: usize = 6;
        let letters = |text: &str| text.replace(['-', '_'], "").to_ascii_lowercase();
        let typed = letters(spelling);
        let known = || Self::all(engine).flat_map(Self::spellings);
        let is_near = |other: &&str| {
            typed.len() >= LEAST_LETTERS_TO_GUESS
                && typed.len().abs_diff(other.len()) < LEAST_LETTERS_TO_GUESS
                && strsim::osa_distance(&typed, &letters(other)) == 1
        };
        known()
            .find(|other| letters(other) == typed)
            .or_else(|| known().find(is_near))
    }
}

/// Whether a flag belongs on the router's own command line, and not in a preset (`unset_reserved_args`, `update_args`).
pub fn is_for_router(name: &str) -> bool {
    const ROUTER_FLAGS: [&str; 12] = [
        "--api-prefix",
        "--host",
        "--port",
        "--api-key",
        "--api-key-file",
        "--ssl-key-file",
        "--ssl-cert-file",
        "--connect",
        "--connect-code",
        "--mcp-servers-config",
        "--mcp-servers-json",
        "--no-models-autoload",
    ];
    ROUTER_FLAGS.contains(&name) || name.starts_with("--models-")
}
