//! Which flags a build accepts, and what to use in place of those that it does not.

use std::sync::OnceLock;

use super::Engine;
use super::flag_list::{CURRENT_ONLY, EVERY_BUILD, MAY_2026_ONLY};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FlagSpec {
    /// The spelling that Headroom goes by.
    pub name: &'static str,
    pub values: usize,
    spellings: &'static str,
}

/// Flags that some build has dropped or never had, with what takes their place.
const REPLACEMENTS: &[(&str, &str)] = &[
    ("--mlock", "--load-mode mlock"),
    ("--no-mmap", "--load-mode none"),
    ("--mmap", "--load-mode mmap"),
    ("--direct-io", "--load-mode dio"),
    ("--load-mode", "--mmap, --no-mmap or --mlock"),
    ("--n-cpu-ffn", "--override-tensor"),
    ("--checkpoint-every-n-tokens", "--checkpoint-min-step"),
    ("--draft", "--spec-draft-n-max"),
    ("--draft-n", "--spec-draft-n-max"),
    ("--draft-max", "--spec-draft-n-max"),
    ("--draft-min", "--spec-draft-n-min"),
];

/// Flags that can add memory in a way that Headroom does not size.
const UNSIZED: &str = "--lora --lora-scaled --control-vector --control-vector-scaled --rpc --moe-cache-mib --ple \
    --kv-unified-per-slot --mmproj-device --mmproj-url --spec-draft-hf --spec-draft-cpu-moe \
    --spec-draft-n-cpu-moe --spec-draft-override-tensor --model-vocoder --models-dir --models-preset --no-host \
    --mtmd-batch-max-tokens --image-min-tokens --backend-sampling";

fn entries(list: &'static str) -> impl Iterator<Item = FlagSpec> {
    list.split(' ').map(|entry| {
        let spellings = entry.trim_end_matches('=');
        let name = spellings.split('|').next().unwrap_or(spellings);
        FlagSpec {
            name,
            values: entry.len() - spellings.len(),
            spellings,
        }
    })
}

impl FlagSpec {
    pub fn all(engine: Engine) -> impl Iterator<Item = Self> {
        entries(EVERY_BUILD).chain(entries(if engine.is_current() {
            CURRENT_ONLY
        } else {
            MAY_2026_ONLY
        }))
    }

    pub fn spellings(self) -> impl Iterator<Item = &'static str> {
        self.spellings.split('|')
    }

    pub fn find(spelling: &str, engine: Engine) -> Option<Self> {
        static BY_GENERATION: [OnceLock<Vec<(&str, FlagSpec)>>; 2] =
            [OnceLock::new(), OnceLock::new()];
        let spelled = BY_GENERATION[usize::from(engine.is_current())].get_or_init(|| {
            let mut spelled = Vec::new();
            Self::all(engine).for_each(|spec| {
                spec.spellings()
                    .for_each(|spelling| spelled.push((spelling, spec)))
            });
            spelled
        });
        spelled
            .iter()
            .find(|(other, _)| *other == spelling)
            .map(|(_, spec)| *spec)
    }

    pub fn find_in_any_build(spelling: &str) -> Option<Self> {
        Self::find(spelling, Engine::Current).or_else(|| Self::find(spelling, Engine::B9222))
    }
}

/// What the writer of a flag that this build refuses probably wants.
pub fn replacement(spelling: &str, engine: Engine) -> Option<&'static str> {
    let name = FlagSpec::find_in_any_build(spelling).map_or(spelling, |spec| spec.name);
    let bare = spelling.trim_start_matches('-');
    let mut spellings = FlagSpec::all(engine).flat_map(FlagSpec::spellings);
    let listed = REPLACEMENTS
        .iter()
        .find(|(old, _)| *old == name)
        .map(|(_, new)| *new);
    listed.or_else(|| {
        spellings.find(|other| other.trim_start_matches('-').eq_ignore_ascii_case(bare))
    })
}

pub fn is_unsized(name: &str) -> bool {
    UNSIZED.split(' ').any(|other| other == name)
}
