//! The speed model against published runs. `cargo test --test speed -- --nocapture` prints the errors.

#[path = "fixtures/speed/fit.rs"]
mod fit;
#[path = "fixtures/speed/runs.rs"]
mod runs;

use std::collections::BTreeSet;
use std::sync::LazyLock;

use headroom::gguf::ShardName;
use headroom::hardware::{Card, Correction};
use headroom::launch::{Launch, Override};
use headroom::memory::Layout;
use headroom::speed::{
    self, Constants, Limit, Sample, Speed, TYPICAL_RAM_GB_S, Workload, correction_for,
};
use headroom::{Bytes, Machine, Model, Tokens};
use runs::{Run, Use, launch, machine, model};

const TARGET: f64 = 0.20;
const MEASURED_TARGET: f64 = 0.12;

static RUNS: LazyLock<Vec<Run>> = LazyLock::new(runs::read);

static MODELS: LazyLock<Vec<Model>> = LazyLock::new(|| {
    let files = std::fs::read_dir(runs::MODELS)
        .unwrap()
        .map(|file| file.unwrap().file_name().into_string().unwrap());
    let names: BTreeSet<String> = files
        .map(|name| ShardName::siblings(&name).remove(0))
        .collect();
    names
        .iter()
        .filter(|name| !name.starts_with("mmproj"))
        .map(|name| model(name))
        .collect()
});

/// Estimates over measured speeds.
#[derive(Default)]
struct Ratios {
    decode: Vec<f64>,
    prefill: Vec<f64>,
    uses_mtp: bool,
}

/// The chosen runs, each estimated by a fit that saw no run of its group.
fn held_out(is_chosen: fn(&Run) -> bool, group: fn(&Run) -> &'static str) -> Ratios {
    let chosen = || RUNS.iter().filter(|run| is_chosen(run));
    let mut ratios = Ratios {
        uses_mtp: chosen().all(|run| run.series.starts_with("mtp")),
        ..Ratios::default()
    };
    for name in chosen().map(group).collect::<BTreeSet<_>>() {
        let constants = fit::fit(RUNS.iter().filter(|run| group(run) != name));
        for run in chosen().filter(|run| group(run) == name) {
            ratios.decode.extend(run.decode_ratio(&constants));
            ratios.prefill.extend(run.prefill_ratio(&constants));
        }
    }
    ratios
}

struct Score {
    median: f64,
    in_range: f64,
}

fn score(label: &str, ratios: &[f64], uses_mtp: bool, side: fn(Speed) -> f64) -> Score {
    let is_in_range = |ratio: &&f64| {
        let (decode, prefill) = (**ratio, **ratio);
        let (low, high) = Speed { decode, prefill }.range(uses_mtp);
        (side(low)..=side(high)).contains(&1.0)
    };
    let in_range = ratios.iter().filter(is_in_range).count();
    let mut errors: Vec<f64> = ratios.iter().map(|ratio| (ratio - 1.0).abs()).collect();
    errors.sort_by(f64::total_cmp);
    let count = errors.len();
    let median = (errors[(count - 1) / 2] + errors[count / 2]) / 2.0;
    let [middle, worst] = [median, errors[count - 1]].map(|error| error * 100.0);
    println!(
        "{label:<48} {count:>2} runs, median {middle:4.1}%, worst {worst:4.1}%, {in_range:>2} in the range"
    );
    Score {
        median,
        in_range: in_range as f64 / count as f64,
    }
}

impl Ratios {
    fn scores(&self, label: &str) -> Vec<Score> {
        let mut scores = Vec::new();
        if !self.decode.is_empty() {
            scores.push(score(
                &format!("decode, {label}"),
                &self.decode,
                self.uses_mtp,
                |it| it.decode,
            ));
        }
        if !self.prefill.is_empty() {
            scores.push(score(
                &format!("prefill, {label}"),
                &self.prefill,
                self.uses_mtp,
                |it| it.prefill,
            ));
        }
        scores
    }
}

fn estimate(model: &Model, launch: &Launch, machine: &Machine, depth: u64) -> Speed {
    let speed = speed::estimate(&Layout::new(model, launch, machine), Tokens(depth));
    assert!(
        [speed.decode, speed.prefill]
            .iter()
            .all(|rate| rate.is_finite() && *rate > 0.0),
        "{}",
        model.path
    );
    speed
}

