//! Steps 3 and 4 of `--fit`: the layers of each card, and how much of them.

use super::Fit;
use crate::backend::DeviceName;
use crate::launch::{Launch, Override, TensorPattern};

/// `common_layer_fraction_t`: what a partial layer keeps on its card.
#[derive(Clone, Copy, Default, PartialEq)]
enum Fraction {
    Attention,
    UpToUp,
    UpToGate,
    #[default]
    AllButExperts,
}

impl Fraction {
    /// The tensors that overflow (`get_overflow_pattern`).
    fn overflow(self) -> &'static str {
        match self {
            Self::Attention => "ffn_(gate|up|gate_up|down)",
            Self::UpToUp => "ffn_(gate|gate_up|down)",
            Self::UpToGate => "ffn_down",
            Self::AllButExperts => "ffn_(up|down|gate_up|gate)_(ch|)exps",
        }
    }
}

/// `ngl_t`: a card's whole layers, and after them its partial ones.
#[derive(Clone, Copy, Default)]
struct Share {
    layers: u32,
    partial: u32,
    /// Of the first partial layer. The others lack only their experts.
    fraction: Fraction,
    /// That layer's overflow goes to the next card, and not to RAM.
    overflows_to_next: bool,
}

impl Share {
    fn whole(self) -> u32 {
        self.layers.saturating_sub(self.partial)
    }
}

/// A share for each card, and what each card then holds.
#[derive(Clone)]
struct Trial {
    shares: Vec<Share>,
    used: Vec<i64>,
}

struct Placer<'a> {
    fit: &'a Fit<'a>,
    targets: Vec<i64>,
    last: usize,
}

pub(super) fn place(fit: &Fit) -> Launch {
    let placer = Placer {
        fit,
        targets: fit.targets(&fit.footprint(&fit.launch)),
        last: fit.cards.len() - 1,
    };
    let mut best = placer.measure(vec![Share::default(); fit.cards.len()]);
    for card in (0..=placer.last).rev() {
        best = placer.fill_without_experts(best, card);
    }
    if fit.model.experts > 0 && placer.holds_all_but_experts() {
        for card in 0..=placer.last {
            if placer.next_without_experts(&best.shares, card).is_some() {
                best = placer.fill_with_experts(best, card);
                best = placer.add_part_of_a_layer(best, card);
            }
        }
    }
    placer.launch(&best.shares)
}

