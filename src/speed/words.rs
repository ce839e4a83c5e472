//! A range of speeds, with no more digits than an estimate deserves.

use crate::units::{grouped, with_decimals};

const SLOWEST_SHOWN: f64 = 0.1;

pub fn range(low: f64, high: f64) -> String {
    if high < SLOWEST_SHOWN {
        return format!("<{}", rounded(SLOWEST_SHOWN));
    }
    let (low, high) = (rounded(low), rounded(high));
    if low == high {
        low
    } else {
        format!("{low}–{high}")
    }
}

/// Two significant digits, and one decimal below 10.
fn rounded(value: f64) -> String {
    if (value * 10.0).round() < 100.0 {
        return with_decimals(value, 1);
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
