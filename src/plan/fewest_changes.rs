//! The fewest changes that turn a user's own flags into the planner's placement.

use super::{Plan, Refusal, Wishes, check_launch, plan};
use crate::engine::Flag;
use crate::hardware::Machine;
use crate::launch::{Launch, WrittenFlag};
use crate::memory::adapter_paths;
use crate::model::Model;

/// A change that gains less speed than this is not worth a line of the difference.
const SAME_SPEED: f64 = 0.98;
/// A plan always spells these out, and a command that lacks them has chosen the defaults.
const NEVER_CHANGED: [Flag; 4] = [Flag::Alias, Flag::Host, Flag::Port, Flag::Model];

/// Every use of one flag gives way to `flags`, which may be none.
#[derive(Clone, Debug, PartialEq)]
pub struct FlagChange {
    pub name: String,
    pub flags: Vec<WrittenFlag>,
}

/// A user's launch, made to fit or to run faster.
#[derive(Clone, Debug, PartialEq)]
pub struct Improvement {
    pub changes: Vec<FlagChange>,
    pub plan: Plan,
}

/// The same context, cache and options, placed by the planner.
fn replanned(model: &Model, machine: &Machine, launch: &Launch) -> Result<Plan, Refusal> {
    // The plan runs only the companions that the command does.
    let mut used = model.clone();
    used.projector.take_if(|_| launch.projector.is_none());
    used.draft
        .take_if(|_| launch.speculation.draft_model.is_none());
    used.adapters.truncate(adapter_paths(launch).len());
    if let Some((projector, path)) = used.projector.as_mut().zip(launch.projector.as_ref()) {
        projector.path.clone_from(path);
    }
    let wishes = Wishes::behind(launch);
    let with_any_cache = Wishes {
        cache_type_k: None,
        cache_type_v: None,
        ..wishes.clone()
    };
    plan(&used, machine, &wishes).or_else(|_| plan(&used, machine, &with_any_cache))
}

fn differences(from: &[WrittenFlag], to: &[WrittenFlag]) -> Vec<FlagChange> {
    let named = |flags: &[WrittenFlag], name: &str| -> Vec<WrittenFlag> {
        flags
            .iter()
            .filter(|flag| flag.name() == name)
            .cloned()
            .collect()
    };
    let values = |flags: &[WrittenFlag]| -> Vec<Vec<String>> {
        flags.iter().map(|flag| flag.values.clone()).collect()
    };
    let mut changes: Vec<FlagChange> = Vec::new();
    for flag in from.iter().chain(to) {
        let name = flag.name();
        let is_listed = NEVER_CHANGED.iter().any(|never| flag.is(*never))
            || changes.iter().any(|change| change.name == name);
        let flags = named(to, name);
        if !is_listed && values(&named(from, name)) != values(&flags) {
            changes.push(FlagChange {
                name: name.into(),
                flags,
            });
        }
    }
    changes
}

/// The changed flags stand where the old ones stood, as the order of overrides matters.
fn changed(launch: &Launch, changes: &[FlagChange]) -> Launch {
    let mut flags = launch.flags();
    for change in changes {
        let place = flags.iter().position(|flag| flag.name() == change.name);
        flags.retain(|flag| flag.name() != change.name);
        let place = place.unwrap_or(flags.len());
        flags.splice(place..place, change.flags.iter().cloned());
    }
    let mut changed = Launch {
        environment: launch.environment.clone(),
        ..Launch::new(launch.engine)
    };
    changed.apply(flags);
    changed
}

/// `None` where the planner cannot do better than `launch`.
pub fn improve(model: &Model, machine: &Machine, launch: &Launch) -> Option<Improvement> {
    let best = replanned(model, machine, launch).ok()?;
    let is_better = match check_launch(model, machine, launch) {
        Ok(checked) => best.improves_on(&checked),
        Err(_) => true,
    };
    if !is_better {
        return None;
    }
    let is_as_good = |plan: &Plan| {
        (plan.verdict.fits() || plan.verdict <= best.verdict)
            && plan.speeds[1].decode >= SAME_SPEED * best.speeds[1].decode
    };
    let mut changes = differences(&launch.flags(), &best.launch.flags());
    let mut plan = check_launch(model, machine, &changed(launch, &changes)).ok()?;
    for place in (0..changes.len()).rev() {
        let mut fewer = changes.clone();
        fewer.remove(place);
        if let Some(trial) = check_launch(model, machine, &changed(launch, &fewer))
            .ok()
            .filter(is_as_good)
        {
            (changes, plan) = (fewer, trial);
        }
    }
    Some(Improvement { changes, plan })
}
