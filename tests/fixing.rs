//! What Check says of a text, and the fixed command.

mod common;

use headroom::hardware::GpuSpec;
use headroom::pasted::{Command, shareable};
use headroom::report::{CheckReport, CheckedLaunch, Fixed};
use headroom::scenario::{Hardware, MachineChoice, Scenario};
use headroom::{Engine, Verdict};

const DENSE: &str = "Qwen3-8B-Q5_K_M.gguf";
const EXPERTS: &str = "Qwen3-30B-A3B-Q4_K_M.gguf";

fn check_on(cards: &str, files: &[&str], text: &str) -> CheckReport {
    let machine = MachineChoice {
        gpus: GpuSpec::parse(cards).unwrap(),
        ..MachineChoice::default()
    };
    let scenario = Scenario {
        command: text.into(),
        hardware: Hardware::new(vec![machine], 0),
        ..Scenario::default()
    };
    common::check_text(&scenario, files)
}

fn check(cards: &str, file: &str, text: &str) -> CheckedLaunch {
    check_on(cards, &[file], text).launches.remove(0)
}

fn verdict(checked: &CheckedLaunch) -> Verdict {
    checked.launch.as_ref().unwrap().outcome.verdict
}

/// A fixed command fits, and needs no more fixing.
fn fix(cards: &str, file: &str, text: &str) -> Fixed {
    let fixed = check(cards, file, text)
        .fixed
        .unwrap_or_else(|| panic!("{text} is not fixed"));
    let again = check(cards, file, &fixed.text);
    assert!(
        again.faults.is_empty() && again.fixed.is_none() && verdict(&again).fits(),
        "{}: {:?} {:?}",
        fixed.text,
        again.faults,
        again.fixed
    );
    assert_eq!(fixed.outcome.as_ref().unwrap().verdict, verdict(&again));
    fixed
}

#[test]
fn a_fault_is_fixed_and_nothing_else_changes() {
    for (written, fixed) in [
        ("-c 32k", "-c 32768"),
        ("'-c 8192'", "-c 8192"),
        ("--ctx-size=8192", "--ctx-size 8192"),
        ("--ctx-sise 8192", "--ctx-size 8192"),
        (
            "-c 8192 --api-key=\"$KEY\"_a",
            "-c 8192 --api-key \"$KEY\"_a",
        ),
        (
            "-c 8192 -ctk Q8_0 --cache_type_v=q8_0",
            "-c 8192 -ctk q8_0 --cache-type-v q8_0",
        ),
        (
            "-c 8192 --no-mmap --temp 1 --mlock",
            "-c 8192 --load-mode mlock --temp 1",
        ),
        ("-c 8192 -fa --no-mmap", "-c 8192 -fa on --load-mode none"),
        (
            "-c 8192 --jinja false --draft-max 4",
            "-c 8192 --no-jinja --spec-draft-n-max 4",
        ),
        ("–c 8192 --alias “a b”", "-c 8192 --alias 'a b'"),
        ("-c 8192 -ot (zz|yy)=cpu", "-c 8192 -ot '(zz|yy)=CPU'"),
    ] {
        let around = |flags| {
            format!(
                "A=1 nice '/opt/my llama/llama-server' -m $MODEL {flags} --port ${{PORT}} 2>&1 | tee log"
            )
        };
        assert_eq!(fix("4090", DENSE, &around(written)).text, around(fixed));
        let figures = |flags| {
            check("4090", DENSE, &around(flags))
                .launch
                .unwrap()
                .figures
                .devices
        };
        assert_eq!(figures(written), figures(fixed), "{written}");
    }
}

#[test]
fn what_has_no_one_reading_gets_no_figures() {
    for flags in ["-c $CTX", "-c lots", "-ctk q9", "--secret-key abc", "-ngl"] {
        let checked = check("4090", DENSE, &format!("llama-server -m m.gguf {flags}"));
        assert!(
            checked.faults.len() == 1 && checked.launch.is_none() && checked.fixed.is_none(),
            "{flags}"
        );
    }
}

