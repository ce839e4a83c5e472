//! The options that several subcommands share.

use anyhow::{Result, anyhow, bail, ensure};
use headroom::hardware::{GpuSpec, System};
use headroom::launch::{Flag, LoadMode, MAX_GPUS};
use headroom::plan::DEFAULT_CONTEXT;
use headroom::scenario::{Hardware, LaunchChoices, MachineChoice, Scenario, Subject, fields};
use headroom::units::NumberError;
use headroom::{Bytes, CacheType, Engine, Tokens};

use crate::{load, terminal};

/// What one `--gpu` or `--vram` names. The two share one list, which keeps their order.
#[derive(Clone)]
struct Named(Vec<GpuSpec>);

/// The builds of llama.cpp whose memory Headroom knows.
#[derive(Clone, Copy, clap::ValueEnum)]
enum Backend {
    Cuda,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Machine")]
struct CardOptions {
    /// A card, matched loosely (4090, "RTX 4090") or as NAME@MIB; repeat it for several cards in one machine
    #[arg(long, value_name = "NAME", value_parser = |name: &str| GpuSpec::parse(name).map(Named))]
    gpu: Vec<Named>,
    /// A card by the memory that CUDA sees on it; repeats likewise
    #[arg(long, value_name = "MIB", value_parser = card_of_size)]
    vram: Vec<Named>,
}

struct Cards(Vec<GpuSpec>);

impl clap::FromArgMatches for Cards {
    fn from_arg_matches(matches: &clap::ArgMatches) -> Result<Self, clap::Error> {
        let CardOptions { gpu, vram } = CardOptions::from_arg_matches(matches)?;
        let places = |id| matches.indices_of(id).into_iter().flatten();
        let mut cards: Vec<(usize, Named)> = places("gpu")
            .zip(gpu)
            .chain(places("vram").zip(vram))
            .collect();
        cards.sort_by_key(|(place, _)| *place);
        Ok(Self(
            cards.into_iter().flat_map(|(_, named)| named.0).collect(),
        ))
    }

    fn update_from_arg_matches(&mut self, matches: &clap::ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|cards| *self = cards)
    }
}

