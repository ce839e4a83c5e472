//! For each kind of fault, its message and the flags that were meant.

use super::flag::without_key;
use super::values::{comma_separated, truth};
use super::{Fault, Launch, LoadMode, Override, Setting, WrittenFlag};
use crate::backend::DeviceName;
use crate::diagnostic::{FlagProblem, ValueProblem};
use crate::engine::flags::{other_program, successor};
use crate::engine::{CacheType, Engine, Flag, Property};
use crate::units::{Bytes, Tokens};

fn with_quotes(flag: &WrittenFlag) -> String {
    match &flag.values[..] {
        [value] if value.contains(' ') => flag.with(format!("\"{value}\"")).shown(),
        _ => flag.shown(),
    }
}

impl Fault {
    /// Ends the message with what to write, where that is known.
    pub fn new(cause: FlagProblem, fixed: Option<Vec<WrittenFlag>>) -> Self {
        let problem = match fixed.as_deref() {
            None => cause,
            Some([]) => FlagProblem::Needless(cause.into()),
            Some(flags) => {
                let flags: Vec<String> = flags.iter().map(with_quotes).collect();
                FlagProblem::WithFix(cause.into(), flags.join(" "))
            }
        };
        Self { problem, fixed }
    }
}

pub(super) fn stray_word(word: &str) -> Fault {
    let is_model = word.to_ascii_lowercase().ends_with(".gguf");
    let fixed = is_model.then(|| vec![Flag::Model.with(word)]);
    Fault::new(FlagProblem::StrayWord(without_key(word)), fixed)
}

/// `--ctx-size=8192`, or `-c 8192` as one item of a list.
pub(super) fn joined_value(engine: Engine, known: Flag, flag: &WrittenFlag) -> Fault {
    let cause = FlagProblem::JoinedValue(flag.spelling.clone());
    Fault::new(cause, with_right_values(engine, known, flag))
}

pub(super) fn value_count(engine: Engine, known: Flag, flag: &WrittenFlag) -> Fault {
    let cause = match known.spec().values {
        0 => FlagProblem::UnwantedValue(flag.spelling.clone(), without_key(flag.value())),
        wanted if flag.values.len() < wanted => FlagProblem::MissingValue(flag.spelling.clone()),
        _ => FlagProblem::TooManyValues(flag.shown()),
    };
    Fault::new(cause, with_right_values(engine, known, flag))
}

pub(super) fn value(engine: Engine, flag: &WrittenFlag, why: ValueProblem) -> Fault {
    let cause = |why| FlagProblem::BadValue(flag.shown(), why);
    if flag.value().contains(['$', '%']) && !flag.is(Flag::OverrideTensor) {
        return Fault::new(cause(ValueProblem::UnsetVariable), None);
    }
    let fixed = with_valid_value(engine, flag).map(|flag| vec![flag]);
    Fault::new(cause(why), fixed)
}

/// `None` where it may be a fork's own flag, which Headroom has no list of.
pub(super) fn unknown_flag(engine: Engine, flag: &WrittenFlag) -> Option<Fault> {
    let spelling = flag.spelling.as_str();
    let renamed = |spelling| {
        let known = Flag::find_in(spelling, engine)?;
        let flag = WrittenFlag {
            values: flag.values.clone(),
            ..WrittenFlag::spelled(spelling)
        };
        with_right_values(engine, known, &flag)
    };
    let has_it = |other: &Engine| Flag::find_in(spelling, *other).is_some();
    if let Some(other) = Engine::ALL.into_iter().find(has_it) {
        let fixed = equivalent(flag).or_else(|| renamed(successor(spelling)?));
        let cause = if other.generation() < engine.generation() && !other.build().is_fork {
            FlagProblem::Removed(spelling.into(), engine)
        } else {
            FlagProblem::OfOtherProgram(spelling.into(), engine, other.name())
        };
        return Some(Fault::new(cause, Some(fixed.unwrap_or_default())));
    }
    if let Some(program) = other_program(spelling) {
        let cause = FlagProblem::OfOtherProgram(spelling.into(), engine, program);
        return Some(Fault::new(cause, Some(Vec::new())));
    }
    let cause = FlagProblem::Unknown(without_key(spelling), engine);
    match successor(spelling).or_else(|| Flag::nearest(spelling, engine)) {
        Some(meant) => Some(Fault {
            problem: FlagProblem::WithFix(cause.into(), meant.into()),
            fixed: renamed(meant),
        }),
        None if engine.build().is_fork => None,
        // Leaving out what may be a key would open the server.
        None if flag.holds_secret() => {
            let cause = FlagProblem::UnknownWithKey(without_key(spelling), engine);
            Some(Fault::new(cause, None))
        }
        None => Some(Fault::new(cause, Some(Vec::new()))),
    }
}

/// What an older build has in place of this flag.
fn equivalent(flag: &WrittenFlag) -> Option<Vec<WrittenFlag>> {
    match flag.known? {
        Flag::LoadMode => {
            let switches = LoadMode::from_key(flag.value())?.switches();
            Some(switches.iter().copied().map(Flag::switch).collect())
        }
        Flag::NCpuFfn => {
            let blocks = flag.value().parse().ok();
            let rule = Override::FeedForward(blocks.filter(|blocks| (1..=512).contains(blocks))?);
            Some(vec![Flag::OverrideTensor.with(rule.as_pattern())])
        }
        _ => None,
    }
}

