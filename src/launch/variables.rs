//! `LLAMA_ARG_*` variables are flags of a lower precedence. Follows `common_params_parse_ex`.

use super::mend::loose_truth;
use super::setting::value_fault;
use super::values::truth;
use super::{Fault, Origin, Setting, WrittenFlag};
use crate::engine::{Engine, Flag};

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
        for flag in Flag::all(engine).filter(|_| !environment.is_empty()) {
            let Some(name) = flag.variable(engine) else {
                continue;
            };
            known.push(name.to_owned());
            if let Some(negation) = flag.negation() {
                let name = negative_name(name);
                known.push(name.clone());
                if variable(environment, &name).is_some() {
                    found.add(&name, negation.switch(), None);
                    continue;
                }
            }
            if let Some(value) = variable(environment, name) {
                found.read_one(engine, flag, name, value);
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

    fn add(&mut self, name: &str, flag: WrittenFlag, fault: Option<Fault>) {
        self.settings.push(Setting {
            flag,
            origin: Origin::Variable(name.to_owned()),
            fault,
        });
    }

    fn read_one(&mut self, engine: Engine, flag: Flag, name: &str, value: &str) {
        if flag.spec().values > 0 {
            let flag = WrittenFlag::spelled(flag.name()).with(value);
            let fault = value_fault(engine, &flag).map(|fault| Fault {
                text: format!("{name} sets {}", fault.text),
                ..fault
            });
            return self.add(name, flag, fault);
        }
        let negation = flag.negation();
        let switch = |is_on: bool| match negation {
            Some(negation) if !is_on => negation.switch(),
            _ => flag.switch(),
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
        let mut names = Flag::all(*other).filter_map(|flag| flag.variable(*other));
        names.any(|known| known == name || (negative_name(known) == name && *other != engine))
    };
    let text = format!("The {engine} engine does not read {name}, so it has no effect");
    if let Some(other) = Engine::ALL.into_iter().find(reads_it) {
        return format!("{text}. It is a variable of {}.", other.build().label);
    }
    let as_flag = name.trim_start_matches(PREFIX);
    let meant = Flag::nearest(as_flag, engine).and_then(|flag| Flag::find_in(flag, engine));
    match meant {
        Some(flag) => format!(
            "{text}. Use {}.",
            flag.variable(engine).unwrap_or(flag.name())
        ),
        None => format!("{text}."),
    }
}
