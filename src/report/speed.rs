//! Speeds, with no more digits than an estimate deserves.

use serde::{Deserialize, Serialize};

use crate::plan::Plan;
use crate::speed::Speed;
use crate::units::grouped;

const SLOWEST_SHOWN: f64 = 0.1;

/// The bounds that hold most measured runs, in tokens per second, such as "38–55".
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SpeedRange {
    pub decode: String,
    pub prefill: String,
}

impl SpeedRange {
    fn of(speed: Speed) -> Self {
        let (low, high) = speed.range();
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
}

impl SpeedReport {
    /// `None` unless the launch fits, on cards of the catalogue.
    pub fn of(plan: &Plan) -> Option<Self> {
        let [empty, full] = plan.speed()?;
        Some(Self {
            about: format!("about {}", rounded(empty.decode)),
            when_full: format!("{} when full", rounded(full.decode)),
            empty: SpeedRange::of(empty),
            full: SpeedRange::of(full),
        })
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