/// `--no-mmap --mlock` is one `--load-mode`, which replaces the first of them.
pub(super) fn load_switches(engine: Engine, settings: &mut [Setting]) {
    if !engine.quirks().has_load_mode {
        return;
    }
    let is_old = |setting: &Setting| {
        setting.flag.has(Property::SetsLoadMode) && !setting.flag.is(Flag::LoadMode)
    };
    let old = settings.iter().filter(|setting| is_old(setting));
    let switches = old.filter_map(|setting| setting.flag.known);
    let mode = switches.fold(LoadMode::Mapped, LoadMode::after);
    let replacement = Flag::LoadMode.with(mode.key());
    let mut fixed = vec![replacement.clone()];
    for setting in settings.iter_mut().filter(|setting| is_old(setting)) {
        let cause = FlagProblem::Removed(setting.flag.spelling.clone(), engine);
        setting.fault = Some(Fault {
            problem: FlagProblem::WithFix(cause.into(), replacement.to_string()),
            fixed: Some(std::mem::take(&mut fixed)),
        });
    }
}

/// The flag with as many values as it takes, each of them valid.
fn with_right_values(engine: Engine, known: Flag, flag: &WrittenFlag) -> Option<Vec<WrittenFlag>> {
    let flag = match (known.spec().values, flag.values.as_slice()) {
        (wanted, values) if wanted == values.len() => flag.clone(),
        (0, [value]) if loose_truth(value)? => WrittenFlag::spelled(&flag.spelling),
        (0, [_]) => {
            let opposite = known.spec().negates.or(known.negation());
            return Some(opposite.into_iter().map(Flag::switch).collect());
        }
        (1, []) if known == Flag::FlashAttn => flag.with("on"),
        (1, [_, _, ..]) if known == Flag::TensorSplit => {
            flag.with(flag.values.join(",").replace(",,", ","))
        }
        (1, [first, _, ..]) if first.ends_with(',') => flag.with(flag.values.concat()),
        (1, [_, _, ..]) if flag.has(Property::Path) || known == Flag::Alias => {
            flag.with(flag.values.join(" "))
        }
        _ => return None,
    };
    Some(vec![with_valid_value(engine, &flag)?])
}

pub(super) fn loose_truth(text: &str) -> Option<bool> {
    match text.trim().to_ascii_lowercase().as_str() {
        "yes" => Some(true),
        "no" => Some(false),
        text => truth(text).ok(),
    }
}

/// The flag itself if it is valid, or else with its value spelled as llama-server wants it.
fn with_valid_value(engine: Engine, flag: &WrittenFlag) -> Option<WrittenFlag> {
    let is_valid = |flag: &WrittenFlag| Launch::new(engine).set(flag).is_ok();
    if is_valid(flag) {
        return Some(flag.clone());
    }
    let text = flag.value().trim().trim_matches(['"', '\'']);
    let lower = text.to_ascii_lowercase();
    let value = match flag.known? {
        Flag::CtxSize | Flag::BatchSize | Flag::UbatchSize => {
            text.parse::<Tokens>().ok()?.0.to_string()
        }
        Flag::CacheRam => text.parse::<Bytes>().ok()?.whole_mib().to_string(),
        Flag::FlashAttn | Flag::Fit if lower != "auto" => {
            String::from(if loose_truth(text)? { "on" } else { "off" })
        }
        Flag::TensorSplit => text.replace([':', ';', ' '], ","),
        Flag::OverrideTensor => with_device_names_fixed(text)?,
        Flag::LoadMode => LoadMode::from_key(text)?.key().to_owned(),
        Flag::SpecType if lower == "mtp" => super::Speculation::MTP.to_owned(),
        Flag::CacheTypeK | Flag::CacheTypeV | Flag::CacheTypeKDraft | Flag::CacheTypeVDraft => {
            cache_type_name(&lower)
        }
        _ => lower,
    };
    Some(flag.with(value)).filter(is_valid)
}

/// `q8` and `fp16` can each be only one type.
fn cache_type_name(text: &str) -> String {
    match text.replace('-', "_").as_str() {
        "q8" => CacheType::Q8_0.name().to_owned(),
        "fp16" => CacheType::F16.name().to_owned(),
        name => name.to_owned(),
    }
}

/// llama.cpp minds the letter case of a device: `cuda0` has to be `CUDA0`.
fn with_device_names_fixed(rules: &str) -> Option<String> {
    let mut fixed = Vec::new();
    for rule in comma_separated(rules) {
        let (pattern, device) = rule.split_once('=')?;
        let mut device = device.trim().to_ascii_uppercase();
        if device != "CPU" {
            device = DeviceName::parse(&device)?.to_string();
        }
        fixed.push(format!("{}={device}", pattern.trim()));
    }
    Some(fixed.join(","))
}
