//! Flags to a launch, read as llama-server reads them: what it would refuse is a fault here too.

use super::overrides::gpu_number;
use super::{
    ALL_LAYERS, Devices, Flag, FlashAttention, Launch, LoadMode, MAX_GPUS, MAX_SLOTS, Override,
    TensorPattern,
};
use crate::engine::flags::{FlagSpec, replacement};
use crate::engine::{CacheType, Engine};
use crate::units::Tokens;

const MAX_BATCH: u32 = 1 << 20;
const MAX_DRAFT_LENGTH: u32 = 1024;
const MAX_OVERRIDES: usize = 128;
const SPECULATION_KINDS: &str = "draft-simple draft-eagle3 draft-mtp ngram-simple ngram-map-k ngram-map-k4v ngram-mod ngram-cache";
const LATER_SPECULATION_KINDS: &str = "draft-dflash draft-dspark draft-dflash2 draft-lilicorr";

/// The launch that the valid flags give, and why llama-server would refuse the others.
#[derive(Clone, Debug, PartialEq)]
pub struct Parsed {
    pub launch: Launch,
    pub faults: Vec<String>,
}

impl Launch {
    pub fn parse(engine: Engine, argv: &[String]) -> Parsed {
        let (flags, mut faults) = Flag::split(engine, argv);
        let mut launch = Self::new(engine);
        faults.extend(launch.apply(flags));
        Parsed { launch, faults }
    }

    /// Sets these flags on top of the launch, and returns the faults.
    pub fn apply(&mut self, flags: Vec<Flag>) -> Vec<String> {
        // Without -np the cache is unified, whatever else is said; with it, only on request.
        let slots = flags.iter().rev().find(|flag| flag.name == "--parallel");
        let asks_unified = flags
            .iter()
            .rev()
            .find(|flag| flag.name.ends_with("kv-unified"));
        let asks_unified = asks_unified.is_some_and(|flag| flag.name == "--kv-unified");
        if let Some(slots) = slots {
            self.unified = asks_unified || slots.value().starts_with('-');
        }
        let fault = |flag: Flag| {
            self.set(&flag)
                .err()
                .map(|why| format!("{} {}: {why}.", flag.spelling, flag.value()))
        };
        flags.into_iter().filter_map(fault).collect()
    }

