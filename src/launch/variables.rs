//! `LLAMA_ARG_*` variables are flags of a lower precedence. Follows `common_params_parse_ex`.

use super::fix::loose_truth;
use super::setting::value_fault;
use super::values::truth;
use super::{Fault, Origin, Setting, WrittenFlag};
use crate::diagnostic::{Diagnostic, FlagProblem, ValueProblem, VariableWarning};
use crate::engine::{Engine, Flag};

const PREFIX: &str = "LLAMA_ARG_";

/// Variables that change what llama.cpp allocates, and that stand for no flag.
const MEMORY_VARIABLES: [&str; 8] = [
    "GGML_VK_SUBALLOCATION",
    "GGML_VK_FORCE_MAX",
    "GGML_METAL_DEVICES",
    "ONEAPI_DEVICE_SELECTOR",
    "LLAMA_ARG_",
    "LLAMA_ATTN_",
    "TURBO_",
    "GGML_CUDA_ENABLE_UNIFIED",
];

pub fn changes_memory(entry: &str) -> bool {
    MEMORY_VARIABLES.iter().any(|name| entry.starts_with(name))
}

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
    pub warnings: Vec<Diagnostic>,
}

/// `LLAMA_ARG_NO_X` turns `--x` off, whatever its value.
fn negative_name(name: &str) -> String {
    name.replace(PREFIX, "LLAMA_ARG_NO_")
}

impl Variables {
    pub fn read(engine: Engine, environment: &[String]) -> Self {
        let mut found = Self::default();
        let mut known = Vec::new();
        if environment.is_empty() {
            return found;
        }
        for flag in Flag::all(engine) {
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
                found.warnings.push(ignored(engine, name).into());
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
                problem: FlagProblem::InVariable(name.into(), fault.problem.into()),
                ..fault
            });
            return self.add(name, flag, fault);
        }
        let negation = flag.negation();
        let switch = |is_on: bool| match negation {
            Some(negation) if !is_on => negation.switch(),
            _ => flag.switch(),
        };
        match (truth(value), negation) {
            (Ok(false), None) => {}
            (Ok(is_on), _) => self.add(name, switch(is_on), None),
            (Err(_), None) if value.is_empty() => {}
            (Err(_), None) => {
                let warning = VariableWarning::TakenAsOff(name.into(), value.into());
                self.warnings.push(warning.into())
            }
            (Err(_), Some(_)) => {
                let fixed = loose_truth(value).map(|is_on| vec![switch(is_on)]);
                let problem =
                    FlagProblem::BadValue(format!("{name}={value}"), ValueProblem::NotBoolean);
                self.add(name, switch(true), Some(Fault { problem, fixed }));
            }
        }
    }
}

fn ignored(engine: Engine, name: &str) -> VariableWarning {
    let reads_it = |other: &Engine| {
        let mut names = Flag::all(*other).filter_map(|flag| flag.variable(*other));
        names.any(|known| known == name || (negative_name(known) == name && *other != engine))
    };

    if let Some(other) = Engine::ALL.into_iter().find(reads_it) {
        return VariableWarning::OfOtherBuild(name.into(), engine, other);
    }
    let as_flag = name.trim_start_matches(PREFIX);
    let meant = Flag::nearest(as_flag, engine).and_then(|flag| Flag::find_in(flag, engine));
    match meant.map(|flag| flag.variable(engine).unwrap_or(flag.name())) {
        Some(meant) => VariableWarning::Misspelt(name.into(), engine, meant),
        None => VariableWarning::Ignored(name.into(), engine),
    }
}
