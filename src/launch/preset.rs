//! llama.cpp's INI files: the router's `--models-preset`, and `config.ini`. Follows `common/preset.cpp`.

use super::Flag;
use super::mend::loose_truth;
use super::values::truth;
use crate::engine::Engine;
use crate::engine::flags::{FlagSpec, built_in_preset};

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
    pub fn read_all(text: &str) -> Result<Vec<Self>, String> {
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
                return Err(format!(
                    "Line {} of the preset is neither [name] nor key = value.",
                    index + 1
                ));
            }
            // The space keeps a folder's last backslash from continuing the line.
            bare += &format!("{line} \n");
        }
        let file = ini::Ini::load_from_str_opt(&bare, verbatim).map_err(|error| {
            format!(
                "Line {} of the preset cannot be read: {}.",
                error.line, error.msg
            )
        })?;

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
    pub fn of_flag(flag: &Flag) -> Self {
        Self {
            key: flag.spelling.trim_start_matches('-').to_owned(),
            value: flag
                .values
                .first()
                .map_or("true", String::as_str)
                .to_owned(),
        }
    }

    pub fn is_for_router(&self) -> bool {
        ROUTER_KEYS.contains(&self.key.as_str())
    }

    /// A key is a flag without its dashes, or its variable.
    fn spelling(&self) -> Option<&'static str> {
        let names_variable =
            self.key.starts_with(|c: char| c.is_ascii_uppercase()) && self.key.contains('_');
        if names_variable {
            let positive = self.key.replace("LLAMA_ARG_NO_", "LLAMA_ARG_");
            let mut specs = Engine::ALL.into_iter().flat_map(FlagSpec::all);
            let spec = specs.find(|spec| {
                spec.variable
                    .is_some_and(|name| name == self.key || name == positive)
            });
            return spec.map(|spec| spec.name);
        }
        let spellings = [format!("--{}", self.key), format!("-{}", self.key)];
        spellings.iter().find_map(|typed| {
            FlagSpec::find_in_any_build(typed)?
                .spellings()
                .find(|spelling| spelling == typed)
        })
    }

    /// The entry that was meant, where the router would refuse or misread this one.
    pub fn as_meant(&self) -> Self {
        let dashed = Self {
            key: self.key.trim_start_matches('-').replace('_', "-"),
            value: self.value.clone(),
        };
        let mut meant = if self.spelling().is_none() && dashed.spelling().is_some() {
            dashed
        } else {
            self.clone()
        };
        for quote in ['"', '\''] {
            if let Some(inner) = self
                .value
                .strip_prefix(quote)
                .and_then(|rest| rest.strip_suffix(quote))
            {
                meant.value = inner.to_owned();
            }
        }
        let is_switch =
            FlagSpec::find_in_any_build(meant.option()).is_some_and(|spec| spec.values == 0);
        if let Some(is_on) =
            loose_truth(&meant.value).filter(|_| is_switch && truth(&meant.value).is_err())
        {
            meant.value = is_on.to_string();
        }
        meant
    }

    /// The option that it sets. `x` and `no-x` set the same one.
    pub fn option(&self) -> &str {
        let spec = self.spelling().and_then(FlagSpec::find_in_any_build);
        spec.map_or(&self.key, |spec| spec.negates.unwrap_or(spec.name))
    }

    /// The arguments that the router passes for it. Follows `common_preset::to_args`.
    pub fn words(&self) -> Vec<String> {
        let value = self.value.clone();
        if self.is_for_router() {
            return Vec::new();
        }
        let found = self
            .spelling()
            .and_then(|spelling| Some((spelling, FlagSpec::find_in_any_build(spelling)?)));
        let Some((spelling, spec)) = found else {
            return vec![format!("--{}", self.key.trim_start_matches('-')), value];
        };
        if spec.values > 0 {
            return vec![spelling.to_owned(), value];
        }
        let negation = Engine::ALL
            .into_iter()
            .find_map(|engine| spec.negation(engine));
        let switch = match (spec.negates, truth(&value)) {
            (Some(_), Ok(true)) => Some(spelling),
            (Some(positive), _) => Some(positive),
            (None, Ok(false)) => negation.map(|negation| negation.name),
            (None, _) => Some(spelling),
        };
        switch.into_iter().map(str::to_owned).collect()
    }

    /// The entries that count, in the order in which the router passes them: a later one replaces an earlier one.
    /// llama.cpp sorts by each option's first spelling, which matters only where flags add to one list.
    pub fn in_effect(entries: &[Self]) -> Vec<usize> {
        let options: Vec<&str> = entries.iter().map(Self::option).collect();
        let mut places: Vec<usize> = (0..entries.len()).collect();
        places.retain(|place| !options[place + 1..].contains(&options[*place]));
        places.sort_by_key(|place| match options[*place] {
            name if built_in_preset(name).is_some() => 0,
            "--cpu-moe" => 2,
            "--n-cpu-ffn" => 3,
            "--n-cpu-moe" => 4,
            "--override-tensor" => 5,
            _ => 1,
        });
        places
    }
}

/// The arguments that a `config.ini` stands for. Follows `common_params_apply_system_config`, which passes over
/// keys that it does not know, and applies a switch that has no `no-` form whatever its value.
pub fn config_file_words(engine: Engine, text: &str) -> Result<Vec<String>, String> {
    let sections = PresetSection::read_all(text)?;
    let mut words = Vec::new();
    for name in [SHARED_SECTION, DEFAULT_SECTION] {
        for section in sections.iter().filter(|section| section.name == name) {
            for place in PresetEntry::in_effect(&section.entries) {
                let entry = &section.entries[place];
                match FlagSpec::find(entry.option(), engine) {
                    Some(spec) if spec.values > 0 || spec.negation(engine).is_some() => {
                        words.extend(entry.words())
                    }
                    Some(spec) => words.push(spec.name.to_owned()),
                    None => {}
                }
            }
        }
    }
    Ok(words)
}
