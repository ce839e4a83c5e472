//! A pasted command, with the better plan beside it.

use super::{Plan, Refusal, Wishes, check_launch, plan};
use crate::hardware::Machine;
use crate::launch::Launch;
use crate::model::Model;

#[derive(Clone, Debug, PartialEq)]
pub struct Review {
    /// What the command needs, without any flags that llama-server would not read.
    pub checked: Result<Plan, Refusal>,
    /// The same context, cache and options, placed by the planner.
    pub better: Result<Plan, Refusal>,
}

pub fn review(model: &Model, machine: &Machine, launch: &Launch) -> Review {
    // The plan runs only the companions that the command does.
    let mut used = model.clone();
    used.projector.take_if(|_| launch.projector.is_none());
    used.draft
        .take_if(|_| launch.speculation.draft_model.is_none());
    used.path = launch.model.clone().unwrap_or(used.path);

    let wishes = Wishes::behind(launch);
    let with_default_types = |_| {
        plan(
            &used,
            machine,
            &Wishes {
                cache_type_k: None,
                cache_type_v: None,
                ..wishes.clone()
            },
        )
    };
    Review {
        checked: check_launch(model, machine, launch),
        better: plan(&used, machine, &wishes).or_else(with_default_types),
    }
}
