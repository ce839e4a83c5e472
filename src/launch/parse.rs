//! Flags to a launch, read as llama-server reads them: what it would refuse is a fault here too.

use super::values::{cache_type, count, devices, layers, shares, speculation_kinds, truth};
use super::{
    ALL_LAYERS, Flag, FlashAttention, Launch, LoadMode, MAX_GPUS, MAX_SLOTS, Override, Setting,
    TensorPattern, Variables,
};
use crate::engine::Engine;
use crate::engine::flags::built_in_preset;
use crate::units::Tokens;

const MAX_BATCH: u32 = 1 << 20;
const MAX_DRAFT_LENGTH: u32 = 1024;
const MAX_OVERRIDES: usize = 128;

/// A launch as its writer meant it, and why llama-server would refuse it as written.
#[derive(Clone, Debug, PartialEq)]
pub struct Parsed {
    pub launch: Launch,
    pub faults: Vec<String>,
    /// About settings that do nothing.
    pub warnings: Vec<String>,
    /// Whether every fault has one reading. Otherwise `launch` lacks a flag.
    pub is_understood: bool,
    /// The variables, and then the flags.
    pub settings: Vec<Setting>,
}

impl Parsed {
    /// The flags and variables that were given, as they were meant.
    pub fn written_flags(&self) -> impl Iterator<Item = &Flag> {
        self.settings.iter().flat_map(Setting::meant)
    }

    /// Whether `--fit` may shorten the context: even `-c 0` forbids that.
    pub fn is_context_open(&self) -> bool {
        self.written_flags().all(|flag| flag.name != "--ctx-size")
    }
}

impl Launch {
    pub fn parse(engine: Engine, argv: &[String]) -> Parsed {
        Self::parse_in(engine, &[], argv)
    }

    /// The launch of a command with these `NAME=value` in its environment.
    pub fn parse_in(engine: Engine, environment: &[String], argv: &[String]) -> Parsed {
        let variables = Variables::read(engine, environment);
        let mut settings = variables.settings;
        settings.extend(Setting::split(engine, argv));

        let mut launch = Self {
            environment: variables.others,
            ..Self::new(engine)
        };
        let unapplied = launch.apply(settings.iter().flat_map(Setting::meant).cloned().collect());
        let faults = || settings.iter().filter_map(|setting| setting.fault.as_ref());
        Parsed {
            launch,
            is_understood: unapplied.is_empty() && faults().all(|fault| fault.mended.is_some()),
            faults: faults()
                .map(|fault| fault.text.clone())
                .chain(unapplied)
                .collect(),
            warnings: variables.warnings,
            settings,
        }
    }

    /// Sets these flags on top of the launch, and returns the faults.
    pub fn apply(&mut self, flags: Vec<Flag>) -> Vec<String> {
        let flags = Flag::without_presets(self.engine, flags);
        let last = |suffix: &str| flags.iter().rev().find(|flag| flag.name.ends_with(suffix));
        let mut faults = Vec::new();
        for flag in &flags {
            if let Err(why) = self.set(flag) {
                faults.push(format!("{flag}: {why}."));
            }
        }
        // Without -np the cache is unified, whatever else is said; with it, only on request (`server_prepare_params`).
        let asks_unified = last("kv-unified").is_some_and(|flag| flag.name == "--kv-unified");
        self.unified |= asks_unified;
        if let Some(slots) = last("--parallel") {
            self.unified = asks_unified || slots.value().starts_with('-');
        }
        // With no -c at all, the server sizes the cache from the limit for each slot (`ctx_pool_auto_sized`).
        let per_slot =
            last("--kv-unified-per-slot").and_then(|flag| flag.value().parse::<u32>().ok());
        if let Some(tokens) =
            per_slot.filter(|_| self.context.0 == 0 && last("--ctx-size").is_none())
        {
            self.context = Tokens(u64::from(tokens) * u64::from(self.slots)).min(Tokens::MAX);
        }
        // `llama_context` takes a ubatch of 0 to be the batch, wherever that was set.
        if last("--ubatch-size").is_some_and(|flag| flag.value().trim().parse() == Ok(0)) {
            self.ubatch = self.batch;
        }
        faults
    }

    pub(super) fn set(&mut self, flag: &Flag) -> Result<(), String> {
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
            "--ubatch-size" => self.ubatch = count(value, 0, MAX_BATCH)?.max(1),
            "--op-offload" | "--no-op-offload" => self.op_offload = flag.name == "--op-offload",
            "--repack" | "--no-repack" => self.repack = flag.name == "--repack",
            "--load-mode" => {
                let mode = LoadMode::ALL
                    .into_iter()
                    .find(|mode| mode.key() == value.replace("auto", "mmap"));
                self.load_mode =
                    mode.ok_or("it takes auto, mmap, none, mlock, mmap+mlock or dio")?;
            }
            "--mmap" | "--no-mmap" | "--mlock" | "--direct-io" | "--no-direct-io" => {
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
    pub(super) fn after(self, switch: &str) -> Self {
        match (switch, self) {
            ("--no-direct-io", Self::Direct) => Self::Mapped,
            ("--no-direct-io", _) => self,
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
    /// With each flag such as `--gpt-oss-20b-default` replaced by those that it stands for.
    pub fn without_presets(engine: Engine, flags: Vec<Self>) -> Vec<Self> {
        let mut plain = Vec::new();
        for flag in flags {
            match built_in_preset(&flag.name) {
                Some(words) => {
                    let words: Vec<String> = words.iter().map(ToString::to_string).collect();
                    plain.extend(Self::split(engine, &words).0);
                }
                None => plain.push(flag),
            }
        }
        plain
    }
}
