//! From wishes to the best launch, and from any launch to a verdict.

mod advice;
mod app;
mod auto_context;
mod base;
mod beside;
mod compare;
mod cost;
mod fewest_changes;
mod fitted;
mod gain;
mod goal;
mod gpu_limit;
mod largest;
mod notes;
mod pick;
mod places;
mod purpose;
mod ram;
mod search;
mod settings;
mod tier;
mod tune;
mod users;
mod verdict;
mod wishes;

pub(crate) use advice::cache_pairs;
pub use advice::{Advice, Benefit, Change, advise};
pub use app::{InApp, check_settings, improve_settings};
pub(crate) use base::{PORT, streams};
pub use beside::{Place, Role, add_server, plan_beside};
pub use compare::{Row, compare};
pub use cost::NOTABLE_GAIN;
pub use fewest_changes::{FlagChange, Improvement, changes_between, improve, shortened};
pub use fitted::{fitted, tuned_instead_of};
pub use gain::Gain;
pub use goal::{Goal, Turn};
pub use largest::{LargestContexts, largest_contexts};
pub use notes::file_warnings;
pub use pick::{Candidate, Demands, Picker, leaves_ram, next_more_precise, ram_for_system};
pub use places::BlockPlace;
pub use purpose::{Preference, USABLE_DECODE, Use};
pub use tier::Tier;
pub use users::most_users;
pub use verdict::{NearMiss, Verdict};
pub use wishes::Wishes;

use crate::diagnostic::{Diagnostic, LaunchError, LaunchWarning};
use crate::engine::Engine;
use crate::hardware::Machine;
use crate::launch::Launch;
use crate::memory::{Abort, Footprint, Layout, refusal};
use crate::model::{Model, Projector};
use crate::speed::{self, Speed, Workload};
use crate::units::{Bytes, Tokens};
use places::Places;

/// Flags that llama-server would refuse, or abort on, with the reason and how to avoid it.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(Diagnostic);

#[doc(hidden)]
impl From<Refusal> for Diagnostic {
    fn from(refusal: Refusal) -> Self {
        refusal.0
    }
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
    /// The planner chose it, and not the user.
    #[doc(hidden)]
    pub is_context_chosen: bool,
    #[doc(hidden)]
    pub blocks: Vec<BlockPlace>,
    /// What overrides keep in RAM besides the parts that `blocks` shows.
    #[doc(hidden)]
    pub other_weights_in_ram: Bytes,
    #[doc(hidden)]
    pub has_experts: bool,
    #[doc(hidden)]
    pub sees_images: bool,
    #[doc(hidden)]
    pub tier: Tier,
    /// With an empty and with a full context. Unless `knows_speed`, it serves only to compare plans.
    #[doc(hidden)]
    pub speeds: [Speed; 2],
    #[doc(hidden)]
    pub knows_speed: bool,
    #[doc(hidden)]
    pub workload: Workload,
    /// Whose turn its times are for.
    #[doc(hidden)]
    pub goal: Goal,
    #[doc(hidden)]
    pub notes: Vec<Diagnostic>,
    /// Why the text that it was read from may start something else.
    #[doc(hidden)]
    pub doubt: Option<Diagnostic>,
    #[doc(hidden)]
    pub app: Option<Box<InApp>>,
    /// The same notes in words, for [`Plan::warnings`] to lend.
    warnings: Vec<String>,
}

/// The fastest launch that fits the machine, or else the one that comes nearest.
pub fn plan(model: &Model, machine: &Machine, wishes: &Wishes) -> Result<Plan, Refusal> {
    let narrowed = wishes
        .app
        .map(|app| app::narrowed(app, model, machine, wishes))
        .transpose()?;
    let wishes = narrowed.as_ref().unwrap_or(wishes);
    if wishes.chooses_context {
        return auto_context::plan_with_chosen_context(model, machine, wishes);
    } else if let Some(app) = wishes.app {
        return app::best(app, model, machine, wishes);
    }
    let placed = tune::best(model, machine, wishes)?;
    let layout = Layout::new(model, &placed.launch, machine);
    let mut plan = assess(&layout, Some(placed.footprint), false)?;
    plan.goal = wishes.goal.unwrap_or_default();
    plan.insert_notes(0, placed.notes);
    if let Some(goal) = wishes.goal
        && !placed.launch.serves_embeddings()
    {
        plan.insert_notes(plan.notes.len(), goal.note_on(plan.context));
    }
    Ok(plan)
}

