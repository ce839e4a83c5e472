//! Speeds on other makers' GPUs, against published runs. With `--nocapture` it prints the errors and the fit.

mod common;

use std::collections::HashMap;

use headroom::backend::{Backend, Efficiency};
use headroom::launch::Launch;
use headroom::memory::Layout;
use headroom::speed::{Speed, Workload, least_squares};
use headroom::{Bytes, Engine, Machine, Model, Tokens};

/// How strongly a factor is drawn to CUDA's, beside one run's error. It decides where the runs cannot.
const PULL_TO_CUDA: f64 = 0.2;

struct Run {
    series: &'static str,
    machine: Machine,
    model: &'static str,
    launch: Launch,
    depth: Tokens,
    measured: Speed,
}

struct Runs {
    all: Vec<Run>,
    models: HashMap<&'static str, Model>,
}

impl Runs {
    fn read() -> Self {
        let lines = include_str!("fixtures/speed/other_makers.txt").lines();
        let (mut all, mut models) = (Vec::new(), HashMap::new());
        for line in lines.filter(|line| !line.starts_with('#')) {
            let cells: Vec<&str> = line.split(" | ").collect();
            let [series, gpu, backend, model, ubatch, depth, decode, prefill] = cells[..] else {
                panic!("{line}");
            };
            models.entry(model).or_insert_with(|| common::model(model));
            let machine = Machine::new(Bytes::mib(131_072)).with_card(gpu).unwrap();
            let flags = format!("-c 65536 -ngl 999 -fa on -np 1 -ub {ubatch}");
            all.push(Run {
                series,
                machine: machine.settled(Backend::from_key(backend)),
                model,
                launch: Launch::parse(Engine::Current, &common::words(&flags)).launch,
                depth: depth.parse().unwrap(),
                measured: Speed {
                    decode: decode.parse().unwrap(),
                    prefill: prefill.parse().unwrap(),
                },
            });
        }
        Self { all, models }
    }

    fn workload(&self, run: &Run) -> Workload {
        Workload::of(&Layout::new(
            &self.models[run.model],
            &run.launch,
            &run.machine,
        ))
    }

    /// To the back end's runs that `is_kept` leaves. CUDA's own factors are 1 by definition.
    fn fit(&self, backend: Backend, is_kept: impl Fn(&Run) -> bool) -> Efficiency {
        let runs = self.all.iter().filter(|run| {
            run.machine.backend() == backend && backend != Backend::Cuda && is_kept(run)
        });
        let runs: Vec<(&Run, Workload)> = runs.map(|run| (run, self.workload(run))).collect();
        let errors = |factors: [f64; 3]| {
            let mut errors = factors.map(|factor| PULL_TO_CUDA * factor.ln()).to_vec();
            for (run, workload) in &runs {
                let speed = estimate(run, workload.clone(), Efficiency::of(factors));
                errors.push((speed.decode / run.measured.decode).ln());
                errors.push((speed.prefill / run.measured.prefill).ln());
            }
            errors
        };
        Efficiency::of(least_squares([1.0; 3], errors))
    }
}

fn estimate(run: &Run, workload: Workload, efficiency: Efficiency) -> Speed {
    workload
        .with_efficiency(&run.machine, efficiency)
        .speed(run.depth)
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

#[test]
fn each_back_end_has_the_factors_that_its_runs_give() {
    let runs = Runs::read();
    let fits: Vec<Efficiency> = Backend::ALL
        .iter()
        .map(|backend| runs.fit(*backend, |_| true))
        .collect();
    for (backend, fitted) in Backend::ALL.iter().zip(&fits) {
        let factors = |it: &Efficiency| [it.reading, it.launching, it.multiplying];
        let pairs = factors(&backend.rules().efficiency)
            .into_iter()
            .zip(factors(fitted));
        let worst = pairs
            .map(|(ours, fitted)| (ours / fitted).ln().abs())
            .fold(0.0, f64::max);
        assert!(
            worst < 0.15,
            "for {:?}, the fit gives {fits:.2?}",
            Backend::ALL
        );
    }
}

#[test]
fn decode_is_within_a_fifth_with_the_series_and_the_device_left_out() {
    let runs = Runs::read();
    let mut fits = HashMap::new();
    let (mut all, mut in_range) = (Vec::new(), 0);
    for backend in Backend::ALL {
        let (mut decode, mut prefill) = (Vec::new(), Vec::new());
        for run in runs
            .all
            .iter()
            .filter(|run| run.machine.backend() == *backend)
        {
            let is_other = |other: &Run| {
                other.series != run.series && other.machine.name() != run.machine.name()
            };
            let kept: Vec<bool> = runs.all.iter().map(is_other).collect();
            let fitted = *fits
                .entry((backend.key(), kept))
                .or_insert_with(|| runs.fit(*backend, is_other));
            let workload = runs.workload(run);
            let speed = estimate(run, workload.clone(), fitted);
            decode.push((speed.decode / run.measured.decode - 1.0).abs());
            prefill.push((speed.prefill / run.measured.prefill - 1.0).abs());
            let (low, high) = workload.evidence.widen(speed.range(false));
            in_range += usize::from((low.decode..=high.decode).contains(&run.measured.decode));
        }
        all.extend(&decode);
        println!(
            "{backend}: {} runs, decode {:.3}, prefill {:.3}",
            decode.len(),
            median(decode),
            median(prefill)
        );
    }
    let (count, error) = (all.len(), median(all));
    println!("all: {count} runs, decode {error:.3}, {in_range} in range");
    assert!(error <= 0.2, "the median error is {error}");
    assert!(
        in_range * 10 >= count * 8,
        "only {in_range} of {count} are in range"
    );
}
