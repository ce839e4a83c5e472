//! All that there is to say about one launch on one machine.

use serde::{Deserialize, Serialize};

use super::reasons::reason_for;
use super::{Breakdown, Figures, Lane, Outcome, SpeedReport};
use crate::diagnostic::{Message, Topic};
use crate::hardware::Machine;
use crate::plan::Plan;

/// Why a flag is in the command.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reason {
    /// With its values.
    pub flag: String,
    pub text: String,
    pub topic: Topic,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LaunchReport {
    pub machine: String,
    /// The tool's JSON, which is not sent to the page.
    #[serde(skip)]
    pub figures: Figures,
    pub outcome: Outcome,
    pub notes: Vec<Message>,
    pub breakdown: Breakdown,
    pub lanes: Vec<Lane>,
    pub speed: Option<SpeedReport>,
    pub reasons: Vec<Reason>,
}

impl LaunchReport {
    pub fn of(plan: &Plan, machine: &Machine) -> Self {
        let mut reasons = Vec::new();
        for flag in plan.launch.flags() {
            if let Some((text, topic)) = reason_for(&flag) {
                let words: Vec<&str> = flag.words().map(String::as_str).collect();
                reasons.push(Reason {
                    flag: words.join(" "),
                    text: text.into(),
                    topic,
                });
            }
        }
        Self {
            machine: machine.name(),
            figures: Figures::of(plan),
            outcome: Outcome::of(plan),
            notes: Message::all(&plan.notes),
            breakdown: Breakdown::of(plan),
            lanes: Lane::all(plan),
            speed: SpeedReport::of(plan),
            reasons,
        }
    }
}
