//! Links and stored settings of version 1. The files in `tests/fixtures/links/` are never written again.

use headroom::engine::CachePair;
use headroom::export::Format;
use headroom::hardware::System;
use headroom::launch::LoadMode;
use headroom::link::{self, Link};
use headroom::model::Projector;
use headroom::scenario::{Column, File, Hardware, Local, Scenario, Selection, Sort, Tab, View};
use headroom::{Bytes, CacheType, Engine, Model, Tokens};

fn fixture(name: &str) -> String {
    std::fs::read_to_string(crate::in_repository("tests/fixtures/links").join(name)).unwrap()
}

fn open(name: &str) -> (Scenario, Vec<File>) {
    let Link {
        scenario,
        files,
        problems,
    } = link::decode(&fixture(&format!("v1-{name}.link"))).unwrap();
    assert_eq!(problems, [""; 0]);
    (scenario, files)
}

fn model_of(file: &File) -> Model {
    Model::new(&file.path, file.header.clone()).unwrap()
}

fn assert_is_the_test_model(file: &File) {
    let bytes =
        std::fs::read(crate::in_repository("tests/oracle/models").join(&file.path)).unwrap();
    let original = Model::new(&file.path, headroom::Header::parse(&bytes).unwrap()).unwrap();
    assert_eq!(model_of(file).summary(), original.summary());
}

fn flags(scenario: &Scenario) -> String {
    let flags = scenario.wishes().flags;
    flags
        .iter()
        .flat_map(|flag| flag.words())
        .cloned()
        .collect::<Vec<_>>()
        .join(" ")
}

fn names(hardware: &Hardware) -> Vec<String> {
    hardware
        .machines()
        .iter()
        .map(|choice| choice.machine().name())
        .collect()
}

/// The link and the stored settings that use every name have the same machines, but for the CPU.
fn assert_has_every_machine_setting(hardware: &Hardware, cpu_list: &str) {
    assert_eq!(
        names(hardware),
        ["RTX 3060 12GB + RTX 3090", "20000 MiB GPU", "No GPU"]
    );
    assert_eq!(hardware.chosen_index(), 1);
    let cards = hardware.machines()[0].machine().gpus;
    assert!(cards[0].total <= Bytes::mib(11_900) && cards[0].total > Bytes::mib(11_700));
    assert!(
        cards[1].total < Bytes::mib(24_576),
        "a pasted card has no more than CUDA sees of it"
    );
    assert_eq!(
        hardware.chosen().machine().gpus[0].total,
        Bytes::mib(20_000)
    );
    for choice in hardware.machines() {
        let machine = choice.machine();
        assert_eq!(
            (machine.ram, machine.system),
            (Bytes::mib(48_640), System::LinuxDesktop)
        );
        assert_eq!(
            (machine.reserve, machine.ram_bandwidth_gb_s),
            (Some(Bytes::mib(700)), Some(61.5))
        );
        assert_eq!(
            (
                choice.ram_kind.as_ref().unwrap().to_string(),
                choice.ram_channels
            ),
            ("DDR5-5600".into(), 4)
        );
        assert_eq!(choice.cpu.resolve().pinning.cpu_list().unwrap(), cpu_list);
    }
}

#[test]
fn a_link_with_every_setting_opens_whole() {
    let (scenario, files) = open("every-setting");
    let selection = Selection {
        model: Some(1),
        projector: Some(2),
        draft: Some(0),
        is_example: true,
    };
    assert_eq!((scenario.selection, files.len()), (selection, 3));
    let wishes = scenario.wishes();
    assert_eq!(
        (wishes.engine, wishes.context),
        (Engine::B9222, Tokens(49_152))
    );
    assert_eq!(
        (wishes.cache_type_k, wishes.cache_type_v),
        (Some(CacheType::Q4_0), Some(CacheType::F16))
    );
    assert!(wishes.extends_context && wishes.uses_mtp && wishes.keeps_projector_on_gpu);
    assert_eq!(wishes.load_mode, LoadMode::Locked);
    assert_eq!(
        flags(&scenario),
        "-b 4096 -ub 1024 -np 3 --swa-full -fa off --alias my model --host 0.0.0.0 --port 9000 --timeout 600 \
         --metrics --prio 2 --poll 30 --temp 0.6 --top-p 0.95 --top-k 20 --min-p 0.05 --reasoning off"
    );
    assert_eq!(scenario.command, "llama-server -m m.gguf -c 4096");
    assert_eq!(
        scenario.comparison.pairs,
        CachePair::parse_list("f16,q8_0/q4_0", Engine::B9222).unwrap()
    );
    assert_eq!(
        scenario.comparison.sort,
        Sort {
            column: Column::Speed,
            is_descending: true
        }
    );
    assert_eq!(
        (scenario.export(), scenario.tab, scenario.view),
        (Format::Systemd, Tab::Export, View::Check)
    );
    assert_has_every_machine_setting(&scenario.hardware, "0,1");
}

