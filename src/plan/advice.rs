//! The largest context, and what would help most.

use super::search::{Choice, Search, least};
use super::{Plan, Tier, Verdict, Wishes, base, plan};
use crate::engine::CachePair;
use crate::hardware::Machine;
use crate::launch::{Flag, Launch};
use crate::memory::{CELL_PADDING, Layout};
use crate::model::Model;
use crate::units::{Bytes, Tokens, with_decimals};

/// A change must make generation this much faster to be worth a line.
const WORTHWHILE_GAIN: f64 = 1.1;
const SHORTEST_USEFUL_CONTEXT: Tokens = Tokens(4096);
const SMALL_UBATCH: u32 = 256;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change {
    Context(Tokens),
    Cache(CachePair),
    Ubatch(u32),
    Ram(Bytes),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Advice {
    pub text: String,
    pub change: Change,
}

/// The largest context, up to the trained one, that keeps the cache and all attention on the GPU.
pub fn largest_context(model: &Model, machine: &Machine, wishes: &Wishes) -> Option<Tokens> {
    largest_in_tier(model, machine, wishes, Tier::WeightsInRam)
}

fn largest_in_tier(
    model: &Model,
    machine: &Machine,
    wishes: &Wishes,
    tier: Tier,
) -> Option<Tokens> {
    let most = if wishes.extends_context {
        wishes.context.max(model.trained_context)
    } else {
        Tokens(0)
    };
    let (base, _) = base::launch_for(model, machine, &wishes.with_context(most)).ok()?;
    let search = Search {
        model,
        machine,
        base: &base,
        keeps_projector: wishes.keeps_projector_on_gpu,
    };
    let mut choice = Some(search.all_on_gpu()).filter(|_| !machine.gpus.is_empty())?;
    if tier == Tier::WeightsInRam {
        // As many weights leave as RAM can take.
        let movable = search.movable_blocks();
        let kept = least(0, movable, &mut |kept| {
            let launch = search.launch(Choice {
                blocks_out: movable - kept,
                ..choice
            });
            let host = Layout::new(model, &launch, machine).floor().host;
            (host.at_start() + super::verdict::ram_slack(&host) <= host.capacity).then_some(())
        });
        choice.blocks_out = movable - kept.map_or(0, |(kept, ())| kept);
    }
    let steps = base.context.0.div_ceil(CELL_PADDING) as u32;
    let fits_without = &mut |dropped: u32| {
        let context = Tokens(u64::from(steps - dropped) * CELL_PADDING).min(base.context);
        Search {
            base: &Launch {
                context,
                ..base.clone()
            },
            ..search
        }
        .attempt(choice)
        .map(|_| context)
    };
    fits_without(0).or_else(|| least(1, steps - 1, fits_without).map(|(_, context)| context))
}

/// Changes that would make a plan fit or run faster, the most helpful first; then a better cache if it costs nothing.
pub fn advise(model: &Model, machine: &Machine, wishes: &Wishes, current: &Plan) -> Vec<Advice> {
    let mut found: Vec<(f64, Advice)> = Vec::new();
    let mut consider = |change: Change, action: String, wishes: &Wishes| {
        let Ok(other) = plan(model, machine, wishes) else {
            return;
        };
        let gain = other.speeds[1].decode / current.speeds[1].decode;
        let outcome = match (current.verdict.fits(), other.verdict.fits()) {
            (false, true) => "it fits".into(),
            (true, true) if other.tier < current.tier || gain >= WORTHWHILE_GAIN => {
                format!(
                    "about {} times as fast with a full context",
                    with_decimals(gain, 1)
                )
            }
            _ => return,
        };
        let text = format!("{action}: {}; {outcome}.", other.placement_in_words(model));
        let place = found.iter().take_while(|(other, _)| *other >= gain).count();
        found.insert(place, (gain, Advice { text, change }));
    };

    let (engine, cache) = (wishes.engine, current.launch.cache);
    let bits = |pair: &CachePair| pair.bits_per_value(engine);
    if current.tier != Tier::AllOnGpu || !current.verdict.fits() {
        let better_tiers = [Tier::AllOnGpu, Tier::WeightsInRam]
            .into_iter()
            .filter(|tier| *tier < current.tier);
        let contexts =
            better_tiers.filter_map(|tier| largest_in_tier(model, machine, wishes, tier));
        let useful =
            |context: &Tokens| (SHORTEST_USEFUL_CONTEXT..current.context).contains(context);
        let quarter = Tokens((current.context.0 / 4).next_multiple_of(1024));
        if let Some(context) = contexts
            .filter(useful)
            .max()
            .or(Some(quarter).filter(useful))
        {
            consider(
                Change::Context(context),
                format!("Shorten the context to {context}"),
                &wishes.with_context(context),
            );
        }
        for pair in engine
            .build()
            .useful_pairs
            .iter()
            .filter(|pair| bits(pair) < bits(&cache))
        {
            consider(
                Change::Cache(*pair),
                format!("Use a {pair} cache, at some cost in quality"),
                &wishes.with_cache(*pair),
            );
        }
        if current.launch.ubatch > SMALL_UBATCH {
            let mut smaller = wishes.clone();
            smaller.flags.push(Flag::with("-ub", &SMALL_UBATCH));
            consider(
                Change::Ubatch(SMALL_UBATCH),
                format!("Use a batch of {SMALL_UBATCH}, which reads prompts more slowly"),
                &smaller,
            );
        }
    }

    let mut advice: Vec<Advice> = found.into_iter().map(|(_, advice)| advice).collect();
    if matches!(current.verdict, Verdict::FromDisk | Verdict::OverRam) {
        let ram = Bytes((current.footprint.host.needed().0 / 10 * 11).next_multiple_of(8 << 30));
        advice.push(Advice {
            text: format!("With {ram} of RAM it fits. So may a smaller quantization."),
            change: Change::Ram(ram),
        });
    }
    advice.extend(better_cache(model, machine, wishes, current));
    advice
}

fn better_cache(
    model: &Model,
    machine: &Machine,
    wishes: &Wishes,
    current: &Plan,
) -> Option<Advice> {
    let engine = wishes.engine;
    let has_cache = model
        .states(engine)
        .iter()
        .any(|state| state.attention.is_some());
    let upstream = crate::engine::Engine::Current.build().useful_pairs;
    let mut best = current.launch.cache;
    for pair in engine
        .build()
        .useful_pairs
        .iter()
        .chain(upstream)
        .filter(|_| has_cache && current.verdict.fits())
    {
        let keeps_placement = |other: Plan| {
            other.verdict <= current.verdict
                && other.blocks == current.blocks
                && other.launch.projector_on_gpu == current.launch.projector_on_gpu
        };
        if pair.bits_per_value(engine) > best.bits_per_value(engine)
            && plan(model, machine, &wishes.with_cache(*pair)).is_ok_and(keeps_placement)
        {
            best = *pair;
        }
    }
    let text = format!("There is room for a more precise {best} cache, with the same placement.");
    (best != current.launch.cache).then_some(Advice {
        text,
        change: Change::Cache(best),
    })
}
