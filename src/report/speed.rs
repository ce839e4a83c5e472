//! Speeds, with no more digits than an estimate deserves.

use serde::{Deserialize, Serialize};

use crate::hardware::Correction;
use crate::plan::Plan;
use crate::speed::{Evidence, Limit, Speed, Time};
use crate::units::grouped;

const SLOWEST_SHOWN: f64 = 0.1;

/// The bounds that hold most measured runs, in tokens per second, such as "38–55".
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SpeedRange {
    pub decode: String,
    pub prefill: String,
}

impl SpeedRange {
    fn of(speed: Speed, plan: &Plan) -> Self {
        let usual = speed.range(plan.workload.mtp.is_some());
        let (low, high) = plan.workload.evidence.widen(usual);
        Self {
            decode: range(low.decode, high.decode),
            prefill: range(low.prefill, high.prefill),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SpeedReport {
    /// Generation with an empty context, such as "about 45".
    pub about: String,
    /// The same with a full one, such as "31 when full".
    pub when_full: String,
    pub empty: SpeedRange,
    pub full: SpeedRange,
    /// The wait for the first token of the goal's turn, such as "2.4 s".
    pub first_token: String,
    /// The whole of that turn.
    pub turn: String,
    /// Sentences on that turn, what limits it, busy slots and MTP, and last on what the figures rest.
    pub details: Vec<String>,
}

impl SpeedReport {
    /// `None` unless the launch fits, on cards of the catalogue.
    pub fn of(plan: &Plan) -> Option<Self> {
        let [empty, full] = plan.speed()?;
        let turn = plan.turn();
        Some(Self {
            about: format!("about {}", rounded(empty.decode)),
            when_full: format!("{} when full", rounded(full.decode)),
            empty: SpeedRange::of(empty, plan),
            full: SpeedRange::of(full, plan),
            first_token: seconds(turn.reading.seconds()),
            turn: seconds(turn.seconds()),
            details: details(plan),
        })
    }
}

fn details(plan: &Plan) -> Vec<String> {
    let turn = plan.turn();
    let mut details = vec![
        format!(
            "The first token comes after about {}, and a whole {} turn takes about {}: {} tokens in and {} out, after {}.",
            seconds(turn.reading.seconds()),
            plan.goal,
            seconds(turn.seconds()),
            grouped(turn.prompt_tokens),
            turn.answer_tokens,
            grouped(turn.depth.0),
        ),
        format!(
            "Generating is limited by {}, and reading the prompt by {}.",
            limit(turn.writing),
            limit(turn.reading)
        ),
    ];
    if let Some(each) = plan.busy_decode() {
        let slots = plan.launch.slots;
        details.push(format!(
            "With all {slots} slots busy, each chat gets about {} tokens per second, and all together {}.",
            rounded(each),
            rounded(each * f64::from(slots)),
        ));
    }
    if let Some(mtp) = &plan.workload.mtp {
        let without = plan.goal.turn(&plan.workload.without_mtp(), plan.context);
        let gain = without.writing.seconds() / turn.writing.seconds();
        let effect = if gain >= 1.05 {
            format!("makes generating about {gain:.1} times as fast")
        } else {
            "gains nothing here".into()
        };
        let percent = mtp.accepted_share() * 100.0;
        details.push(format!(
            "MTP {effect}, at an assumed draft acceptance of {percent:.0}%. Code is accepted more often, and prose less."
        ));
    } else if plan.launch.speculation.is_on() {
        details.push(
            "What the draft gains is not counted: it depends on how often it is right.".into(),
        );
    }
    match plan.workload.evidence {
        Evidence::Ample => {}
        Evidence::Thin => details.push("Few runs are published for this kind of GPU, so the range is wider.".into()),
        Evidence::None => details.push("Headroom has no published run for this GPU on this back end, so the range is much wider.".into()),
    }
    details.push(if plan.workload.correction == Correction::NONE {
        "These are estimates from the hardware's specifications. A measurement corrects them."
            .into()
    } else {
        "These are estimates, corrected by a measurement of this machine.".into()
    });
    details
}

fn limit(time: Time) -> String {
    let name = match time.limit() {
        Limit::Ram => "RAM bandwidth",
        Limit::Cpu => "the CPU's arithmetic",
        Limit::Vram => "VRAM bandwidth",
        Limit::Gpu => "the GPU's arithmetic",
        Limit::Pcie => "the PCIe link",
        Limit::Attention => "attention over the context",
        Limit::Overhead => "the fixed cost of each layer",
    };
    let percent = time.share(time.limit()) * 100.0;
    format!("{name} ({percent:.0}% of its time)")
}

pub(super) fn seconds(seconds: f64) -> String {
    if seconds < 100.0 {
        format!("{} s", rounded(seconds.max(SLOWEST_SHOWN)))
    } else {
        format!("{} min", rounded(seconds / 60.0))
    }
}

fn range(low: f64, high: f64) -> String {
    let (low, high) = (rounded(low), rounded(high));
    if low == high || low.starts_with('<') {
        high
    } else {
        format!("{low}–{high}")
    }
}

/// Two significant digits, and one decimal below 10.
pub(super) fn rounded(value: f64) -> String {
    if value < SLOWEST_SHOWN {
        return format!("<{SLOWEST_SHOWN}");
    }
    if (value * 10.0).round() < 100.0 {
        return format!("{value:.1}");
    }
    let step = 10u64.pow((value as u64).max(10).ilog10() - 1);
    grouped(((value / step as f64).round() as u64).saturating_mul(step))
}

#[cfg(test)]
mod tests {
    use super::range;

    #[test]
    fn ranges_have_two_significant_digits() {
        assert_eq!(range(38.4, 54.6), "38–55");
        assert_eq!(range(7.26, 9.96), "7.3–10");
        assert_eq!(range(99.6, 154.9), "100–150");
        assert_eq!(range(1249.0, 12_500.0), "1,200–13,000");
    }

    #[test]
    fn a_crawl_is_not_shown_as_zero() {
        assert_eq!(range(0.08, 0.12), "0.1");
        assert_eq!(range(0.02, 0.03), "<0.1");
    }
}