/// What exactly these `llama-server` arguments need. The model is the one given here, whatever `-m` names.
pub fn check(
    model: &Model,
    machine: &Machine,
    engine: Engine,
    argv: &[String],
) -> Result<Plan, Refusal> {
    let parsed = Launch::parse(engine, argv);
    Diagnostic::require_none(parsed.faults).map_err(Refusal)?;
    check_launch(model, machine, &parsed.launch.spelled_out())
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
        return Err(Refusal(reason.into()));
    }
    let footprint = footprint.unwrap_or_else(|| layout.footprint());
    if footprint.abort == Abort::Yes {
        let engine = layout.launch.engine;
        return Err(Refusal(LaunchError::TooManySplitInputs(engine).into()));
    }
    let verdict = Verdict::of(layout, &footprint);
    let context = notes::slot_context(layout);
    let places = Places::of(layout);
    let workload = Workload::of(layout);
    let notes = notes::about(layout, &footprint, verdict, is_checked);
    Ok(Plan {
        verdict,
        launch: layout.launch.clone(),
        warnings: notes.iter().map(ToString::to_string).collect(),
        notes,
        doubt: None,
        app: None,
        footprint,
        context,
        is_context_chosen: false,
        tier: Tier::of(layout, &places.blocks),
        blocks: places.blocks,
        other_weights_in_ram: places.other_weights_in_ram,
        has_experts: layout.main.model.has_experts(),
        sees_images: layout.launch.projector.is_some()
            && (layout.main.model.projector.as_ref()).is_none_or(Projector::sees_images),
        speeds: [Tokens(0), context].map(|depth| workload.speed(depth)),
        workload,
        goal: Goal::default(),
        knows_speed: speed::is_known(layout),
    })
}

impl Plan {
    /// The arguments for `llama-server`, without the program's name.
    pub fn argv(&self) -> Vec<String> {
        self.app
            .as_ref()
            .map_or(&self.launch, |it| &it.started)
            .argv()
    }

    /// What the user should know about this launch.
    pub fn warnings(&self) -> impl Iterator<Item = &str> {
        self.warnings.iter().map(String::as_str)
    }
}

#[doc(hidden)]
impl Plan {
    pub fn insert_notes(&mut self, at: usize, new: impl IntoIterator<Item: Into<Diagnostic>>) {
        self.notes.splice(at..at, new.into_iter().map(Into::into));
        self.warnings = self.notes.iter().map(ToString::to_string).collect();
    }

    pub fn put_in_doubt(&mut self, doubt: Diagnostic) {
        (self.verdict, self.doubt) = (Verdict::Unknown, Some(doubt));
    }

    /// With an empty and with a full context, where that can be told.
    pub fn speed(&self) -> Option<[Speed; 2]> {
        (self.knows_speed && self.verdict.fits()).then_some(self.speeds)
    }

    pub fn turn(&self) -> Turn {
        self.goal.turn(&self.workload, self.context)
    }

    /// The same turn early in a chat. Its depth does not grow with the context, so that plans can be compared.
    pub fn early_turn(&self) -> Turn {
        let context = self.context.min(self.goal.least_context());
        self.goal.turn(&self.workload, context)
    }

    /// The one speed that is shown and graded: generating, at the depth of [`Self::early_turn`]. A model that makes
    /// embeddings only reads.
    pub fn tokens_per_second(&self) -> f64 {
        if self.launch.serves_embeddings() {
            self.speeds[0].prefill
        } else {
            self.workload.speed(self.early_turn().depth).decode
        }
    }

    /// Each chat's tokens per second while all slots generate, with their contexts as full as the goal has them.
    pub fn busy_decode(&self) -> Option<f64> {
        let slots = u64::from(self.launch.slots);
        let share = if self.launch.unified {
            Tokens(self.launch.context.max(self.context).0 / slots).min(self.context)
        } else {
            self.context
        };
        let time = self.workload.token_time(slots, self.goal.depth(share));
        (slots > 1).then(|| 1.0 / time.seconds())
    }

    /// The speed that a choice of model goes by: with several slots, each chat's while all are busy. It is at
    /// the depth of [`Self::early_turn`], so that plans can be compared.
    pub fn speed_of_each_chat(&self) -> f64 {
        let slots = u64::from(self.launch.slots);
        if slots == 1 || self.launch.serves_embeddings() {
            return self.tokens_per_second();
        }
        1.0 / self
            .workload
            .token_time(slots, self.early_turn().depth)
            .seconds()
    }

    /// Whether its weights and caches follow rules that are checked against llama-server.
    pub fn is_verified(&self) -> bool {
        use LaunchWarning::*;
        !self.notes.iter().any(|note| match note.cause() {
            Diagnostic::Launch(warning) => matches!(
                warning,
                UncheckedArchitecture(_)
                    | UnmodelledArchitecture(_)
                    | UnknownArchitecture(_)
                    | UnverifiedBackend(..)
            ),
            _ => false,
        })
    }

    pub fn layers_on_gpu(&self) -> usize {
        self.blocks
            .iter()
            .filter(|block| block.attention.is_gpu())
            .count()
    }

    pub fn near_miss(&self) -> Option<NearMiss> {
        NearMiss::of(self.verdict, &self.footprint)
    }

    pub fn is_ram_tight(&self) -> bool {
        verdict::is_ram_tight(&self.footprint.host)
    }
}
