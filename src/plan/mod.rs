//! From wishes to the best launch, and from any launch to a verdict.

mod advice;
mod base;
mod compare;
mod notes;
mod pasted;
mod ram;
mod reasons;
mod search;

mod verdict;
mod wishes;

pub use advice::{Advice, Change, advise, largest_context};
pub use compare::{BestPick, Column, Outcome, Row, best_of_each_model, best_pick, compare};
pub use notes::{Note, Topic};
pub use pasted::{Review, review};
pub use reasons::reason_for;
pub use search::Tier;
pub use verdict::Verdict;
pub use wishes::{DEFAULT_CONTEXT, Wishes};

use crate::engine::Engine;
use crate::hardware::Machine;
use crate::launch::Launch;
use crate::memory::{Abort, Device, Footprint, Layout, refusal};
use crate::model::{Group, Model, Slot};
use crate::speed::{self, Speed};
use crate::units::Tokens;

/// Flags that llama-server would refuse, or abort on, with the reason and the way round.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(pub(crate) String);

/// Where the parts of one block are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BlockPlace {
    pub attention: Device,
    pub feed_forward: Device,
    /// `None` if it keeps no state.
    pub state: Option<Device>,
}

/// A launch with all that Headroom can say about it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Plan {
    pub verdict: Verdict,
    #[doc(hidden)]
    pub launch: Launch,
    #[doc(hidden)]
    pub footprint: Footprint,
    /// The tokens that one chat can hold.
    #[doc(hidden)]
    pub context: Tokens,
    #[doc(hidden)]
    pub blocks: Vec<BlockPlace>,
    #[doc(hidden)]
    pub tier: Tier,
    /// With an empty and with a full context. Unless `knows_speed`, it serves only to compare plans.
    #[doc(hidden)]
    pub speeds: [Speed; 2],
    #[doc(hidden)]
    pub knows_speed: bool,
    #[doc(hidden)]
    pub notes: Vec<Note>,
}

/// The fastest launch that fits the machine, or else the one that comes nearest.
pub fn plan(model: &Model, machine: &Machine, wishes: &Wishes) -> Result<Plan, Refusal> {
    let (base, mut notes) = base::launch_for(model, machine, wishes)?;
    let (mut launch, footprint) = match wishes.fixes_placement() {
        true => (base.clone(), Layout::new(model, &base, machine).footprint()),
        false => search::Search {
            model,
            machine,
            base: &base,
            keeps_projector: wishes.keeps_projector_on_gpu,
        }
        .best(),
    };
    let footprint = ram::fit_into_ram(model, machine, wishes, &mut launch, footprint, &mut notes);
    let layout = Layout::new(model, &launch, machine);
    let mut plan = assess(&layout, Some(footprint), false)?;
    notes.append(&mut plan.notes);
    Ok(Plan { notes, ..plan })
}

/// What exactly these `llama-server` arguments need. The model is the one given here, whatever `-m` names.
pub fn check(
    model: &Model,
    machine: &Machine,
    engine: Engine,
    argv: &[String],
) -> Result<Plan, Refusal> {
    let parsed = Launch::parse(engine, argv);
    if !parsed.faults.is_empty() {
        return Err(Refusal(parsed.faults.join(" ")));
    }
    check_launch(model, machine, &parsed.launch)
}

pub fn check_launch(model: &Model, machine: &Machine, launch: &Launch) -> Result<Plan, Refusal> {
    assess(&Layout::new(model, launch, machine), None, true)
}

fn assess(
    layout: &Layout,
    footprint: Option<Footprint>,
    is_checked: bool,
) -> Result<Plan, Refusal> {
    if let Some(reason) = refusal(layout) {
        return Err(Refusal(reason));
    }
    let footprint = footprint.unwrap_or_else(|| layout.footprint());
    if footprint.abort == Abort::Yes {
        let engine = layout.launch.engine;
        return Err(Refusal(format!(
            "The {engine} engine aborts on this placement: one part of its graph has too many inputs. Use one GPU with all layers, or another -ngl."
        )));
    }
    let verdict = Verdict::of(layout, &footprint);
    let context = notes::slot_context(layout);
    let blocks = block_places(layout);
    Ok(Plan {
        verdict,
        launch: layout.launch.clone(),
        notes: notes::about(layout, &footprint, verdict, is_checked),
        footprint,
        context,
        tier: Tier::of(layout, &blocks),
        blocks,
        speeds: [Tokens(0), context].map(|depth| speed::estimate(layout, depth)),
        knows_speed: speed::is_known(layout),
    })
}

