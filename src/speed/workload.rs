//! The time that a launch takes to read a prompt and to write an answer.

use super::pass::{Pass, Ubatch};
use super::rates::{GpuRates, Rates};
use super::work::Work;
use super::{Constants, Evidence, Limit, Speed, Time};
use crate::backend::Efficiency;
use crate::hardware::Correction;
use crate::hardware::Machine;
use crate::memory::Layout;
use crate::units::Tokens;

/// The chance that a token drafted by MTP is accepted, once those before it are. Published logs give 0.77 to 0.88.
const MTP_ACCEPTANCE: f64 = 0.8;

/// Drafting with MTP blocks. Nothing is known of how often another kind of draft is right, so those are left out.
#[derive(Clone, Debug, PartialEq)]
pub struct Mtp {
    work: Work,
    /// `--spec-draft-n-max`
    pub length: u64,
    acceptance: f64,
}

impl Mtp {
    fn accepted_tokens(&self) -> f64 {
        let (mut tokens, mut chance) = (0.0, 1.0);
        for _ in 0..self.length {
            chance *= self.acceptance;
            tokens += chance;
        }
        tokens
    }

    /// What the server logs as "draft acceptance": the accepted tokens over the drafted ones.
    pub fn accepted_share(&self) -> f64 {
        self.accepted_tokens() / self.length as f64
    }
}

/// A launch on its machine: all that its speed depends on.
#[derive(Clone, Debug, PartialEq)]
pub struct Workload {
    pub constants: Constants,
    pub correction: Correction,
    pub mtp: Option<Mtp>,
    pub evidence: Evidence,
    rates: Rates,
    work: Work,
    ubatch: u64,
}

impl Workload {
    pub fn of(layout: &Layout) -> Self {
        let gpus = layout.machine.gpus.len();
        let length = u64::from(layout.launch.speculation.length);
        let drafter = layout
            .drafts
            .iter()
            .find(|draft| draft.is_mtp && length > 0);
        Self {
            constants: Constants::FITTED,
            correction: layout.machine.correction.unwrap_or(Correction::NONE),
            mtp: drafter.map(|drafter| Mtp {
                work: Work::of(drafter, gpus),
                length,
                acceptance: MTP_ACCEPTANCE,
            }),
            rates: Rates::of(layout),
            evidence: Evidence::of(layout),
            work: Work::of(&layout.main, gpus),
            ubatch: layout.main.ubatch.max(1),
        }
    }

    /// The same launch of a quantization that is so many times as large.
    pub fn with_weights_scaled(mut self, factor: f64) -> Self {
        self.work.scale_weights(factor);
        self
    }

    /// The same launch on its machine, as if the back end had other factors.
    pub fn with_efficiency(mut self, machine: &Machine, efficiency: Efficiency) -> Self {
        self.rates.gpus = machine
            .gpus
            .iter()
            .map(|gpu| GpuRates::with_efficiency(gpu, efficiency))
            .collect();
        self.rates.launching = efficiency.launching;
        self
    }

    pub fn without_mtp(&self) -> Self {
        Self {
            mtp: None,
            ..self.clone()
        }
    }

    fn pass(&self, work: &Work, ubatch: Ubatch) -> Time {
        let pass = Pass {
            work,
            ubatch,
            rates: &self.rates,
            constants: &self.constants,
            correction: self.correction,
        };
        pass.time()
    }

    /// A ubatch through the model, and then through its MTP blocks, whose KV cache has to follow.
    fn whole_pass(&self, ubatch: Ubatch) -> Time {
        let mut time = self.pass(&self.work, ubatch);
        if let Some(mtp) = &self.mtp {
            let without_logits = Ubatch {
                outputs: 0,
                ..ubatch
            };
            time = time + self.pass(&mtp.work, without_logits);
        }
        time
    }

    /// The time to read a prompt that comes after `depth` tokens.
    pub fn prompt_time(&self, tokens: u64, depth: Tokens) -> Time {
        let time_of = |tokens_each: u64, tokens_before: u64| {
            self.whole_pass(Ubatch {
                sequences: 1,
                tokens_each,
                depth: depth.0.saturating_add(tokens_before),
                outputs: 1,
            })
        };
        let (full, rest) = (tokens / self.ubatch, tokens % self.ubatch);
        let mut time = Time::default();
        if full > 0 {
            // The ubatch in the middle of the prompt takes the average time.
            time = time_of(self.ubatch, (full - 1) * self.ubatch / 2) * full as f64;
        }
        if rest > 0 {
            time = time + time_of(rest, tokens - rest);
        }
        time
    }

    /// The time of one more token for each chat, which the server puts into one ubatch (`update_slots`).
    pub fn token_time(&self, chats: u64, depth: Tokens) -> Time {
        let with_tokens = |tokens_each: u64| Ubatch {
            sequences: chats,
            tokens_each,
            depth: depth.0,
            outputs: chats * tokens_each,
        };
        let Some(mtp) = &self.mtp else {
            return self.whole_pass(with_tokens(1));
        };
        // The MTP blocks draft a token at a time, and the model checks them all at once.
        let mut drafting = self.pass(&mtp.work, with_tokens(1));
        let sampling = self.constants.draft_microseconds * 1e-6 / self.correction.vram;
        drafting.spend(Limit::Overhead, sampling);
        let step = drafting * mtp.length as f64 + self.whole_pass(with_tokens(1 + mtp.length));
        step * (1.0 / (1.0 + mtp.accepted_tokens()))
    }

    /// The speed of one chat with `depth` tokens in its context, and of a prompt that fills a ubatch.
    pub fn speed(&self, depth: Tokens) -> Speed {
        Speed {
            decode: 1.0 / self.token_time(1, depth).seconds(),
            prefill: self.ubatch as f64 / self.prompt_time(self.ubatch, depth).seconds(),
        }
    }
}
