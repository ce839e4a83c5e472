//! From measured speeds to a correction of the machine's parts.

use super::{Workload, least_squares};
use crate::hardware::Correction;
use crate::pasted::Test;
use crate::units::Tokens;

/// How far each part usually is from its specifications, as a logarithm. One speed depends on several parts, and
/// the least certain of them is corrected the most: RAM and PCIe slots vary far more than cards do.
const USUAL_DEVIATION: Correction = Correction {
    vram: 0.25,
    arithmetic: 0.25,
    ram: 0.4,
    link: 0.5,
};
/// The same for two runs of one test.
const NOISE: f64 = 0.02;

#[derive(Clone, Debug, PartialEq)]
pub struct Sample {
    pub workload: Workload,
    pub test: Test,
    pub depth: Tokens,
    pub tokens_per_second: f64,
}

impl Sample {
    /// The estimated speed over the measured one.
    pub fn ratio(&self) -> f64 {
        let estimate = match self.test {
            Test::Prefill(tokens) => {
                tokens as f64 / self.workload.prompt_time(tokens, self.depth).seconds()
            }
            Test::Decode(chats) => 1.0 / self.workload.token_time(chats, self.depth).seconds(),
        };
        estimate / self.tokens_per_second
    }

    pub fn ratio_with(&self, correction: Correction) -> f64 {
        let mut corrected = self.clone();
        corrected.workload.correction = correction;
        corrected.ratio()
    }
}

/// The correction nearest to `known` that explains the samples. A part that they do not use keeps its factor.
pub fn correction_for(samples: &[Sample], known: Correction) -> Correction {
    let errors = |factors: [f64; 4]| {
        let mut errors = Vec::new();
        for sample in samples {
            errors.push(sample.ratio_with(Correction::of(factors)).ln() / NOISE);
        }
        for (part, factor) in factors.iter().enumerate() {
            errors.push((factor / known.factors()[part]).ln() / USUAL_DEVIATION.factors()[part]);
        }
        errors
    };
    // Three decimals survive a link unchanged.
    let tidy =
        |factor: f64| (factor.clamp(1.0 / Correction::MOST, Correction::MOST) * 1e3).round() / 1e3;
    Correction::of(least_squares(known.factors(), errors).map(tidy))
}