#[test]
fn every_held_out_score_meets_the_target() {
    let is_all_gpu = |run: &Run| run.usage == Use::Score && !run.is_offloaded;
    let is_offloaded = |run: &Run| matches!(run.usage, Use::Score | Use::Check) && run.is_offloaded;
    let is_mtp = |run: &Run| run.series.starts_with("mtp");
    let is_busy = |run: &Run| run.usage == Use::Gain && !run.series.starts_with("mtp");
    // Only one of these has a prefill, and its card is a stand-in, so that is scored with the other stand-ins.
    let mut offloaded = held_out(is_offloaded, |run| run.series);
    let mut stand_ins = held_out(|run| run.usage == Use::Fit, |run| run.card);
    stand_ins.prefill.append(&mut offloaded.prefill);
    let scores = [
        held_out(is_all_gpu, |run| run.card).scores("all on the GPU, card left out"),
        held_out(is_all_gpu, |run| run.model).scores("all on the GPU, model left out"),
        offloaded.scores("experts in RAM, series left out"),
        stand_ins.scores("stand-ins, card left out"),
        held_out(is_mtp, |run| run.card).scores("gain by MTP, card left out"),
        held_out(is_busy, |run| run.series).scores("busy slots, series left out"),
    ];
    for score in scores.iter().flatten() {
        assert!(score.median <= TARGET && score.in_range >= 0.9);
    }
}

#[test]
fn the_shipped_constants_are_the_fit_to_all_runs() {
    let (mut fitted, mut shipped) = (fit::fit(RUNS.iter()), Constants::FITTED);
    println!("{fitted:.3?}");
    for (fitted, shipped) in fit::fields(&mut fitted)
        .into_iter()
        .zip(fit::fields(&mut shipped))
    {
        assert!(
            (*shipped / *fitted - 1.0).abs() < 0.005,
            "{shipped} is shipped, and the fit gives {fitted}"
        );
    }
}

#[test]
fn it_follows_depth_partial_offload_and_a_cache_in_ram() {
    let constants = &fit::fit(RUNS.iter());
    let is_trend =
        |runs: &&[Run]| !matches!(runs[0].usage, Use::Score | Use::Gain) && runs.len() > 1;
    for series in RUNS.chunk_by(|a, b| a.series == b.series).filter(is_trend) {
        let first = &series[0];
        let prefill_drift =
            |run: &Run| Some(run.prefill_ratio(constants)? / first.prefill_ratio(constants)?);
        let drifts = series.iter().filter_map(|run| run.decode_ratio(constants));
        let drifts = drifts.chain(series.iter().filter_map(prefill_drift));
        let worst = drifts.map(|drift| (drift - 1.0).abs()).fold(0.0, f64::max);
        let level = first.decode.as_ref().unwrap().ratio();
        println!(
            "trend, {:<18} worst {:4.1}%, first decode is {level:.2} of measured",
            first.series,
            worst * 100.0
        );
        assert!(worst <= TARGET, "{}", first.series);
    }
}

#[test]
fn a_card_without_tensor_cores_is_within_the_range() {
    let run = RUNS.iter().find(|run| run.card == "tesla-p40").unwrap();
    let ratios = Ratios {
        decode: run.decode.iter().map(Sample::ratio).collect(),
        prefill: run.prefill.iter().map(Sample::ratio).collect(),
        uses_mtp: false,
    };
    let scores = ratios.scores("Tesla P40, never fitted");
    assert!(scores.len() == 2 && scores.iter().all(|score| score.in_range == 1.0));
}

/// Each run in turn is the measurement, with constants that have seen no run of its card.
#[test]
fn one_measured_run_predicts_the_others_of_its_series() {
    let (mut before, mut after) = (Ratios::default(), Ratios::default());
    let machines = RUNS.chunk_by(|a, b| (a.series, a.card) == (b.series, b.card));
    for runs in machines.filter(|runs| runs.len() > 2 && runs[0].usage != Use::Gain) {
        let constants = fit::fit(RUNS.iter().filter(|run| run.card != runs[0].card));
        let unseen = |sample: &Option<Sample>| {
            let mut sample = sample.clone()?;
            sample.workload.constants = constants;
            Some(sample)
        };
        for measured in runs {
            let samples: Vec<Sample> = [&measured.decode, &measured.prefill]
                .into_iter()
                .filter_map(unseen)
                .collect();
            let corrections = [Correction::NONE, correction_for(&samples, Correction::NONE)];
            for (ratios, correction) in [&mut before, &mut after].into_iter().zip(corrections) {
                for other in runs.iter().filter(|other| !std::ptr::eq(*other, measured)) {
                    ratios
                        .decode
                        .extend(unseen(&other.decode).map(|it| it.ratio_with(correction)));
                    ratios
                        .prefill
                        .extend(unseen(&other.prefill).map(|it| it.ratio_with(correction)));
                }
            }
        }
    }
    for (before, after) in before
        .scores("not measured")
        .iter()
        .zip(after.scores("one run measured"))
    {
        assert!(after.median <= MEASURED_TARGET && after.median < before.median);
    }
}

