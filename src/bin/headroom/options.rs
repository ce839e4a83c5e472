//! The options that several subcommands share.

use anyhow::{Result, bail, ensure};
use headroom::hardware::{Card, Gpu, System};
use headroom::launch::{Flag, LoadMode, MAX_GPUS};
use headroom::plan::DEFAULT_CONTEXT;
use headroom::units::{NumberError, parse_decimal};
use headroom::{Bytes, CacheType, Engine, Machine, Tokens, Wishes};

/// A card as `--gpu` or `--vram` names it. The two share one list, which keeps their order.
#[derive(Clone)]
enum Named {
    Card(&'static Card),
    Size(Bytes),
}

#[derive(clap::Args)]
#[command(next_help_heading = "Machine")]
struct CardOptions {
    /// A card, matched loosely (4090, "RTX 4090"); repeat it for several cards in one machine
    #[arg(long, value_name = "NAME", value_parser = |name: &str| Card::find(name).map(Named::Card))]
    gpu: Vec<Named>,
    /// A card by the memory that CUDA sees on it; repeats likewise
    #[arg(long, value_name = "MIB", value_parser = |text: &str| memory(text).map(Named::Size))]
    vram: Vec<Named>,
}

struct Cards(Vec<Named>);

impl clap::FromArgMatches for Cards {
    fn from_arg_matches(matches: &clap::ArgMatches) -> Result<Self, clap::Error> {
        let CardOptions { gpu, vram } = CardOptions::from_arg_matches(matches)?;
        let places = |id| matches.indices_of(id).into_iter().flatten();
        let mut cards: Vec<(usize, Named)> = places("gpu")
            .zip(gpu)
            .chain(places("vram").zip(vram))
            .collect();
        cards.sort_by_key(|(place, _)| *place);
        Ok(Self(cards.into_iter().map(|(_, card)| card).collect()))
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
    #[arg(long, value_name = "GB/S", value_parser = bandwidth)]
    ram_bandwidth: Option<f64>,
    /// Whose rules and flags: current, b9222, buun or turboquant
    #[arg(long, default_value_t)]
    pub engine: Engine,
}

/// No card and no machine has under 256 MiB, so such a number was probably meant as GiB.
fn memory(text: &str) -> Result<Bytes, NumberError> {
    if text.parse::<u8>().is_ok_and(|number| number > 0) {
        crate::terminal::tell(&format!(
            "warning: {text} means {text} MiB. For gigabytes, write {text}GiB."
        ));
    }
    text.parse()
}

fn bandwidth(text: &str) -> Result<f64, &'static str> {
    parse_decimal(text)
        .ok()
        .filter(|rate| *rate >= 1.0)
        .ok_or("it takes GB/s, such as 45")
}

impl MachineOptions {
    pub fn with_gpus(&self, gpus: Vec<Gpu>) -> Machine {
        Machine {
            gpus,
            ram: self.ram.unwrap_or(Machine::default().ram),
            ram_bandwidth_gb_s: self.ram_bandwidth,
            system: self.system.unwrap_or_default(),
            reserve: self.reserve,
        }
    }

    /// The machine that the options name, if they name its GPUs.
    pub fn named(&self) -> Result<Option<Machine>> {
        ensure!(
            self.cards.0.len() <= MAX_GPUS,
            "llama.cpp takes at most {MAX_GPUS} GPUs"
        );
        let system = self.system.unwrap_or_default();
        let gpu = |card: &Named| match card {
            Named::Card(card) => card.gpu(system),
            Named::Size(total) => Gpu::of_size(*total, system),
        };
        Ok((self.no_gpu || !self.cards.0.is_empty())
            .then(|| self.with_gpus(self.cards.0.iter().map(gpu).collect())))
    }

    /// The five cards that stand in when none is named.
    pub fn usual(&self) -> Vec<Machine> {
        Card::defaults()
            .map(|card| self.with_gpus(vec![card.gpu(self.system.unwrap_or_default())]))
            .into()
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
    pub fn wishes(&self, engine: Engine) -> Result<Wishes> {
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
        let mut wishes = Wishes::default();
        (wishes.engine, wishes.context, wishes.extends_context) = (engine, self.ctx, self.extend);
        (wishes.cache_type_k, wishes.cache_type_v) = (self.cache_type_k, self.cache_type_v);
        (wishes.load_mode, wishes.uses_mtp, wishes.flags) = (self.load_mode, self.mtp, flags);
        Ok(wishes)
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