#[test]
fn a_command_that_is_over_changes_in_one_place_in_each_form() {
    let texts = [
        "cd /srv\nllama-server \\\n  -hf a/b:Q4_K_M -c 8192 \\\n  -ngl 99 -ncmoe N",
        "export LLAMA_ARG_N_CPU_MOE=N\nllama serve -m \"$HOME/m.gguf\" -c 8192 -ngl 99",
        "$env:LLAMA_ARG_N_CPU_MOE = 'N'\n& 'C:\\a b\\llama-server.exe' -m D:\\m.gguf `\n  -c 8192 -ngl 99",
        "docker run --gpus all -e LLAMA_ARG_N_CPU_MOE=N llama.cpp:server-cuda -m m.gguf -c 8192 -ngl 99",
        "[Service]\nUser=me\nExecStart=/bin/llama-server -m %h/m.gguf \\\n  -c 8192 -ngl 99 --n-cpu-moe N\nRestart=always",
        "models:\n  a:\n    cmd: |\n      llama-server --port ${PORT}\n      -m m.gguf -c 8192 -ngl 99 -ncmoe N\n    ttl: 60",
        "services:\n  a:\n    image: llama-cpp\n    command: |\n      -m m.gguf -c ${C:-8192} -ngl 99 -ncmoe N",
        "services:\n  a:\n    image: llama-cpp\n    command:\n      - \"-m\"\n      - m.gguf\n      - \"-c\"\n      - \"8192\"\n      - \"-ncmoe\"\n      - \"N\"",
        "services:\n  a:\n    image: llama-cpp\n    environment:\n      LLAMA_ARG_MODEL: m.gguf\n      LLAMA_ARG_CTX_SIZE: \"8192\"\n      LLAMA_ARG_N_CPU_MOE: \"N\"",
        "[*]\nc = 8192\n\n[a]\nmodel = m.gguf\nn-cpu-moe = N",
    ];
    let with = |text: &str, count: &str| {
        let (before, after) = text.rsplit_once('N').unwrap();
        format!("{before}{count}{after}")
    };
    let first = fix("3060", EXPERTS, &with(texts[0], "2"));
    let count = first.changes[0].added.trim_start_matches("-ncmoe ");
    assert!(count.parse::<u32>().unwrap() > 2 && first.changes[0].removed == "-ncmoe 2");
    for text in texts {
        let fixed = fix("3060", EXPERTS, &with(text, "2"));
        assert_eq!((fixed.text, fixed.changes.len()), (with(text, count), 1));
    }
}

#[test]
fn a_command_that_is_cut_short_is_sized_as_it_runs_and_joined() {
    let text = "llama-server -m m.gguf -c 8192 -ngl 99 \\\n# --temp 0.6 \\\n  --n-cpu-moe 48";
    let checked = check("4060", EXPERTS, text);
    assert!(
        verdict(&checked) == Verdict::OverVram
            && checked.cautions[0].to_string().contains("comment")
    );
    let fixed = fix("4060", EXPERTS, text).text;
    assert!(
        fixed.starts_with(
            "# --temp 0.6 \\\nllama-server -m m.gguf -c 8192 -ngl 99 \\\n  --n-cpu-moe "
        ),
        "{fixed}"
    );
}

#[test]
fn a_preset_is_fixed_without_changing_its_other_models() {
    let fixed = fix(
        "4090",
        EXPERTS,
        "[*]\ncmoe = true\nc = 8192\n[a]\nm = \"m.gguf\"",
    );
    assert_eq!(
        fixed.text,
        "[*]\nc = 8192\ncmoe = true\n\n[a]\nm = m.gguf\ncmoe = false"
    );
}

#[test]
fn a_key_that_a_link_left_out_never_becomes_one() {
    let from_link = shareable("llama-server -m m.gguf -c 8k --api-key secret").unwrap();
    for text in [&from_link, "llama-server -m m.gguf -c 8k --api-key REMOVED"] {
        assert_eq!(
            fix("4090", DENSE, text).text,
            "llama-server -m m.gguf -c 8192 --api-key \"${API_KEY:?}\""
        );
    }
    let shared =
        shareable("LLAMA_API_KEY=secret llama-server -m m.gguf --alias $HF_TOKEN").unwrap();
    assert_eq!(
        shared,
        "LLAMA_API_KEY=\"${API_KEY:?}\" llama-server -m m.gguf --alias $NAME1"
    );
}