fn block_places(layout: &Layout) -> Vec<BlockPlace> {
    let (context, placement) = (&layout.main, &layout.main.placement);
    let place = |block: usize| {
        let state = context.states()[block];
        let keeps_state = state.attention.is_some() || state.recurrent.is_some();
        let device = placement.slots[block];
        BlockPlace {
            attention: device,
            feed_forward: device,
            state: keeps_state.then(|| context.state_device(block)),
        }
    };
    let mut blocks: Vec<BlockPlace> = context.blocks().map(place).collect();
    for (weight, device) in context.model.weights.iter().zip(&placement.weights) {
        if let (Slot::Block(block), Some(device)) = (weight.slot, *device)
            && let Some(place) = blocks
                .get_mut(block)
                .filter(|place| place.attention != device)
            && weight.role.group() != Group::Rest
        {
            place.feed_forward = device;
        }
    }
    blocks
}

impl Plan {
    /// The arguments for `llama-server`, without the program's name.
    pub fn argv(&self) -> Vec<String> {
        self.launch.argv()
    }

    /// What the user should know about this launch.
    pub fn warnings(&self) -> impl Iterator<Item = &str> {
        self.notes.iter().map(|note| note.text.as_str())
    }
}

#[doc(hidden)]
impl Plan {
    /// With an empty and with a full context, where that can be told.
    pub fn speed(&self) -> Option<[Speed; 2]> {
        (self.knows_speed && self.verdict.fits()).then_some(self.speeds)
    }

    /// Whether its weights and caches follow rules that are checked against llama-server.
    pub fn is_verified(&self) -> bool {
        !self.launch.engine.build().is_fork
            && self
                .notes
                .iter()
                .all(|note| note.topic != Topic::Architectures)
    }

    pub fn improves_on(&self, other: &Self) -> bool {
        let is_faster = self.speeds[1].decode > 1.02 * other.speeds[1].decode;
        self.verdict.fits() && (!other.verdict.fits() || is_faster)
    }

    pub fn layers_on_gpu(&self) -> usize {
        self.blocks
            .iter()
            .filter(|block| block.attention.is_gpu())
            .count()
    }

    pub fn placement_in_words(&self, model: &Model) -> String {
        let (on_gpu, all) = (self.layers_on_gpu(), self.blocks.len());
        let moved = self
            .blocks
            .iter()
            .filter(|block| block.attention.is_gpu() && !block.feed_forward.is_gpu())
            .count();
        let weights = if model.has_experts() {
            "experts"
        } else {
            "feed-forward weights"
        };
        let mut parts = Vec::new();
        if on_gpu == 0 {
            parts.push("all layers in RAM".to_string());
        } else if on_gpu < all {
            parts.push(format!("{on_gpu} of {all} layers on the GPU"));
        }
        if moved > 0 {
            parts.push(format!("{weights} of {moved} of {on_gpu} layers in RAM"));
        }
        if on_gpu > 0 && !self.launch.cache_on_gpu {
            parts.push("cache in RAM".into());
        }
        if parts.is_empty() {
            let cards = self
                .footprint
                .gpus
                .iter()
                .filter(|gpu| !gpu.model.is_zero())
                .count();
            parts.push(if cards > 1 {
                format!("all on {cards} GPUs")
            } else {
                "all on the GPU".into()
            });
        }
        if self.launch.projector.is_some() && !self.launch.projector_on_gpu {
            parts.push("projector in RAM".into());
        }
        parts.join(", ")
    }

    /// The headroom or the shortfall, of the budget that decides the verdict.
    pub fn balance_in_words(&self) -> String {
        let (gpus, host) = (&self.footprint.gpus, &self.footprint.host);
        let least_vram = gpus
            .iter()
            .filter(|gpu| !gpu.total().is_zero())
            .map(|gpu| gpu.headroom())
            .min();
        match (self.verdict, least_vram) {
            (Verdict::OverVram, _) => {
                format!(
                    "{} of VRAM short",
                    gpus.iter()
                        .map(|gpu| gpu.shortfall())
                        .sum::<crate::units::Bytes>()
                )
            }
            (Verdict::OverRam | Verdict::FromDisk, _) => {
                format!("{} of RAM short", host.shortfall())
            }
            (Verdict::Unknown, _) => "cannot be sized in full".into(),
            (_, Some(vram)) if !verdict::is_ram_tight(host) => format!("{vram} of VRAM free"),
            _ => format!("{} of RAM free", host.headroom()),
        }
    }
}