    fn set(&mut self, flag: &Flag) -> Result<(), String> {
        let (engine, value) = (self.engine, flag.value());
        match flag.name.as_str() {
            "--model" => self.model = Some(value.into()),
            "--ctx-size" => self.context = Tokens(count(value, 0, Tokens::MAX.0 as u32)?.into()),
            "--n-gpu-layers" => self.gpu_layers = layers(value)?,
            "--n-cpu-moe" => self.add_override(Override::Experts(count(value, 0, 4096)?))?,
            "--cpu-moe" => self.add_override(Override::AllExperts)?,
            "--n-cpu-ffn" => self.add_override(Override::FeedForward(count(value, 0, 4096)?))?,
            "--override-tensor" => {
                for rule in value.split(',') {
                    self.add_override(Override::Pattern(TensorPattern::parse(rule)?))?;
                }
            }
            "--device" => self.devices = devices(value)?,
            "--split-mode" if matches!(value, "none" | "layer") => {
                self.single_gpu = value == "none"
            }
            "--split-mode" if !matches!(value, "row" | "tensor") => {
                Err("it takes none, layer, row or tensor")?
            }
            "--main-gpu" => self.main_gpu = count(value, 0, MAX_GPUS as u32)? as usize,
            "--tensor-split" => self.tensor_split = shares(value)?,
            "--cache-type-k" => self.cache.k = cache_type(value, engine)?,
            "--cache-type-v" => self.cache.v = cache_type(value, engine)?,
            "--flash-attn" if matches!(value, "auto" | "-1") => {
                self.flash_attention = FlashAttention::Auto
            }
            "--flash-attn" if truth(value)? => self.flash_attention = FlashAttention::On,
            "--flash-attn" => self.flash_attention = FlashAttention::Off,
            "--kv-offload" | "--no-kv-offload" => self.cache_on_gpu = flag.name == "--kv-offload",
            "--swa-full" => self.full_window_cache = true,
            "--parallel" => {
                self.slots = if value == "-1" {
                    4
                } else {
                    count(value, 1, MAX_SLOTS)?
                }
            }
            "--kv-unified" | "--no-kv-unified" => {}
            "--batch-size" => self.batch = count(value, 1, MAX_BATCH)?,
            "--ubatch-size" => {
                self.ubatch = if value == "0" {
                    self.batch
                } else {
                    count(value, 1, MAX_BATCH)?
                }
            }
            "--op-offload" | "--no-op-offload" => self.op_offload = flag.name == "--op-offload",
            "--repack" | "--no-repack" => self.repack = flag.name == "--repack",
            "--load-mode" => {
                let mode = LoadMode::ALL
                    .into_iter()
                    .find(|mode| mode.key() == value.replace("auto", "mmap"));
                self.load_mode =
                    mode.ok_or("it takes auto, mmap, none, mlock, mmap+mlock or dio")?;
            }
            "--mmap" | "--no-mmap" | "--mlock" | "--direct-io" => {
                self.load_mode = self.load_mode.after(&flag.name)
            }
            "--mmproj" => self.projector = Some(value.into()),
            "--mmproj-offload" | "--no-mmproj-offload" => {
                self.projector_on_gpu = flag.name == "--mmproj-offload"
            }
            "--image-max-tokens" => self.image_max_tokens = Some(count(value, 1, 1 << 20)?),
            "--spec-type" => self
                .speculation
                .kinds
                .extend(speculation_kinds(value, engine)?),
            "--model-draft" => self.speculation.draft_model = Some(value.into()),
            "--n-gpu-layers-draft" => {
                self.speculation.draft_gpu_layers = layers(value)?.unwrap_or(ALL_LAYERS)
            }
            "--spec-draft-device" => self.speculation.draft_devices = Some(devices(value)?),
            "--spec-draft-n-max" => self.speculation.length = count(value, 0, MAX_DRAFT_LENGTH)?,
            "--cache-type-k-draft" => self.speculation.cache.k = cache_type(value, engine)?,
            "--cache-type-v-draft" => self.speculation.cache.v = cache_type(value, engine)?,
            "--spec-draft-n-ubatch" => {
                self.speculation.ubatch = Some(count(value, 0, MAX_BATCH)?).filter(|n| *n > 0)
            }
            "--cache-ram" if value == "-1" => self.cache_ram_mib = None,
            "--cache-ram" => self.cache_ram_mib = Some(count(value, 0, i32::MAX as u32)?),
            "--ctx-checkpoints" => self.checkpoints = count(value, 0, i32::MAX as u32)?,
            "--fit" => self.fit = truth(value)?,
            // A shell or llama-swap fills in a variable.
            "--port" if value.parse::<u16>().is_err() && !value.contains(['$', '%']) => {
                Err("it takes a port")?
            }
            _ => self.kept.push(flag.clone()),
        }
        Ok(())
    }

    fn add_override(&mut self, rule: Override) -> Result<(), String> {
        if self.overrides.len() >= MAX_OVERRIDES {
            return Err(format!("Headroom reads at most {MAX_OVERRIDES} overrides"));
        }
        // Zero blocks add no rule in llama.cpp, which matters for pipeline parallelism.
        if !matches!(rule, Override::Experts(0) | Override::FeedForward(0)) {
            self.overrides.push(rule);
        }
        Ok(())
    }
}

impl LoadMode {
    /// Before `--load-mode`, mapping and locking were separate switches.
    fn after(self, switch: &str) -> Self {
        match (switch, self) {
            ("--mlock", Self::Mapped | Self::MappedLocked) => Self::MappedLocked,
            ("--mlock", _) => Self::Locked,
            ("--mmap", _) if self.locks() => Self::MappedLocked,
            ("--mmap", _) => Self::Mapped,
            _ if self.locks() => Self::Locked,
            ("--no-mmap", _) => Self::Loaded,
            _ => Self::Direct,
        }
    }
}

impl Flag {
    /// Groups words into flags, and says which the engine does not have.
    pub fn split(engine: Engine, argv: &[String]) -> (Vec<Self>, Vec<String>) {
        let (mut flags, mut faults) = (Vec::new(), Vec::new());
        let mut words = argv.iter().peekable();
        while let Some(word) = words.next() {
            let spelling = if word.starts_with("--") {
                word.replace('_', "-")
            } else {
                word.clone()
            };
            let Some(spec) = FlagSpec::find(&spelling, engine) else {
                let values = words.next_if(|next| word.starts_with('-') && !next.starts_with('-'));
                match unknown_flag(&spelling, engine) {
                    Some(fault) => faults.push(fault),
                    None => flags.push(Self {
                        values: values.into_iter().cloned().collect(),
                        ..Self::switch(word)
                    }),
                }
                continue;
            };
            let is_value =
                |next: &&String| !next.starts_with('-') || FlagSpec::find(next, engine).is_none();
            let values: Vec<String> = (0..spec.values)
                .filter_map(|_| words.next_if(is_value).cloned())
                .collect();
            if values.len() == spec.values {
                flags.push(Self {
                    name: spec.name.into(),
                    spelling,
                    values,
                });
            } else if spec.name == "--flash-attn" {
                faults.push(format!("{word} needs a value: write {word} on."));
            } else {
                faults.push(format!("{word} needs a value."));
            }
        }
        (flags, faults)
    }
}

