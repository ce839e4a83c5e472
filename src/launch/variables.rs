//! `LLAMA_ARG_*` variables are flags of a lower precedence. Follows `common_params_parse_ex`.

use super::mend::loose_truth;
use super::setting::value_fault;
use super::values::truth;
use super::{Fault, Flag, Origin, Setting};
use crate::engine::Engine;
use crate::engine::flags::FlagSpec;

const PREFIX: &str = "LLAMA_ARG_";

/// The value of a variable in a list of `NAME=value`. The last one wins.
pub fn variable<'a>(environment: &'a [String], name: &str) -> Option<&'a str> {
    let mut entries = environment.iter().rev();
    entries.find_map(|entry| entry.strip_prefix(name)?.strip_prefix('='))
}

/// What llama-server makes of an environment.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Variables {
    /// In the order in which they are applied.
    pub settings: Vec<Setting>,
    /// The `NAME=value` that are not for llama-server's parser.
    pub others: Vec<String>,
    /// About variables that look like settings and do nothing.
    pub warnings: Vec<String>,
}

/// `LLAMA_ARG_NO_X` turns `--x` off, whatever its value.
fn negative_name(name: &str) -> String {
    name.replace(PREFIX, "LLAMA_ARG_NO_")
}

impl Variables {
    pub fn read(engine: Engine, environment: &[String]) -> Self {
        let mut found = Self::default();
        let mut known = Vec::new();
        for spec in FlagSpec::all(engine).filter(|_| !environment.is_empty()) {
            let Some(name) = spec.variable else { continue };
            known.push(name.to_owned());
            if let Some(negation) = spec.negation(engine) {
                let name = negative_name(name);
                known.push(name.clone());
                if variable(environment, &name).is_some() {
                    found.add(&name, Flag::switch(negation.name), None);
                    continue;
                }
            }
            if let Some(value) = variable(environment, name) {
                found.read_one(engine, spec, name, value);
            }
        }
        for entry in environment {
            let name = entry.split('=').next().unwrap_or(entry);
            if known.iter().any(|other| other == name) {
                continue;
            }
            if name.starts_with(PREFIX) && !engine.build().is_fork {
                found.warnings.push(ignored(engine, name));
            } else {
                found.others.push(entry.clone());
            }
        }
        found
    }

    fn add(&mut self, name: &str, flag: Flag, fault: Option<Fault>) {
        self.settings.push(Setting {
            flag,
            origin: Origin::Variable(name.to_owned()),
            fault,
        });
    }

    fn read_one(&mut self, engine: Engine, spec: FlagSpec, name: &str, value: &str) {
        if spec.values > 0 {
            let flag = Flag::with(spec.name, &value);
            let fault = value_fault(engine, &flag).map(|fault| Fault {
                text: format!("{name} sets {}", fault.text),
                ..fault
            });
            return self.add(name, flag, fault);
        }
        let negation = spec.negation(engine);
        let switch = |is_on: bool| match negation {
            Some(negation) if !is_on => Flag::switch(negation.name),
            _ => Flag::switch(spec.name),
        };
        let cause = format!(
            "{name}={value}: it takes 1, true or on, or else 0, false or off, in lower case."
        );
        match (truth(value), negation) {
            (Ok(false), None) => {}
            (Ok(is_on), _) => self.add(name, switch(is_on), None),
            (Err(_), None) if value.is_empty() => {}
            (Err(_), None) => self.warnings.push(format!("{cause} It is taken as off.")),
            (Err(_), Some(_)) => {
                let mended = loose_truth(value).map(|is_on| vec![switch(is_on)]);
                self.add(
                    name,
                    switch(true),
                    Some(Fault {
                        text: cause,
                        mended,
                    }),
                );
            }
        }
    }
}

fn ignored(engine: Engine, name: &str) -> String {
    let reads_it = |other: &Engine| {
        let mut names = FlagSpec::all(*other).filter_map(|spec| spec.variable);
        names.any(|known| known == name || (negative_name(known) == name && *other != engine))
    };
    let text = format!("The {engine} engine does not read {name}, so it has no effect");
    if let Some(other) = Engine::ALL.into_iter().find(reads_it) {
        return format!("{text}. It is a variable of {}.", other.build().label);
    }
    let as_flag = name.trim_start_matches(PREFIX);
    let meant = FlagSpec::nearest(as_flag, engine).and_then(|flag| FlagSpec::find(flag, engine));
    match meant {
        Some(spec) => format!("{text}. Use {}.", spec.variable.unwrap_or(spec.name)),
        None => format!("{text}."),
    }
}
