//! The speed model against published runs. `cargo test --test speed -- --nocapture` prints the errors.

#[path = "fixtures/speed/fit.rs"]
mod fit;
#[path = "fixtures/speed/runs.rs"]
mod runs;

use std::collections::BTreeSet;
use std::sync::LazyLock;

use headroom::gguf::ShardName;
use headroom::hardware::Card;
use headroom::launch::{Launch, Override};
use headroom::memory::Layout;
use headroom::speed::{self, Speed, TYPICAL_RAM_GB_S, Tuning};
use headroom::{Bytes, Machine, Model, Tokens};
use runs::{Run, Use, launch, machine, model};

const TARGET: f64 = 0.20;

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

/// The chosen runs, each estimated by a fit that saw no run of its group.
fn held_out(
    is_chosen: fn(&Run) -> bool,
    group: fn(&Run) -> &'static str,
) -> Vec<(&'static Run, Speed)> {
    let groups: BTreeSet<&str> = RUNS
        .iter()
        .filter(|run| is_chosen(run))
        .map(group)
        .collect();
    let estimate_group = |name: &'static str| {
        let tuning = fit::fit(RUNS.iter().filter(|run| group(run) != name));
        let members = RUNS
            .iter()
            .filter(move |run| is_chosen(run) && group(run) == name);
        members.map(move |run| (run, run.workload.speed(&tuning)))
    };
    groups.into_iter().flat_map(estimate_group).collect()
}

struct Score {
    median: f64,
    in_range: f64,
}

fn score(
    label: &str,
    estimates: &[(&Run, Speed)],
    measured: fn(&Run) -> Option<f64>,
    side: fn(Speed) -> f64,
) -> Score {
    let (mut errors, mut in_range) = (Vec::new(), 0);
    for (run, speed) in estimates {
        let Some(measured) = measured(run) else {
            continue;
        };
        let (low, high) = speed.range();
        errors.push((side(*speed) / measured - 1.0).abs());
        in_range += usize::from((side(low)..=side(high)).contains(&measured));
    }
    errors.sort_by(f64::total_cmp);
    let count = errors.len();
    let median = (errors[(count - 1) / 2] + errors[count / 2]) / 2.0;
    let [middle, worst] = [median, errors[count - 1]].map(|error| error * 100.0);
    println!(
        "{label:<44} {count:>2} runs, median {middle:4.1}%, worst {worst:4.1}%, {in_range:>2} in the range"
    );
    Score {
        median,
        in_range: in_range as f64 / count as f64,
    }
}

fn score_decode(label: &str, estimates: &[(&Run, Speed)]) -> Score {
    score(
        &format!("decode, {label}"),
        estimates,
        |run| Some(run.decode),
        |speed| speed.decode,
    )
}

fn score_prefill(label: &str, estimates: &[(&Run, Speed)]) -> Score {
    score(
        &format!("prefill, {label}"),
        estimates,
        |run| run.prefill,
        |speed| speed.prefill,
    )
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
fn held_out_errors_meet_the_target() {
    let is_all_gpu = |run: &Run| run.usage == Use::Score && !run.is_offloaded;
    let by_card = held_out(is_all_gpu, |run| run.card);
    let by_series = held_out(is_all_gpu, |run| run.series);
    let offloaded = held_out(
        |run| run.usage == Use::Score && run.is_offloaded,
        |run| run.series,
    );
    let stand_ins = held_out(
        |run| run.usage == Use::Fit && run.prefill.is_some(),
        |run| run.card,
    );

    let decode = [
        score_decode("all on the GPU, card left out", &by_card),
        score_decode("all on the GPU, series left out", &by_series),
        score_decode("offloaded, series left out", &offloaded),
    ];
    let prefill = [
        score_prefill("all on the GPU, card left out", &by_card),
        score_prefill("all on the GPU, series left out", &by_series),
        score_prefill("stand-in models, card left out", &stand_ins),
    ];
    assert!(decode.iter().all(|score| score.median <= TARGET));
    for [by_card, _, others] in [decode, prefill] {
        assert!(by_card.in_range >= 0.9 && others.in_range >= 0.9);
    }
}

#[test]
fn the_shipped_constants_are_the_fit_to_all_runs() {
    let (mut fitted, mut shipped) = (fit::fit(RUNS.iter()), Tuning::FITTED);
    println!("{fitted:.3?}");
    for (fitted, shipped) in fit::constants(&mut fitted)
        .into_iter()
        .zip(fit::constants(&mut shipped))
    {
        assert!(
            (*shipped / *fitted - 1.0).abs() < 0.005,
            "{shipped} is shipped, and the fit gives {fitted}"
        );
    }
}

#[test]
fn it_follows_depth_partial_offload_and_a_cache_in_ram() {
    let all_series = RUNS.chunk_by(|a, b| a.series == b.series);
    for series in all_series.filter(|runs| runs[0].usage != Use::Score && runs.len() > 1) {
        let first = &series[0];
        let decode_ratio = |run: &Run| run.workload.speed(&Tuning::FITTED).decode / run.decode;
        let decode_drift = |run: &Run| match run.usage {
            Use::Ratio => decode_ratio(run) / decode_ratio(first),
            _ => fit::decode_after(first, run, &Tuning::FITTED) / run.decode,
        };
        let prefill_ratio =
            |run: &Run| Some(run.workload.speed(&Tuning::FITTED).prefill / run.prefill?);
        let prefill_drift = |run: &Run| Some(prefill_ratio(run)? / prefill_ratio(first)?);
        let drifts = series
            .iter()
            .map(decode_drift)
            .chain(series.iter().filter_map(prefill_drift));
        let worst = drifts.map(|drift| (drift - 1.0).abs()).fold(0.0, f64::max);
        let level = decode_ratio(first);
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
    let estimates = [(run, run.workload.speed(&Tuning::FITTED))];
    assert_eq!(
        score_decode("Tesla P40, never fitted", &estimates).in_range,
        1.0
    );
    assert_eq!(
        score_prefill("Tesla P40, never fitted", &estimates).in_range,
        1.0
    );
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
fn speculation_changes_nothing() {
    let (model, machine) = (
        model("Qwen3.6-35B-A3B-MTP-Q4_K_M.gguf"),
        machine(&["rtx-5090"], None),
    );
    let [plain, drafting] =
        ["", "--spec-type draft-mtp"].map(|flags| estimate(&model, &launch(flags), &machine, 4096));
    assert_eq!(plain, drafting);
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
    for card in Card::all() {
        let known = machine(&[card.id], None);
        assert!(speed::is_known(&Layout::new(&model, &launch, &known)));
        assert!(
            estimate(&model, &launch, &known, 0).decode > on_cpu(None).decode,
            "{}",
            card.id
        );
    }
}
