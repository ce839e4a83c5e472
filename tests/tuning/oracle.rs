//! Tuned plans on llama.cpp's own CUDA back end. `make test-oracle` runs these.

use std::process::{Command, Output};

use headroom::hardware::{Gpu, System};
use headroom::pasted::{Command as Pasted, Log, Stage};
use headroom::plan::Goal::{Agent, Chat};
use headroom::scenario::Scenario;
use headroom::{Bytes, plan};

use crate::common::{calculator, check_text, in_repository, model, words};
use crate::defaults::visitor;
use crate::{CODER, GLM, LARGE_DENSE, MOE, MTP, scenario};

fn oracle(options: &str, argv: &[String]) -> Output {
    let mut command = Command::new(in_repository("tests/oracle/oracle.py"));
    command
        .args(words(options))
        .arg("--")
        .args(argv)
        .output()
        .unwrap()
}

/// Whether the plan fits, and fills its context on devices that have just what the reserve leaves of the machine's.
fn holds_a_chat(name: &str, scenario: &Scenario, kind: &str) -> bool {
    let machine = scenario.machine();
    let plan = plan(&model(name), &machine, &scenario.wishes()).unwrap();
    let free = |gpu: &Gpu| format!(" --free {}", gpu.usable().whole_mib());
    let sizes: String = machine.gpus.iter().map(free).collect();
    let output = oracle(&format!("log --chat --gpu {kind}{sizes}"), &plan.argv());
    println!(
        "{}: {}: {}",
        machine.name(),
        output.status,
        plan.argv().join(" ")
    );
    plan.verdict.fits() && output.status.success()
}

#[test]
#[ignore = "it needs the oracle"]
fn tuned_plans_hold_a_whole_chat_on_cards_of_just_that_size() {
    let mut faults = Vec::new();
    for (name, cards, kind, context, goal) in [
        (GLM, "3090", "ampere", 32_768, Agent),
        (GLM, "4090", "ada", 16_384, Chat),
        (MOE, "1080 Ti", "pascal", 32_768, Agent),
        (MTP, "3060 12GB", "ampere", 32_768, Chat),
        (MTP, "5080", "blackwell", 32_768, Agent),
        (CODER, "2080 Ti", "turing", 32_768, Chat),
        (CODER, "4060", "ada", 16_384, Agent),
        (
            "Qwen3.6-27B-Q4_K_M.gguf",
            "4060 + 4070",
            "ada",
            32_768,
            Agent,
        ),
        (
            "Qwen3-30B-A3B-Q4_K_M.gguf",
            "3050 6GB + 3080 10GB",
            "ampere",
            16_384,
            Chat,
        ),
        ("gemma-4-26B-A4B-Q4_K_M.gguf", "4070", "ada", 32_768, Agent),
        ("gemma-3-12b-Q4_K_M.gguf", "3070", "ampere", 32_768, Chat),
        (
            "gpt-oss-20b-MXFP4_MOE.gguf",
            "2070 Super",
            "turing",
            32_768,
            Agent,
        ),
    ] {
        let mut scenario = scenario(cards, context);
        scenario.launch.goal = Some(goal);
        if !holds_a_chat(name, &scenario, kind) {
            faults.push(format!("{name} on {cards}"));
        }
    }
    assert_eq!(faults, [""; 0]);
}

#[test]
#[ignore = "it needs the oracle"]
fn thirty_default_plans_hold_a_whole_chat() {
    let machines = [
        ("2x3090", "ampere"),
        ("2080 Ti", "turing"),
        ("1080 Ti", "pascal"),
        ("A1000", "ampere"),
        ("4090", "ada"),
        ("5090", "blackwell"),
        ("7900 XTX", "radeon"),
        ("M4 Max", "apple"),
        ("Strix Halo", "strix-halo"),
    ];
    let names = [
        LARGE_DENSE,
        MOE,
        CODER,
        MTP,
        "gemma-4-26B-A4B-Q4_K_M.gguf",
        "gpt-oss-20b-MXFP4_MOE.gguf",
        "Qwen3.6-27B-Q4_K_M.gguf",
        "gemma-3-12b-Q4_K_M.gguf",
        "Qwen3-8B-Q5_K_M.gguf",
        "Nemotron-3-Nano-30B-A3B-Q4_K_M.gguf",
    ];
    let mut faults = Vec::new();
    for (name, (cards, kind)) in names.iter().cycle().zip(machines.iter().cycle()).take(30) {
        let scenario = visitor((cards, 128, System::LinuxDesktop));
        if !holds_a_chat(name, &scenario, kind) {
            faults.push(format!("{name} on {cards}"));
        }
    }
    assert_eq!(faults, [""; 0]);
}

