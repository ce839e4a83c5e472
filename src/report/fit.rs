//! The fit table: a row for each machine.

use serde::{Deserialize, Serialize};

use super::{MachineLabel, Outcome, SpeedReport, VramBar};
use crate::diagnostic::Message;
use crate::plan::{Plan, Refusal, Tier};
use crate::scenario::MachineChoice;
use crate::units::{Bytes, Tokens};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RowFigures {
    pub outcome: Outcome,
    /// One for each card.
    pub vram: Vec<VramBar>,
    /// The breakdown's "Needed to run".
    pub ram: Bytes,
    /// What that grows to as the server's caches fill, such as "up to 18.2 GiB in a long chat".
    pub ram_growth: Option<String>,
    pub speed: Option<SpeedReport>,
    pub largest_context: Option<Tokens>,
    /// Where the slots split the context, such as "16,384 for each chat".
    pub largest_chat: Option<String>,
}

impl RowFigures {
    pub fn of(plan: &Plan, largest_context: Option<Tokens>) -> Self {
        let (launch, host) = (&plan.launch, &plan.footprint.host);
        let largest_context = agreeing_with(plan, largest_context);
        let is_split = launch.slots > 1 && !launch.unified;
        let largest_chat = match largest_context {
            Some(whole) if is_split => Some(Tokens(whole.0 / u64::from(launch.slots))),
            _ => None,
        };
        Self {
            outcome: Outcome::of(plan),
            vram: plan.footprint.gpus.iter().map(VramBar::of).collect(),
            ram: host.at_start(),
            ram_growth: (host.needed() > host.at_start())
                .then(|| format!("up to {} in a long chat", host.needed())),
            speed: SpeedReport::of(plan),
            largest_context,
            largest_chat: largest_chat.map(|tokens| format!("{tokens} for each chat")),
        }
    }
}

/// The search supposes that a shorter context never fits worse, and the allocator's gaps can upset that by a few
/// steps. The plan at hand is a fact, so it wins.
fn agreeing_with(plan: &Plan, largest: Option<Tokens>) -> Option<Tokens> {
    let holds = plan.verdict.fits() && plan.tier <= Tier::WeightsInRam;
    match largest {
        Some(largest) if holds => Some(largest.max(plan.launch.context)),
        largest => largest,
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FitRow {
    pub machine: MachineLabel,
    /// The error is why llama-server would refuse the launch.
    pub figures: Result<RowFigures, Message>,
}

impl FitRow {
    pub fn of(
        machine: &MachineChoice,
        plan: &Result<Plan, Refusal>,
        largest_context: Option<Tokens>,
    ) -> Self {
        let figures = plan
            .as_ref()
            .map(|plan| RowFigures::of(plan, largest_context));
        Self {
            machine: MachineLabel::of(machine),
            figures: figures.map_err(|refusal| Message::of(refusal.clone())),
        }
    }
}