/// Every way in which attention can run: the last pair of cache types has no CUDA kernel.
const ATTENTION_FLAGS: [&str; 7] = [
    "",
    "-ctk q8_0 -ctv q8_0",
    "-fa off",
    "-nkvo",
    "-nkvo -fa off",
    "-ctk iq4_nl -ctv iq4_nl",
    "-ctk iq4_nl -ctv iq4_nl -nkvo",
];

/// The last has RAM that is faster than its card.
fn machines() -> [Machine; 3] {
    [
        machine(&["rtx-5090"], Some(13.0)),
        machine(&["rtx-3090", "rtx-3090"], None),
        machine(&["rtx-a1000-6gb-laptop"], Some(400.0)),
    ]
}

fn each_setting(check: impl Fn(&Model, &Launch, &Machine, &str)) {
    for (model, machine) in MODELS
        .iter()
        .flat_map(|model| machines().map(|machine| (model, machine)))
    {
        for flags in ATTENTION_FLAGS {
            check(
                model,
                &launch(flags),
                &machine,
                &format!("{} {flags} on {}", model.path, machine.name()),
            );
        }
    }
}

fn never_falls(speeds: impl Iterator<Item = f64>) -> bool {
    speeds.is_sorted_by(|earlier, later| *later >= earlier * (1.0 - 1e-9))
}

#[test]
fn moving_layers_or_weights_to_the_gpu_never_slows_decode() {
    each_setting(|model, base, machine, label| {
        let slots = model.trunk_layers() as u32 + 2;
        let rule = if model.has_experts() {
            Override::Experts
        } else {
            Override::FeedForward
        };
        for depth in [0, 100_000] {
            let decode = |launch: Launch| estimate(model, &launch, machine, depth).decode;
            let by_layers = (0..=slots).map(|layers| Launch {
                gpu_layers: Some(layers),
                ..base.clone()
            });
            assert!(
                never_falls(by_layers.map(decode)),
                "layers of {label} at {depth}"
            );
            let by_weights = (0..=slots).rev().map(|blocks| Launch {
                overrides: vec![rule(blocks)],
                ..base.clone()
            });
            assert!(
                never_falls(by_weights.step_by(4).map(decode)),
                "weights of {label} at {depth}"
            );
        }
    });
}

#[test]
fn a_deeper_context_is_never_faster() {
    each_setting(|model, base, machine, label| {
        for gpu_layers in [Some(0), Some(15), None] {
            let launch = Launch {
                gpu_layers,
                ..base.clone()
            };
            let speeds = [u64::MAX, 131_072, 8192, 1024, 1, 0]
                .map(|depth| estimate(model, &launch, machine, depth));
            assert!(
                never_falls(speeds.iter().map(|speed| speed.decode)),
                "decode of {label}"
            );
            assert!(
                never_falls(speeds.iter().map(|speed| speed.prefill)),
                "prefill of {label}"
            );
        }
    });
}

#[test]
fn a_larger_ubatch_and_op_offload_speed_up_prompts_with_experts_in_ram() {
    let (model, machine) = (
        model("Qwen3-30B-A3B-Q4_K_M.gguf"),
        machine(&["rtx-3090"], None),
    );
    let speeds = ["--no-op-offload", "-ub 512", "-ub 2048"]
        .map(|flags| estimate(&model, &launch(&format!("-ncmoe 48 {flags}")), &machine, 0));
    assert!(
        speeds.is_sorted_by(|a, b| a.prefill * 1.5 < b.prefill && a.decode == b.decode),
        "{speeds:?}"
    );
}

