//! What the real llama-server allocated, held to the standards of `tests/oracle/README.md`.

mod common;

use std::collections::HashMap;
use std::fs;

use headroom::launch::Launch;
use headroom::plan::check_launch;
use headroom::report::plan_json;
use headroom::{Bytes, Engine, Machine, Model};
use serde_json::Value;

const MIB: f64 = (1 << 20) as f64;
/// Their `model` and `context` cover the main context only.
const WITH_SECOND_CONTEXT: [&str; 3] = ["mtp", "projector", "draft"];

/// The case's devices as Headroom sizes them.
fn answer(case: &Value, engine: Engine, models: &mut HashMap<String, Model>) -> Value {
    let flags = case["flags"].as_str().unwrap();
    let parsed = Launch::parse(engine, &common::words(flags));
    assert_eq!(parsed.faults, [""; 0], "{flags}");
    let launch = parsed.launch;
    let mut load = |name: &String| {
        models
            .entry(name.clone())
            .or_insert_with(|| common::model(name))
            .clone()
    };
    let mut model = load(launch.model.as_ref().unwrap());
    model.draft = launch
        .speculation
        .draft_model
        .as_ref()
        .map(load)
        .map(Box::new);
    model.projector = launch.projector.as_deref().map(common::projector);
    let gpus = 0..case["gpus"].as_u64().unwrap();
    let machine = gpus.fold(Machine::new(Bytes::mib(32_768)), |machine, _| {
        machine.with_vram(Bytes::mib(4_000_000))
    });
    let plan = check_launch(&model, &machine, &launch)
        .unwrap_or_else(|refusal| panic!("{flags}: {refusal}"));
    serde_json::from_str::<Value>(&plan_json(&plan).to_string()).unwrap()["devices"].take()
}

fn assert_standards(corpus: &str, engine: Engine) {
    let text = fs::read_to_string(common::in_repository(&format!(
        "{corpus}/cases/{engine}.jsonl"
    )))
    .unwrap();
    let (mut models, mut spares, mut close) = (HashMap::new(), Vec::new(), 0);
    for line in text.lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let devices = answer(&case, engine, &mut models);
        let (mut spare, mut is_close) = (0f64, true);
        for (device, real) in case["devices"].as_object().unwrap() {
            let ours = |part: &str| devices[device][part].as_f64().unwrap() / MIB;
            for part in ["model", "context"]
                .into_iter()
                .filter(|_| !WITH_SECOND_CONTEXT.iter().any(|tag| case["tag"] == *tag))
            {
                let error = ours(part).floor() - real[part].as_f64().unwrap();
                assert!(
                    error.abs() <= 1.0,
                    "{device} {part} is off by {error} MiB: {line}"
                );
            }
            let Some(total) = real["total"].as_f64() else {
                continue;
            };
            let error = ours("total") - total;
            assert!(
                error + ours("margin") >= 0.0,
                "{device} is unsafe, {error:.0} MiB off: {line}"
            );
            spare = spare.max(error + ours("margin"));
            is_close &= error.abs() <= (total / 100.0).max(64.0);
        }
        spares.push(spare);
        close += usize::from(is_close);
    }
    spares.sort_by(f64::total_cmp);
    assert!(
        close * 10 >= spares.len() * 9,
        "only {close} of {} cases are close",
        spares.len()
    );
    assert!(
        spares[spares.len() / 2] <= 160.0,
        "the median spare is {} MiB",
        spares[spares.len() / 2]
    );
}

#[test]
fn the_oracles_cases_on_current() {
    assert_standards("tests/oracle", Engine::Current);
}

#[test]
fn the_oracles_cases_on_b9222() {
    assert_standards("tests/oracle", Engine::B9222);
}

#[test]
fn further_architectures_on_current() {
    assert_standards("tests/corpus", Engine::Current);
}

#[test]
fn further_architectures_on_b9222() {
    assert_standards("tests/corpus", Engine::B9222);
}