/// llama-server can exit before it has written the end of its log (see `common_log_main`), so a cut log is made again.
fn whole_log(options: &str, argv: &[String]) -> String {
    let mut logs = (0..20).filter_map(|_| {
        let output = oracle(&format!("log {options}"), argv);
        let text = String::from_utf8(output.stdout).unwrap();
        let endings = ["failed to load model", "failed to create context"];
        (output.status.success() || endings.iter().any(|it| text.contains(it))).then_some(text)
    });
    logs.next().expect("every log was cut short")
}

#[test]
#[ignore = "it needs the oracle"]
fn real_failures_are_read_at_each_stage() {
    for engine in ["--gpu ada", "--engine b9222"] {
        for (free_mib, stage) in [
            (5000, Some(Stage::Model)),
            (9000, Some(Stage::Kv)),
            (9750, Some(Stage::Compute)),
            (12_000, None),
        ] {
            let argv = words(&format!(
                "-m {CODER} -c 8192 -ngl 999 -np 1 -ub 2048 --fit off"
            ));
            let text = whole_log(&format!("{engine} --free {free_mib}"), &argv);
            let log = Log::read(&text).unwrap();
            assert_eq!(
                log.failure.as_ref().map(|failure| failure.stage),
                stage,
                "{text}"
            );
            assert_eq!(
                (log.gpus[0].free, log.signs),
                (Some(Bytes::mib(free_mib)), Vec::new()),
                "{text}"
            );
            assert!(
                log.failure.is_none_or(
                    |failure| failure.size.is_some() && failure.device.unwrap() == "CUDA0"
                )
            );
        }
    }
}

/// Whether a command starts on a card that has this much free, with llama-server's own `--fit` unless it turns that off.
fn starts(text: &str, free: Bytes) -> bool {
    let argv = Pasted::read(text).unwrap().argv;
    let output = oracle(
        &format!("log --chat --gpu ampere --free {}", free.whole_mib()),
        &argv,
    );
    println!("{}: {}", output.status, argv.join(" "));
    output.status.success()
}

#[test]
#[ignore = "it needs the oracle"]
fn twenty_fixed_commands_and_ways_out_start() {
    let mut faults = Vec::new();
    for (name, cards, flags) in [
        (MOE, "3060 12GB", "-c 16384 -ngl 99"),
        (MOE, "3070", "-c 32768 -ngl 99 -ncmoe 10 -ub 2048"),
        (MTP, "3060 12GB", "-c 16384 -ngl 99 --spec-type draft-mtp"),
        (GLM, "3090", "-c 8192 -ngl 99 -ctk q8_0 -ctv q8_0"),
        (CODER, "3070", "-c 8192 -ngl 99 -np 1"),
        (CODER, "3060 12GB", "-c 32768 -ngl 99 --port 9000"),
        (LARGE_DENSE, "3090", "-c 8192 -ngl 60"),
        (
            "gemma-3-12b-Q4_K_M.gguf",
            "3060 12GB",
            "-c 16384 -ngl 99 --swa-full",
        ),
        (
            "gpt-oss-20b-MXFP4_MOE.gguf",
            "3070",
            "-c 16384 -ngl 99 -fa on",
        ),
        (
            "Qwen3.6-27B-Q4_K_M.gguf",
            "3080 10GB",
            "-c 16384 -ngl 99 -np 2",
        ),
    ] {
        let mut scenario = visitor((cards, 128, System::LinuxHeadless));
        let free = scenario.machine().gpus[0].usable();
        let command = format!("llama-server -m {name} {flags}");
        scenario.command.clone_from(&command);
        let fixed = check_text(&scenario, &[name])
            .launches
            .remove(0)
            .fixed
            .unwrap();

        let failed = whole_log(
            &format!("--gpu ampere --free {}", free.whole_mib()),
            &words(&command)[1..],
        );
        scenario.command = format!("$ {command}\n{failed}");
        let log = Log::read(&scenario.command).unwrap();
        assert!(log.failure.is_some(), "{command}");
        let explained =
            calculator(&[name]).explain(&log, &scenario, scenario.for_log(&log).as_ref());

        let texts = [
            fixed.text.unwrap(),
            explained.way_out.unwrap().line.unwrap(),
        ];
        faults.extend(texts.into_iter().filter(|text| !starts(text, free)));
    }
    assert_eq!(faults, [""; 0]);
}