impl Placer<'_> {
    /// `set_ngl_tensor_split_tbo`
    fn launch(&self, shares: &[Share]) -> Launch {
        let (fit, mut launch) = (self.fit, self.fit.launch.clone());
        let mut counts: Vec<u32> = shares.iter().map(|share| share.layers).collect();
        let mut block = (fit.layers() + 1).saturating_sub(counts.iter().sum());
        if let Some(count) = counts.iter_mut().rfind(|count| **count > 0) {
            *count += fit.skipped_layers();
        }
        launch.gpu_layers = Some(counts.iter().sum());
        if shares.len() > 1 {
            launch.tensor_split = counts.iter().map(u32::to_string).collect();
        }
        let mut without_experts = Vec::new();
        for (card, share) in shares.iter().enumerate() {
            let mut partial = block + share.whole()..block + share.layers;
            block += share.layers;
            if share.fraction != Fraction::AllButExperts
                && let Some(first) = partial.next()
            {
                let next = match fit.cards.get(card + 1) {
                    Some(next) if share.overflows_to_next => Some(fit.machine.device_name(*next)),
                    _ => None,
                };
                let overflow = rule(&[first], share.fraction, next);
                launch.overrides.extend(overflow);
            }
            without_experts.extend(partial);
        }
        launch
            .overrides
            .extend(rule(&without_experts, Fraction::AllButExperts, None));
        launch
    }

    fn measure(&self, shares: Vec<Share>) -> Trial {
        let used = self.fit.used(&self.fit.footprint(&self.launch(&shares)));
        Trial { shares, used }
    }

    fn holds_all_but_experts(&self) -> bool {
        let launch = Launch {
            overrides: vec![Override::AllExperts],
            ..self.fit.launch.clone()
        };
        let used = self.fit.used(&self.fit.footprint(&launch));
        self.targets.iter().sum::<i64>() > used.iter().sum()
    }

    /// The method of false position: the most steps out of `most` that keep the card within its target.
    fn most_that_fits(
        &self,
        card: usize,
        mut low: Trial,
        most: u32,
        after: impl Fn(u32) -> Vec<Share>,
    ) -> Trial {
        let (target, high) = (self.targets[card], self.measure(after(most)));
        if high.used[card] <= target {
            return high;
        }
        let (mut fitting, mut too_many, mut too_much) = (0, most, high.used[card]);
        while too_many - fitting > 1 {
            let (gap, used) = (too_many - fitting, low.used[card]);
            let step = f64::from(gap) * (target - used) as f64 / (too_much - used) as f64;
            let steps = fitting + (step as u32).clamp(1, gap - 1);
            let trial = self.measure(after(steps));
            if trial.used[card] <= target {
                (fitting, low) = (steps, trial);
            } else {
                (too_many, too_much) = (steps, trial.used[card]);
            }
        }
        low
    }

    /// Step 3, from the last card to the first. The output is never partial.
    fn fill_without_experts(&self, start: Trial, card: usize) -> Trial {
        let shares = start.shares.clone();
        let assigned: u32 = shares.iter().map(|share| share.layers).sum();
        self.most_that_fits(card, start, self.fit.layers() + 1 - assigned, |layers| {
            let mut shares = shares.clone();
            shares[card].layers = layers;
            if self.fit.model.experts > 0 {
                shares[card].partial = layers.saturating_sub(u32::from(card == self.last));
            }
            shares
        })
    }

    /// `id_dense_start`: the first card from `card` on with a layer whose experts are in RAM.
    fn next_without_experts(&self, shares: &[Share], card: usize) -> Option<usize> {
        (card..=self.last).find(|other| shares[*other].partial > 0)
    }

    /// Moves the first layer that lacks its experts to `card`, as a whole layer.
    fn take_next_layer(&self, shares: &mut [Share], card: usize) -> Option<()> {
        let giver = self.next_without_experts(shares, card)?;
        shares[giver].layers -= 1;
        shares[giver].partial -= 1;
        shares[card].layers += 1;
        Some(())
    }

    /// Step 4, from the first card to the last.
    fn fill_with_experts(&self, start: Trial, card: usize) -> Trial {
        let shares = start.shares.clone();
        let partial = shares[card..].iter().map(|share| share.partial).sum();
        self.most_that_fits(card, start, partial, |layers| {
            let mut shares = shares.clone();
            for _ in 0..layers {
                self.take_next_layer(&mut shares, card);
            }
            shares
        })
    }

    fn add_part_of_a_layer(&self, start: Trial, card: usize) -> Trial {
        let mut shares = start.shares.clone();
        if self.take_next_layer(&mut shares, card).is_none() {
            return start;
        }
        shares[card].partial += 1;
        shares[card].overflows_to_next = card < self.last;
        let with = |fraction| {
            let mut shares = shares.clone();
            shares[card].fraction = fraction;
            let trial = self.measure(shares);
            let mut touched = card..=self.last.min(card + 1);
            touched
                .all(|card| trial.used[card] < self.targets[card])
                .then_some(trial)
        };
        match with(Fraction::UpToUp) {
            Some(up) => with(Fraction::UpToGate).unwrap_or(up),
            None => with(Fraction::Attention).unwrap_or(start),
        }
    }
}

/// One pattern for all these blocks, where llama.cpp has one for each.
fn rule(blocks: &[u32], fraction: Fraction, gpu: Option<DeviceName>) -> Option<Override> {
    let numbers: Vec<String> = blocks.iter().map(u32::to_string).collect();
    let numbers = match &numbers[..] {
        [] => return None,
        [only] => only.clone(),
        all => format!("({})", all.join("|")),
    };
    let mut pattern =
        TensorPattern::parse(&format!(r"blk\.{numbers}\.{}=CPU", fraction.overflow())).ok()?;
    pattern.gpu = gpu;
    Some(Override::Pattern(pattern))
}