#[test]
fn visible_devices_pick_and_order_the_cards() {
    let on = |list: &str| {
        check(
            "4090 + 3060",
            EXPERTS,
            &format!("CUDA_VISIBLE_DEVICES={list} llama-server -m m.gguf -c 8192 -ngl 99 -ts 4,1"),
        )
    };
    let machine = |list| on(list).launch.unwrap().machine;
    assert_eq!(
        ["0,1", "1,0", "1", "1,7,0", "''"].map(machine),
        [
            "RTX 4090 + RTX 3060 12GB",
            "RTX 3060 12GB + RTX 4090",
            "RTX 3060 12GB",
            "RTX 3060 12GB",
            "No GPU"
        ]
    );
    assert!(verdict(&on("0,1")).fits() && verdict(&on("1,0")) == Verdict::OverVram);
    let by_uuid = on("GPU-8f6c").launch.unwrap();
    assert!(by_uuid.machine == "RTX 3060 12GB" && by_uuid.notes[0].text.contains("cannot tell"));
}

#[test]
fn a_split_that_depends_on_the_order_of_mixed_cards_gets_it_pinned() {
    let text = "sudo llama-server -m m.gguf -c 8192 -ngl 99 -ts 1,4";
    assert!(
        check("3060 + 3090", EXPERTS, text)
            .cautions
            .iter()
            .any(|caution| caution.text.contains("RTX 3090 + RTX 3060"))
    );
    assert!(
        fix("3060 + 3090", EXPERTS, text)
            .text
            .starts_with("sudo CUDA_DEVICE_ORDER=PCI_BUS_ID llama-server")
    );
    let plan = |cards: &[&str]| {
        headroom::plan(
            &common::model(DENSE),
            &common::machine(cards),
            &Default::default(),
        )
        .unwrap()
    };
    assert_eq!(
        plan(&["3060", "3090"]).launch.environment,
        ["CUDA_DEVICE_ORDER=PCI_BUS_ID"]
    );
    assert!(plan(&["3090", "3090"]).launch.environment.is_empty());
}

#[test]
fn several_launches_each_find_their_file_and_are_added_up() {
    let text = format!("[*]\nc = 8192\nngl = 99\n[small]\nm = /a/{DENSE}\n[big]\nm = {EXPERTS}");
    let report = check_on("4090", &[EXPERTS, DENSE], &text);
    let total = |place: usize| {
        report.launches[place]
            .launch
            .as_ref()
            .unwrap()
            .figures
            .devices["CUDA0"]
            .total
    };
    let together = report.together.as_ref().unwrap();
    assert!(
        report
            .launches
            .iter()
            .all(|checked| verdict(checked).fits())
            && total(0) < total(1)
    );
    assert!(!together.fits && together.devices["CUDA0"].needed > total(0) + total(1));
    assert!(
        check_on("5090", &[EXPERTS, DENSE], &text)
            .together
            .unwrap()
            .fits
    );
    assert_eq!(check_on("3060", &[EXPERTS, DENSE], &text).worst, 1);
    let lacking = check_on("4090", &[DENSE], &text);
    assert!(
        lacking.worst == 1
            && lacking.launches[1].cautions[0]
                .to_string()
                .contains(EXPERTS)
    );
}

#[test]
fn a_command_is_fixed_without_its_model() {
    let fixed = check_on("4090", &[], "-m my model.gguf --fa on")
        .launches
        .remove(0)
        .fixed
        .unwrap();
    assert_eq!(
        (fixed.text.as_str(), fixed.outcome),
        ("llama-server -m 'my model.gguf' -fa on", None)
    );
    assert!(
        Command::read(&fixed.text)
            .unwrap()
            .parse(Engine::Current)
            .faults
            .is_empty()
    );
}