impl clap::Args for Cards {
    fn augment_args(command: clap::Command) -> clap::Command {
        CardOptions::augment_args(command)
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        CardOptions::augment_args_for_update(command)
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Machine")]
pub struct MachineOptions {
    #[command(flatten)]
    cards: Cards,
    /// A machine with no GPU
    #[arg(long, conflicts_with_all = ["gpu", "vram"])]
    no_gpu: bool,
    /// What else uses the cards: linux (headless), desktop or windows
    #[arg(long, value_parser = |key: &str| System::from_key(key).ok_or("it takes linux, desktop or windows"))]
    pub system: Option<System>,
    /// Replaces the whole reserve of each card; 0 means none
    #[arg(long, value_name = "MIB")]
    reserve: Option<Bytes>,
    /// The RAM that llama.cpp may use, such as 32768 or 64GiB [default: 32768]
    #[arg(long, value_name = "MIB", value_parser = memory)]
    pub ram: Option<Bytes>,
    /// The RAM's measured speed (STREAM triad)
    #[arg(long, value_name = "GB/S", value_parser = fields::bandwidth)]
    ram_bandwidth: Option<f64>,
    /// The back end that llama.cpp was built with
    #[arg(long, value_enum, ignore_case = true)]
    backend: Option<Backend>,
    /// Whose rules and flags: current, b9222, buun or turboquant
    #[arg(long, default_value_t)]
    pub engine: Engine,
}

/// No machine has under 256 MiB, so such a number was probably meant as GiB.
fn memory(text: &str) -> Result<Bytes, NumberError> {
    if text.parse::<u8>().is_ok_and(|number| number > 0) {
        terminal::tell(&format!(
            "warning: {text} means {text} MiB. For gigabytes, write {text}GiB."
        ));
    }
    text.parse()
}

fn card_of_size(text: &str) -> Result<Named, NumberError> {
    let (spec, warning) = GpuSpec::parse_size(text)?;
    if let Some(warning) = warning {
        terminal::tell(&format!("warning: {warning}"));
    }
    Ok(Named(vec![spec]))
}

impl MachineOptions {
    pub fn names_gpus(&self) -> bool {
        self.no_gpu || !self.cards.0.is_empty()
    }

    /// The machine that the options describe, with no card if they name none.
    pub fn choice(&self) -> Result<MachineChoice> {
        ensure!(
            self.cards.0.len() <= MAX_GPUS,
            "llama.cpp takes at most {MAX_GPUS} GPUs"
        );
        let default = MachineChoice::default();
        Ok(MachineChoice {
            gpus: self.cards.0.clone(),
            ram: self.ram.unwrap_or(default.ram),
            ram_bandwidth_gb_s: self.ram_bandwidth,
            system: self.system.unwrap_or_default(),
            reserve: self.reserve,
            ..default
        })
    }

    /// A scenario on that machine or, with no card named, on the five common ones.
    pub fn scenario(&self) -> Result<Scenario> {
        let choice = self.choice()?;
        Ok(Scenario {
            hardware: if self.names_gpus() {
                Hardware::new(vec![choice], 0)
            } else {
                Hardware::presets(&choice)
            },
            launch: LaunchChoices {
                engine: self.engine,
                ..LaunchChoices::default()
            },
            ..Scenario::default()
        })
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Wishes")]
pub struct WishOptions {
    /// The context in tokens; 128k works, and 0 is the trained length
    #[arg(long, short, visible_alias = "ctx-size", value_name = "N", default_value_t = DEFAULT_CONTEXT)]
    ctx: Tokens,
    /// Allow a context beyond the trained length, with YaRN
    #[arg(long)]
    extend: bool,
    /// As in llama-server [default: the engine's]
    #[arg(long, value_name = "TYPE")]
    cache_type_k: Option<CacheType>,
    /// As in llama-server [default: the engine's]
    #[arg(long, value_name = "TYPE")]
    cache_type_v: Option<CacheType>,
    /// How the weights load: mapped, loaded or locked
    #[arg(long, value_name = "MODE", default_value = "mapped")]
    #[arg(value_parser = |key: &str| LoadMode::from_key(key).ok_or("it takes mapped, loaded or locked"))]
    load_mode: LoadMode,
    /// Draft with the model's MTP blocks
    #[arg(long)]
    mtp: bool,
    /// Further llama-server flags. They are sized, and win over the plan
    #[arg(last = true, value_name = "LLAMA_SERVER_FLAGS")]
    flags: Vec<String>,
}

impl WishOptions {
    /// The flags after `--`.
    pub fn flags(&self, engine: Engine) -> Result<Vec<Flag>> {
        let (flags, faults) = Flag::split(engine, &self.flags);
        if !faults.is_empty() {
            bail!(faults.join(" "));
        }
        if let Some(flag) = flags
            .iter()
            .find(|flag| ["--model", "--hf-repo", "--model-url"].contains(&&*flag.name))
        {
            bail!("name the model before --, not with {}", flag.spelling);
        }
        Ok(flags)
    }

    pub fn scenario(&self, machine: &MachineOptions) -> Result<Scenario> {
        let mut launch = LaunchChoices {
            engine: machine.engine,
            context: self.ctx,
            extends_context: self.extend,
            cache_type_k: self.cache_type_k,
            cache_type_v: self.cache_type_v,
            load_mode: self.load_mode,
            uses_mtp: self.mtp,
            ..LaunchChoices::default()
        };
        launch
            .take_flags(self.flags(machine.engine)?)
            .map_err(|why| anyhow!(why))?;
        Ok(Scenario {
            launch,
            ..machine.scenario()?
        })
    }
}

#[derive(clap::Args)]
pub struct ModelOptions {
    /// A GGUF file (any shard of a split one), owner/repo[:QUANT], or a URL
    pub model: String,
    /// A vision or audio projector to run with it
    #[arg(long, value_name = "FILE")]
    pub mmproj: Option<String>,
    /// A draft model to run with it
    #[arg(long, value_name = "MODEL")]
    pub draft: Option<String>,
}

impl ModelOptions {
    /// Loads the model with its companions, which the flags after `--` may name too.
    pub fn load(&self, launch: &LaunchChoices) -> Result<Subject> {
        let flagged = |name| {
            launch
                .flags
                .iter()
                .rfind(|flag| flag.name == name)
                .map(Flag::value)
        };
        let projector = flagged("--mmproj").or(self.mmproj.as_deref());
        load::subject(
            &self.model,
            projector,
            flagged("--model-draft").or(self.draft.as_deref()),
        )
    }
}