/// `None` where it may be a fork's own flag, which Headroom has no list of.
fn unknown_flag(word: &str, engine: Engine) -> Option<String> {
    Some(match (word.split_once('='), replacement(word, engine)) {
        _ if !word.starts_with('-') => {
            format!("\"{word}\" belongs to no flag. Quote a value that has spaces.")
        }
        (Some((flag, value)), _) => {
            format!("{word}: llama-server takes no \"=\". Write {flag} {value}.")
        }
        (_, Some(other)) => format!("{word} is no flag of the {engine} engine. Use {other}."),
        _ if engine.build().is_fork && FlagSpec::find_in_any_build(word).is_none() => return None,
        _ => format!("{word} is no flag of the {engine} engine. Leave it out."),
    })
}

/// llama-server stops reading a number at the first other character, so `32k` would silently be 32.
fn count(text: &str, least: u32, most: u32) -> Result<u32, String> {
    let number = text
        .trim()
        .parse()
        .ok()
        .filter(|number| (least..=most).contains(number));
    number.ok_or_else(|| format!("it takes plain digits, from {least} to {most}"))
}

fn layers(text: &str) -> Result<Option<u32>, String> {
    match text {
        "auto" | "-1" => Ok(None),
        "all" | "-2" => Ok(Some(ALL_LAYERS)),
        _ => count(text, 0, i32::MAX as u32).map(Some),
    }
}

fn truth(text: &str) -> Result<bool, String> {
    match text {
        "on" | "enabled" | "true" | "1" => Ok(true),
        "off" | "disabled" | "false" | "0" => Ok(false),
        _ => Err("it takes on or off, in lower case".into()),
    }
}

fn cache_type(text: &str, engine: Engine) -> Result<CacheType, String> {
    CacheType::of(engine)
        .find(|kind| kind.name() == text)
        .ok_or_else(|| {
            let names: Vec<&str> = CacheType::of(engine).map(CacheType::name).collect();
            format!(
                "the {engine} engine has these cache types, in lower case: {}",
                names.join(", ")
            )
        })
}

fn devices(text: &str) -> Result<Devices, String> {
    let gpus = text
        .split(',')
        .filter(|_| text != "none")
        .take(MAX_GPUS)
        .map(gpu_number)
        .collect::<Option<_>>();
    gpus.map(Devices::Listed)
        .ok_or_else(|| "Headroom sizes none, or CUDA devices such as CUDA0,CUDA1".into())
}

fn shares(text: &str) -> Result<Vec<String>, String> {
    let shares: Vec<String> = text
        .split([',', '/'])
        .filter(|share| !share.is_empty())
        .map(Into::into)
        .collect();
    let is_share = |share: &String| {
        share
            .parse::<f32>()
            .is_ok_and(|share| (0.0..1e9).contains(&share))
    };
    let is_valid = (1..=MAX_GPUS).contains(&shares.len()) && shares.iter().all(is_share);
    if is_valid {
        Ok(shares)
    } else {
        Err("it takes a share for each GPU, such as 3,1".into())
    }
}

fn speculation_kinds(text: &str, engine: Engine) -> Result<Vec<String>, String> {
    let later = LATER_SPECULATION_KINDS
        .split(' ')
        .filter(|_| engine.quirks().has_block_drafters);
    let known: Vec<&str> = SPECULATION_KINDS.split(' ').chain(later).collect();
    let kinds: Vec<String> = text
        .split(',')
        .filter(|kind| *kind != "none")
        .map(Into::into)
        .collect();
    let is_valid =
        engine.build().is_fork || kinds.iter().all(|kind| known.contains(&kind.as_str()));
    if is_valid {
        Ok(kinds)
    } else {
        Err(format!("it takes none, {}", known.join(", ")))
    }
}