#[test]
fn stored_settings_with_every_name_open_whole() {
    let stored = link::read_stored(&fixture("v1-every-setting.stored"));
    assert_eq!(stored.engine, Engine::B9222);
    let Local {
        folder,
        program,
        key_file,
        endpoint,
        ..
    } = stored.local;
    assert_eq!(
        [folder, program, key_file, endpoint].map(Option::unwrap),
        [
            "~/my models",
            "/opt/llama-server",
            "/etc/keys.txt",
            "http://localhost:8090"
        ]
    );
    assert_has_every_machine_setting(&stored.hardware.unwrap(), "0,1,2,3,4,5");
}

#[test]
fn a_link_with_the_defaults_opens_on_the_fit_table() {
    let (scenario, files) = open("defaults");
    assert_eq!(
        (scenario.view, scenario.launch.engine),
        (View::Fit, Engine::Current)
    );
    let plan = scenario.plans(&model_of(&files[0])).remove(3).unwrap();
    for flags in [
        "-np 1 -b 2048 -ub 512",
        "--load-mode mmap",
        "--host 127.0.0.1 --port 8080",
    ] {
        assert!(plan.argv().join(" ").contains(flags), "{flags}");
    }
    assert_eq!(scenario.launch.context, Tokens(128_000));
    assert_eq!(
        (
            names(&scenario.hardware).len(),
            &*names(&scenario.hardware)[3]
        ),
        (5, "RTX 4090")
    );
    assert_eq!(
        (scenario.machine().ram, scenario.machine().system),
        (Bytes::mib(32_768), System::LinuxHeadless)
    );
    assert_is_the_test_model(&files[0]);
}

#[test]
fn a_link_with_a_projector_opens() {
    let (scenario, files) = open("vision");
    let wishes = scenario.wishes();
    assert_eq!(
        (wishes.engine, wishes.context, wishes.uses_mtp),
        (Engine::B9222, Tokens(65_536), true)
    );
    assert_eq!(
        [wishes.cache_type_k, wishes.cache_type_v],
        [Some(CacheType::Q4_0); 2]
    );
    assert_eq!(
        flags(&scenario),
        "-b 1024 -ub 256 -np 2 --kv-unified --alias my model --port 9000 --metrics --temp 0.6"
    );
    assert_eq!(
        names(&scenario.hardware),
        ["2 × RTX 3090", "20000 MiB GPU", "No GPU"]
    );
    assert_eq!(
        (scenario.machine().ram, scenario.machine().reserve),
        (Bytes::mib(65_536), Some(Bytes::mib(500)))
    );
    assert_eq!(
        scenario.pinning().unwrap().cpu_list().as_deref(),
        Some("0,2")
    );
    assert_is_the_test_model(&files[0]);
    assert_eq!(
        Projector::new(&files[1].path, files[1].header.clone())
            .unwrap()
            .kind,
        "qwen3vl_merger"
    );
}

#[test]
fn a_link_with_a_comparison_and_a_command_opens() {
    let (scenario, files) = open("comparison");
    assert!(
        scenario
            .command
            .starts_with("llama-server -m model.gguf -c 4096")
    );
    assert_eq!(
        scenario.comparison.pairs,
        CachePair::parse_list("turbo4,q8_0", Engine::Buun).unwrap()
    );
    assert_eq!(
        (
            &*model_of(&files[0]).summary().architecture,
            files[0].header.tensors.len()
        ),
        ("deepseek2", 1096)
    );
    assert_eq!(
        files[0].origin.as_ref().unwrap().url(""),
        "/owner/Kimi-GGUF/resolve/main/Q4_K_M/Kimi-K2.6-Q4_K_M-00001-of-00013.gguf"
    );
    assert_eq!(files.len(), 3);
    files[1..].iter().for_each(assert_is_the_test_model);
}
