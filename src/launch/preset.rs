//! llama.cpp's INI files: the router's `--models-preset`, and `config.ini`. Follows `common/preset.cpp`.

use super::WrittenFlag;
use super::fix::loose_truth;
use super::values::truth;
use crate::diagnostic::TextProblem;
use crate::engine::{Engine, Flag};

/// The section whose keys every model inherits.
pub const SHARED_SECTION: &str = "*";
/// The section of the keys above any header.
const DEFAULT_SECTION: &str = "default";
/// The router reads these itself (`common_params_add_preset_options`).
const ROUTER_KEYS: [&str; 4] = [
    "version",
    "load-on-startup",
    "stop-timeout",
    "dedup-cache-models",
];

#[derive(Clone, Debug, PartialEq)]
pub struct PresetEntry {
    pub key: String,
    pub value: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PresetSection {
    pub name: String,
    pub entries: Vec<PresetEntry>,
}

impl PresetSection {
    /// A repeated section replaces the earlier one. Values have no quoting, and end at a `;` or `#`.
    pub fn read_all(text: &str) -> Result<Vec<Self>, TextProblem> {
        let verbatim = ini::ParseOption {
            enabled_quote: false,
            enabled_escape: false,
            ..ini::ParseOption::default()
        };
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let mut bare = String::new();
        for (index, line) in text.split(['\n', '\r']).enumerate() {
            let line = line.split([';', '#']).next().unwrap_or(line).trim();
            // The library would join such a line to the next one's key.
            if !(line.is_empty() || line.contains('=') || line.starts_with('[')) {
                return Err(TextProblem::NotPresetLine(index + 1));
            }
            // The space keeps a folder's last backslash from continuing the line.
            bare += &format!("{line} \n");
        }
        let file = ini::Ini::load_from_str_opt(&bare, verbatim)
            .map_err(|error| TextProblem::BadPreset(error.line, error.msg.into()))?;

        let mut sections: Vec<Self> = Vec::new();
        for (name, entries) in &file {
            let name = name.unwrap_or(DEFAULT_SECTION).to_owned();
            let entries = entries.iter().map(|(key, value)| PresetEntry {
                key: key.to_owned(),
                value: value.to_owned(),
            });
            sections.retain(|section| section.name != name);
            sections.push(Self {
                name,
                entries: entries.collect(),
            });
        }
        Ok(sections)
    }

    /// Whether it describes a model, and not only the file or all models.
    pub fn is_model(&self) -> bool {
        let sets_nothing = self.entries.iter().all(PresetEntry::is_for_router);
        self.name != SHARED_SECTION && !(self.name == DEFAULT_SECTION && sets_nothing)
    }
}

impl PresetEntry {
    /// The entry for a flag with at most one value.
    pub fn of_flag(flag: &WrittenFlag) -> Self {
        let value = flag.values.first().map_or("true", String::as_str);
        Self {
            key: flag.spelling.trim_start_matches('-').to_owned(),
            value: value.to_owned(),
        }
    }

    pub fn is_for_router(&self) -> bool {
        ROUTER_KEYS.contains(&self.key.as_str())
    }

    /// A key is a flag without its dashes, or its variable.
    fn flag(&self) -> Option<WrittenFlag> {
        if self.key.starts_with(|c: char| c.is_ascii_uppercase()) && self.key.contains('_') {
            let positive = self.key.replace("LLAMA_ARG_NO_", "LLAMA_ARG_");
            let flag = Flag::of_variable(&self.key).or(Flag::of_variable(&positive))?;
            return Some(WrittenFlag::spelled(flag.name()));
        }
        let spellings =
            ["--", "-"].map(|dashes| WrittenFlag::spelled(&format!("{dashes}{}", self.key)));
        spellings.into_iter().find(|flag| flag.known.is_some())
    }

    /// The entry that was meant, where the router would refuse or misread this one.
    pub fn as_meant(&self) -> Self {
        let dashed = Self {
            key: self.key.trim_start_matches('-').replace('_', "-"),
            value: self.value.clone(),
        };
        let mut meant = if self.flag().is_none() && dashed.flag().is_some() {
            dashed
        } else {
            self.clone()
        };
        for quote in ['"', '\''] {
            let opened = self.value.strip_prefix(quote);
            if let Some(inner) = opened.and_then(|rest| rest.strip_suffix(quote)) {
                meant.value = inner.to_owned();
            }
        }
        let is_switch = meant.option().is_some_and(|flag| flag.spec().values == 0);
        if is_switch
            && truth(&meant.value).is_err()
            && let Some(is_on) = loose_truth(&meant.value)
        {
            meant.value = is_on.to_string();
        }
        meant
    }

    /// The option that it sets. `x` and `no-x` set the same one.
    pub fn option(&self) -> Option<Flag> {
        Some(self.flag()?.known?.positive())
    }

    /// The arguments that the router passes for it. Follows `common_preset::to_args`.
    pub fn words(&self) -> Vec<String> {
        let value = self.value.clone();
        if self.is_for_router() {
            return Vec::new();
        }
        let Some((flag, spelling)) = self.flag().and_then(|it| Some((it.known?, it.spelling)))
        else {
            return vec![format!("--{}", self.key.trim_start_matches('-')), value];
        };
        match (flag.spec().negates, truth(&value)) {
            _ if flag.spec().values > 0 => vec![spelling, value],
            (Some(_), Ok(true)) => vec![spelling],
            (Some(positive), _) => vec![positive.to_string()],
            (None, Ok(false)) => Vec::from_iter(flag.negation().map(|no| no.to_string())),
            (None, _) => vec![spelling],
        }
    }

    /// The entries that count, in the order in which the router passes them: a later one replaces an earlier one.
    /// llama.cpp sorts by each option's first spelling, which matters only where flags add to one list.
    pub fn in_effect(entries: &[Self]) -> Vec<usize> {
        let options = Vec::from_iter(entries.iter().map(|entry| entry.option().ok_or(&entry.key)));
        let mut indices: Vec<usize> = (0..entries.len()).collect();
        indices.retain(|index| !options[index + 1..].contains(&options[*index]));
        indices.sort_by_key(|index| match options[*index] {
            Ok(flag) if flag.built_in_preset().is_some() => 0,
            Ok(Flag::CpuMoe) => 2,
            Ok(Flag::NCpuFfn) => 3,
            Ok(Flag::NCpuMoe) => 4,
            Ok(Flag::OverrideTensor) => 5,
            _ => 1,
        });
        indices
    }
}

/// The arguments that a `config.ini` stands for. Follows `common_params_apply_system_config`, which skips
/// keys that it does not know, and applies a switch that has no `no-` form whatever its value.
pub fn config_file_words(engine: Engine, text: &str) -> Result<Vec<String>, TextProblem> {
    let sections = PresetSection::read_all(text)?;
    let mut words = Vec::new();
    for name in [SHARED_SECTION, DEFAULT_SECTION] {
        for section in sections.iter().filter(|section| section.name == name) {
            for index in PresetEntry::in_effect(&section.entries) {
                let entry = &section.entries[index];
                match entry.option().filter(|flag| flag.exists_in(engine)) {
                    Some(flag) if flag.spec().values > 0 || flag.negation().is_some() => {
                        words.extend(entry.words())
                    }
                    Some(flag) => words.push(flag.to_string()),
                    None => {}
                }
            }
        }
    }
    Ok(words)
}
