//! The choices that decide how much memory a launch takes.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::fields::count_in;
use crate::engine::{CacheType, Engine};
use crate::launch::{Flag, Launch, LoadMode};
use crate::plan::{DEFAULT_CONTEXT, Goal, Wishes};
use crate::units::Tokens;

const MAX_BATCH: u32 = 1 << 16;

/// `--batch-size` and `--ubatch-size`, written as `2048/512`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Batch {
    pub logical: u32,
    pub physical: u32,
}

impl Default for Batch {
    fn default() -> Self {
        Self {
            logical: 2048,
            physical: 512,
        }
    }
}

impl fmt::Display for Batch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.logical, self.physical)
    }
}

impl FromStr for Batch {
    type Err = String;
    fn from_str(text: &str) -> Result<Self, String> {
        let (logical, physical) = text.split_once('/').unwrap_or((text, text));
        Ok(Self {
            logical: count_in(logical, 1..=MAX_BATCH)?,
            physical: count_in(physical, 1..=MAX_BATCH)?,
        })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LaunchChoices {
    pub engine: Engine,
    /// Without one, what is left to the planner gets llama.cpp's default.
    pub goal: Option<Goal>,
    /// `--ctx-size`, over all slots. 0 is the trained length.
    pub context: Tokens,
    pub extends_context: bool,
    /// `None` leaves it to the planner, and likewise for `cache_type_v`, `flash_attention` and `batch`.
    pub cache_type_k: Option<CacheType>,
    pub cache_type_v: Option<CacheType>,
    pub flash_attention: Option<bool>,
    pub batch: Option<Batch>,
    pub slots: u32,
    /// Each slot gets its share of the context, in place of a unified KV cache.
    pub splits_context: bool,
    /// `--swa-full`
    pub full_window_cache: bool,
    pub load_mode: LoadMode,
    pub uses_mtp: bool,
    /// The user has turned MTP off, so a goal does not turn it on.
    pub forbids_mtp: bool,
    pub keeps_projector_on_gpu: bool,
    /// What the tool was given after `--`, where it is none of the choices above.
    #[serde(skip)]
    pub flags: Vec<Flag>,
    /// `NAME=value`, for the front of the command.
    #[serde(skip)]
    pub environment: Vec<String>,
}

impl Default for LaunchChoices {
    fn default() -> Self {
        Self {
            engine: Engine::default(),
            goal: None,
            context: DEFAULT_CONTEXT,
            extends_context: false,
            cache_type_k: None,
            cache_type_v: None,
            flash_attention: None,
            batch: None,
            slots: 1,
            splits_context: false,
            full_window_cache: false,
            load_mode: LoadMode::default(),
            uses_mtp: false,
            forbids_mtp: false,
            keeps_projector_on_gpu: false,
            flags: Vec::new(),
            environment: Vec::new(),
        }
    }
}

impl LaunchChoices {
    /// A cache type that the new engine lacks gives way to that engine's default.
    pub fn set_engine(&mut self, engine: Engine) {
        self.engine = engine;
        self.cache_type_k.take_if(|kind| !kind.exists_in(engine));
        self.cache_type_v.take_if(|kind| !kind.exists_in(engine));
    }

    /// Takes llama-server flags. Those that advice can change become choices, so that it makes no difference whether
    /// a setting came as an option or as a flag.
    pub fn take_flags(&mut self, flags: Vec<Flag>) -> Result<(), String> {
        let mut launch = Launch::new(self.engine);
        let faults = launch.apply(flags.clone());
        if !faults.is_empty() {
            return Err(faults.join(" "));
        }
        // A batch alone leaves the ubatch to the goal.
        let sets_ubatch = flags.iter().any(|flag| flag.name == "--ubatch-size");
        for flag in flags {
            match flag.name.as_str() {
                "--ctx-size" => self.context = launch.context,
                "--cache-type-k" => self.cache_type_k = Some(launch.cache.k),
                "--cache-type-v" => self.cache_type_v = Some(launch.cache.v),
                "--batch-size" if sets_ubatch || self.goal.is_none() => {
                    self.batch.get_or_insert_default().logical = launch.batch
                }
                "--ubatch-size" => self.batch.get_or_insert_default().physical = launch.ubatch,
                _ => self.flags.push(flag),
            }
        }
        Ok(())
    }

    pub(super) fn wishes(&self, server_flags: Vec<Flag>) -> Wishes {
        let mut flags = Vec::new();
        if let Some(batch) = self.batch {
            flags.push(Flag::with("-b", &batch.logical));
            flags.push(Flag::with("-ub", &batch.physical));
        }
        if self.slots > 1 {
            flags.push(Flag::with("-np", &self.slots));
            if !self.splits_context {
                flags.push(Flag::switch("--kv-unified"));
            }
        }
        if self.full_window_cache {
            flags.push(Flag::switch("--swa-full"));
        }
        if let Some(is_on) = self.flash_attention {
            flags.push(Flag::with("-fa", if is_on { &"on" } else { &"off" }));
        }
        flags.extend(server_flags);
        flags.extend(self.flags.iter().cloned());
        Wishes {
            engine: self.engine,
            context: self.context,
            cache_type_k: self.cache_type_k,
            cache_type_v: self.cache_type_v,
            extends_context: self.extends_context,
            load_mode: self.load_mode,
            goal: self.goal,
            uses_mtp: self.uses_mtp,
            forbids_mtp: self.forbids_mtp,
            keeps_projector_on_gpu: self.keeps_projector_on_gpu,
            flags,
            environment: self.environment.clone(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flag_and_an_option_give_the_same_choices() {
        let mut by_flags = LaunchChoices::default();
        let flags = vec![
            Flag::with("-c", &4096),
            Flag::with("-ctk", &"q4_0"),
            Flag::with("-ub", &128),
            Flag::with("--temp", &1),
        ];
        by_flags.take_flags(flags).unwrap();
        let expected = LaunchChoices {
            context: Tokens(4096),
            cache_type_k: Some(CacheType::Q4_0),
            batch: "2048/128".parse().ok(),
            flags: vec![Flag::with("--temp", &1)],
            ..LaunchChoices::default()
        };
        assert_eq!(by_flags, expected);
    }

    #[test]
    fn another_engine_keeps_only_the_cache_types_that_it_has() {
        let mut choices = LaunchChoices {
            engine: Engine::Buun,
            cache_type_k: Some(CacheType::Q8_0),
            cache_type_v: Some(CacheType::Turbo4),
            ..LaunchChoices::default()
        };
        choices.set_engine(Engine::Current);
        assert_eq!(
            (choices.cache_type_k, choices.cache_type_v),
            (Some(CacheType::Q8_0), None)
        );
    }
}