#[test]
fn attention_without_a_kernel_crawls() {
    let (model, machine) = (model("Qwen3-8B-Q5_K_M.gguf"), machine(&["rtx-3090"], None));
    let [with, without] = ["q4_0", "iq4_nl"].map(|kind| {
        estimate(
            &model,
            &launch(&format!("-ctk {kind} -ctv {kind}")),
            &machine,
            4096,
        )
    });
    assert!(
        without.prefill * 10.0 < with.prefill && without.decode * 2.0 < with.decode,
        "{with:?} {without:?}"
    );
}

#[test]
fn sliding_layers_stop_growing_at_their_window() {
    let (model, machine) = (
        model("gemma-3-12b-Q4_K_M.gguf"),
        machine(&["rtx-3090"], None),
    );
    let seconds = |depth| 1.0 / estimate(&model, &launch("--swa-full"), &machine, depth).decode;
    // One layer in six is not sliding.
    let slowdown = (seconds(1024) - seconds(0)) / (seconds(2048) - seconds(1024));
    assert!((slowdown - 6.0).abs() < 0.01, "{slowdown}");
}

#[test]
fn mtp_speeds_up_decode_on_a_gpu_and_costs_a_little_prefill() {
    let (model, machine) = (
        model("Qwen3.6-35B-A3B-MTP-Q4_K_M.gguf"),
        machine(&["rtx-5090"], None),
    );
    let [plain, drafting] =
        ["", "--spec-type draft-mtp"].map(|flags| estimate(&model, &launch(flags), &machine, 4096));
    assert!(
        (1.1..2.0).contains(&(drafting.decode / plain.decode)),
        "{drafting:?} {plain:?}"
    );
    assert!(
        (0.9..1.0).contains(&(drafting.prefill / plain.prefill)),
        "{drafting:?} {plain:?}"
    );
}

#[test]
fn the_limit_is_what_an_expert_would_name() {
    let machine = machine(&["rtx-3090"], None);
    let limits = |name, flags, depth| {
        let (model, launch) = (model(name), launch(flags));
        let workload = Workload::of(&Layout::new(&model, &launch, &machine));
        [
            workload.token_time(1, Tokens(depth)),
            workload.prompt_time(512, Tokens(depth)),
        ]
        .map(|time| time.limit())
    };
    let (dense, moe) = ("Qwen2.5-Coder-14B-Q4_K_M.gguf", "Qwen3-30B-A3B-Q4_K_M.gguf");
    assert_eq!(limits(dense, "", 0), [Limit::Vram, Limit::Gpu]);
    assert_eq!(limits(dense, "", 131_072), [Limit::Attention; 2]);
    assert_eq!(limits(dense, "-nkvo", 32_768)[0], Limit::Pcie);
    assert_eq!(limits(dense, "--device none", 0), [Limit::Ram, Limit::Cpu]);
    assert_eq!(limits(moe, "-ncmoe 48", 0), [Limit::Ram, Limit::Pcie]);
}

#[test]
fn unknown_hardware_gets_typical_figures() {
    let (model, launch) = (model("Qwen3-8B-Q5_K_M.gguf"), launch(""));
    let on_cpu = |ram_gb_s| estimate(&model, &launch, &machine(&[], ram_gb_s), 0);
    for ram_gb_s in [
        None,
        Some(0.0),
        Some(-1.0),
        Some(f64::NAN),
        Some(f64::INFINITY),
    ] {
        assert_eq!(on_cpu(ram_gb_s), on_cpu(Some(TYPICAL_RAM_GB_S)));
    }
    assert!(on_cpu(Some(f64::MIN_POSITIVE)).decode < on_cpu(Some(f64::MAX)).decode);

    let unknown = Machine::default().with_vram(Bytes::mib(12_000));
    assert!(!speed::is_known(&Layout::new(&model, &launch, &unknown)));
    assert!(estimate(&model, &launch, &unknown, 0).decode > on_cpu(None).decode);
    // The entries that stand for any integrated GPU have no bandwidth.
    for card in Card::all().iter().filter(|card| card.bandwidth_gb_s > 0) {
        let known = machine(&[card.id], None);
        assert!(speed::is_known(&Layout::new(&model, &launch, &known)));
        assert!(
            estimate(&model, &launch, &known, 0).decode > on_cpu(None).decode,
            "{}",
            card.id
        );
    }
}
