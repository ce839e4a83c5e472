//! Plans for Ollama and LM Studio, their texts in Check, Ollama's log, and its own files.
#![cfg(unix)]

mod common;

use headroom::app::Settings;
use headroom::calculator::Calculator;
use headroom::engine::{App, Flag, TensorType};
use headroom::export::Format;
use headroom::gguf::{Metadata, Tensor, Value};
use headroom::hardware::{GpuSpec, System};
use headroom::pasted::{Command, Log, shareable};
use headroom::plan::{Goal, Tier, check_settings};
use headroom::report::{Checked, CheckedLaunch, Explanation, Export};
use headroom::scenario::{File, Item, Library, Scenario};
use headroom::{Bytes, Header, Plan, Tokens, Verdict};

const DENSE: &str = "Qwen3-8B-Q5_K_M.gguf";
const LARGE: &str = "Qwen2.5-Coder-14B-Q4_K_M.gguf";
const EXPERTS: &str = "Qwen3.6-35B-A3B-Q4_K_S.gguf";
const GEMMA: &str = "gemma-3-12b-Q4_K_M.gguf";
const GPT_OSS: &str = "gpt-oss-20b-MXFP4_MOE.gguf";

fn scenario(cards: &str, ram_gib: u64, app: Option<App>) -> Scenario {
    let gpus = GpuSpec::parse(cards).unwrap();
    let mut scenario = common::default_scenario(gpus, ram_gib, System::LinuxHeadless);
    scenario.set_app(app);
    scenario
}

fn planned(name: &str, scenario: &Scenario) -> Plan {
    common::calculator(&[name]).plan(scenario).unwrap().1
}

fn checked(name: &str, scenario: &Scenario, text: &str) -> CheckedLaunch {
    let scenario = Scenario {
        command: text.into(),
        ..scenario.clone()
    };
    common::check_text(&scenario, &[name]).launches.remove(0)
}

fn started(name: &str, cards: &str, text: &str) -> String {
    checked(name, &scenario(cards, 64, None), text)
        .launch
        .unwrap()
        .figures
        .argv
        .join(" ")
}

/// A model, a card with its kind on the oracle, and the scenario. The counts have no common factor.
fn samples(app: App) -> impl Iterator<Item = (&'static str, &'static str, Scenario)> {
    let cards = [("3060 12GB", "ampere"), ("4060", "ada"), ("3090", "ampere")];
    (0..15).map(move |index| {
        let (card, kind) = cards[index % 3];
        let mut scenario = scenario(card, [64, 32][index % 2], Some(app));
        scenario.launch.goal = Some([Goal::Chat, Goal::Agent][index / 8]);
        scenario
            .launch
            .set_context(Some(Tokens([16_384, 32_768][index / 4 % 2])));
        (
            [DENSE, LARGE, EXPERTS, GEMMA, GPT_OSS][index % 5],
            kind,
            scenario,
        )
    })
}

#[test]
fn each_export_reads_back_as_the_same_launch() {
    for app in App::ALL {
        let others = [
            (EXPERTS, "3090 + 3060 12GB"),
            (DENSE, "2x3090"),
            (GEMMA, "M4 16GB"),
            (LARGE, "Strix Halo"),
        ];
        let others = others.map(|(name, cards)| (name, "", scenario(cards, 16, Some(app))));
        for (name, _, mut scenario) in samples(app).chain(others) {
            scenario.local.folder = Some("/my \"models\" #1".into());
            let (subject, plan) = common::calculator(&[name]).plan(&scenario).unwrap();
            let export = Export::of(&scenario, &subject, &plan);
            let text = export.text.unwrap();
            assert!(
                export.format == Format::of_app(app) && plan.verdict.fits(),
                "{name}: {text}"
            );
            for text in [
                text.clone(),
                text.replace('\n', "\r\n"),
                shareable(&text).unwrap(),
            ] {
                let read = checked(name, &scenario, &text).launch.unwrap().figures;
                assert_eq!(
                    (&read.argv[2..], read.verdict),
                    (&plan.argv()[2..], plan.verdict),
                    "{text}"
                );
            }
        }
    }
}

#[test]
#[ignore = "needs the oracle's engines"]
fn what_each_app_starts_holds_a_chat_on_the_oracle() {
    let (mut faults, folder) = (Vec::new(), tempfile::tempdir().unwrap());
    for (name, kind, scenario) in App::ALL.into_iter().flat_map(samples) {
        let (plan, card) = (planned(name, &scenario), scenario.machine().gpus.remove(0));
        // `log` leaves --fit its margin, which `measure` does not. The card has what the driver leaves.
        let mut launch = plan.app.unwrap().started;
        launch.model = Some(
            common::materialize(name, folder.path())
                .display()
                .to_string(),
        );
        let mut oracle =
            std::process::Command::new(common::in_repository("tests/oracle/oracle.py"));
        oracle.args([
            "log",
            "--chat",
            "--gpu",
            kind,
            "--free",
            &card.usable().whole_mib().to_string(),
            "--",
        ]);
        let output = oracle.args(launch.argv()).output().unwrap();
        let log = Log::read(&String::from_utf8_lossy(&output.stdout)).unwrap();
        let [weights, planned] =
            [log.buffers["CUDA0"].model, plan.footprint.gpus[0].model].map(Bytes::whole_mib);
        println!(
            "{:?} {name} on {}: {weights} MiB of weights, planned {planned}",
            launch.app, card.name
        );
        if !output.status.success() || weights.abs_diff(planned) > 1 {
            faults.push(format!("{:?}: {:?}", log.failure, launch.argv()));
        }
    }
    assert_eq!(faults, [""; 0]);
}

#[test]
fn ollama_untouched_follows_its_own_rules() {
    let modelfile = format!("FROM ./{DENSE}");
    for (cards, more, flags) in [
        ("4080", "", "-c 4096 -np 1 --keep"),
        ("3090", "", "-c 32768 -np 1 -b 1024 -ub 1024 "),
        // Its guess is within 80% of the larger card, and the trained length is 40,960.
        (
            "3060 12GB + 5090",
            "PARAMETER num_ctx 99999",
            "-c 40960 --split-mode none --main-gpu 1 -np 1 -ub 2048 ",
        ),
        (
            "4080",
            "OLLAMA_CONTEXT_LENGTH=2048 OLLAMA_NUM_PARALLEL=2 ollama serve",
            "-c 4096 -np 2 --keep",
        ),
        (
            "4060",
            "PARAMETER num_ctx 8192\nOLLAMA_FLASH_ATTENTION=0",
            "-c 8192 -fa off -np 1 -b 256 -ub 256 ",
        ),
        (
            "M4 Max",
            "PARAMETER num_gpu 20",
            "-c 40960 -ngl 20 -np 1 -ub 2048 --load-mode none ",
        ),
    ] {
        let argv = started(DENSE, cards, &format!("{modelfile}\n{more}"));
        let argv = argv.replace("-b 512 ", "").replace("--context-shift ", "");
        assert!(argv.contains(flags), "{argv}");
    }
    assert!(started(EXPERTS, "3090", "OLLAMA_NUM_PARALLEL=4").contains(" -np 1 "));
}

#[test]
fn a_setting_reads_the_same_however_it_is_written() {
    let plain = started(
        DENSE,
        "3090",
        "FROM m\nPARAMETER num_ctx 8192\nOLLAMA_KV_CACHE_TYPE=q8_0",
    );
    assert!(plain.contains("-c 8192 -ctk q8_0 -ctv q8_0"), "{plain}");
    let shown = "$ ollama show --modelfile m\n# Modelfile generated by \"ollama show\"\n# FROM m:latest\n\nFROM /b/sha256-00\n\
                 TEMPLATE \"\"\"{{ .Prompt }}\nPARAMETER num_ctx 1\n\"\"\"\nSYSTEM \"RUN\nOLLAMA_NUM_PARALLEL=9\"\nPARAMETER stop \"<|end|>\"\n\
                 parameter  num_ctx\t8192\n";
    for variable in [
        "[Service]\nEnvironment=\"OLLAMA_KV_CACHE_TYPE=q8_0\"\n#Environment=\"OLLAMA_NUM_PARALLEL=4\"",
        "launchctl setenv OLLAMA_KV_CACHE_TYPE \"Q8_0\"",
        "$env:OLLAMA_KV_CACHE_TYPE = 'q8_0'; ollama serve",
        "setx OLLAMA_KV_CACHE_TYPE\tq8_0\nREM set OLLAMA_NUM_PARALLEL=4",
        "environment: [OLLAMA_KV_CACHE_TYPE=q8_0,OLLAMA_NUM_PARALLEL=1]",
        "    environment:\n      OLLAMA_KV_CACHE_TYPE: q8_0\n      OLLAMA_HOST: 0.0.0.0",
    ] {
        assert_eq!(
            started(DENSE, "3090", &format!("{shown}{variable}")),
            plain,
            "{variable}"
        );
    }
    let file = r#"{"load": {"fields": [{"key": "llm.load.contextLength", "value": 8192},
        {"key": "llm.load.llama.acceleration.offloadRatio", "value": 0.5}]}}"#;
    let of_file = started(DENSE, "3090", file);
    assert!(of_file.contains("-c 8192 -ngl 18 -fa off"), "{of_file}");
    assert_eq!(
        started(
            DENSE,
            "3090",
            "> lms load qwen/qwen3-8b --gpu=0.5 \\\n  -c 8192 -y"
        ),
        of_file
    );
}

#[test]
fn a_text_that_cannot_be_sized_says_why() {
    for (text, cause) in [
        (
            "FROM m\nPARAMETER num_ctx 32k",
            "num_ctx takes a whole number",
        ),
        ("FROM m\nPARAMETER context 8192", "no parameter context"),
        ("FROM m\nPARAMTER num_ctx 8192", "Line 2"),
        ("FROM m\nSYSTEM \"\"\"open", "line 2 is never closed"),
        ("OLLAMA_NUM_PARALLEL=2\nOLLAMA_NUM_PARALLEL=4", "twice"),
        (
            "- name: OLLAMA_CONTEXT_LENGTH\n  value: \"40960\"",
            "on the same line",
        ),
        (
            "koboldcpp --model m.gguf --contextsize 8192",
            "koboldcpp, which Headroom does not size",
        ),
        ("lms load m --gpu 50", "share from 0 to 1"),
        (
            "{\"load\": {\"fields\": [{\"key\": \"llm.load.contextLength\"",
            "not valid JSON",
        ),
        (
            "python koboldcpp.py --model m.gguf --contextsize 8192",
            "koboldcpp, which Headroom does not size",
        ),
        (
            "{\"model_param\": \"m.gguf\", \"contextsize\": 8192}",
            "koboldcpp, which Headroom does not size",
        ),
        (
            "python -m llama_cpp.server --model m.gguf --n_ctx 8192",
            "llama_cpp.server, which Headroom does not size",
        ),
    ] {
        let error = Command::read_all(text).expect_err(text).to_string();
        assert!(error.contains(cause), "{error}");
    }
    let launch = checked(DENSE, &scenario("3090", 64, None), "lms load m --gpu max")
        .launch
        .unwrap();
    assert_eq!(launch.outcome.verdict, Verdict::Unknown);
}

#[test]
fn a_text_that_only_mentions_an_app_is_llama_servers() {
    for text in [
        "[m]\n; moved from OLLAMA_MODELS\nmodel = m.gguf\nc = 131072",
        "OLLAMA_KV_CACHE_TYPE=q8_0\nLLAMA_ARG_MODEL=m.gguf\nLLAMA_ARG_CTX_SIZE=131072",
        "-c 131072 -ngl 99 # like OLLAMA_CONTEXT_LENGTH=131072",
        "From the README:\n-c 131072 -ngl 99",
        "[m]\nmodel = m.gguf\ndraft = 16\nc = 131072",
        "#!/bin/sh\nllama-server -m m.gguf -c 131072 &\npython3 <<E\nfrom openai import OpenAI\nSYSTEM = 'hi'\nE",
        "lms load nomic -c 2048\nllama-server -m m.gguf -c 131072",
        "echo 'faster than lms load'\nllama-server -m m.gguf -c 131072",
    ] {
        let command = Command::read(text).unwrap();
        let context = command.parse(Default::default()).launch.context;
        assert!(
            command.app.is_none() && context == Tokens(131_072),
            "{text}"
        );
    }
    for (text, app) in [
        (
            "FROM m\nSYSTEM You help with\nlms load commands",
            App::Ollama,
        ),
        ("ollama run qwen3:8b", App::Ollama),
        (
            "docker run -d --gpus=all -e OLLAMA_NUM_PARALLEL=2 -p 11434:11434 ollama/ollama",
            App::Ollama,
        ),
        ("root@box:~# lms load m -c4096; lms ps", App::LmStudio),
        (
            "& \"C:\\My Tools\\lms.exe\" load m --gpu max",
            App::LmStudio,
        ),
    ] {
        assert_eq!(
            Command::read(text).unwrap().app.map(|it| it.settings.app),
            Some(app),
            "{text}"
        );
    }
    for text in [
        "lms load a -c 4096 && lms load b -c 4096",
        "lms load a -c 4096 --speculative-draft-model b",
    ] {
        assert!(
            !Command::read(text).unwrap().app.unwrap().doubts.is_empty(),
            "{text}"
        );
    }
}

#[test]
fn ollama_uses_one_makers_cards_and_an_integrated_gpu_only_on_request() {
    let mixed =
        common::calculator(&[DENSE]).plan(&scenario("3090 + 7900 XTX", 64, Some(App::Ollama)));
    assert!(mixed.unwrap_err().to_string().contains("one maker"));
    assert!(started(DENSE, "780M", "PARAMETER num_ctx 8192").contains("--device none"));
    for (cards, needs_variable) in [("780M", true), ("Strix Halo", false), ("M4 Max", false)] {
        let plan = planned(DENSE, &scenario(cards, 64, Some(App::Ollama)));
        let has_variable = plan
            .app
            .unwrap()
            .settings
            .all()
            .any(|(field, _)| field.key == "OLLAMA_IGPU_ENABLE");
        assert_eq!(
            (plan.tier, has_variable),
            (Tier::AllOnGpu, needs_variable),
            "{cards}"
        );
    }
}

#[test]
fn a_fix_edits_the_text_and_names_no_flag() {
    let scenario = scenario("3060 12GB", 16, None);
    let modelfile = "FROM m # mine\nSYSTEM Be brief.\nPARAMETER num_ctx 32768\nPARAMETER num_gpu 99\nPARAMETER temperature 0.3\n";
    let file = r#"{"preset": "mine", "load": {"fields": [{"key": "llm.load.contextLength", "value": 32768},
        {"key": "llm.load.llama.acceleration.offloadRatio", "value": "max"}, {"key": "llm.load.seed", "value": 7}]}}"#;
    for (text, kept) in [
        (
            modelfile,
            [
                "SYSTEM Be brief.\nPARAMETER num_ctx 32768\n",
                "temperature 0.3",
            ],
        ),
        (file, ["mine", "llm.load.seed"]),
    ] {
        let before = checked(LARGE, &scenario, text);
        let launch = before.launch.unwrap();
        assert_eq!(launch.outcome.verdict, Verdict::OverVram);
        assert!(
            launch.figures.warnings.iter().all(|it| !it.contains(" -")),
            "{:?}",
            launch.figures.warnings
        );
        let fixed = before.fixed.unwrap().text.unwrap();
        assert!(kept.iter().all(|it| fixed.contains(it)), "{fixed}");
        let after = checked(LARGE, &scenario, &fixed);
        assert!(
            after.launch.unwrap().figures.fits && after.fixed.is_none(),
            "{fixed}"
        );
    }
}

#[test]
fn lm_studio_gets_the_override_only_for_a_gain_or_for_the_ram() {
    let overridden = |name, cards, ram_gib, context| {
        let mut scenario = scenario(cards, ram_gib, Some(App::LmStudio));
        scenario.launch.set_context(Some(Tokens(context)));
        planned(name, &scenario)
            .app
            .unwrap()
            .settings
            .override_in_words()
    };
    assert_eq!(overridden(DENSE, "3090", 64, 8192), "");
    assert_eq!(overridden(EXPERTS, "3060 12GB", 64, 32_768), "");
    assert!(overridden(DENSE, "3060 12GB + 5090", 64, 8192).contains("--main-gpu 1"));
    assert_eq!(overridden(LARGE, "4060", 64, 8192), "");
    assert!(overridden(DENSE, "M4 16GB", 16, 8192).starts_with("--cache-ram"));
}

#[test]
fn a_link_keeps_the_app_and_of_its_text_only_the_settings() {
    let calculator = common::calculator(&[DENSE]);
    let mut scenario = scenario("3090", 64, Some(App::LmStudio));
    let entry =
        r#"{"key": "--api-key", "value": "hunter2"}, {"key": "--cache-ram", "value": "512"}"#;
    for (text, kept) in [
        ("FROM /home/hunter2/m.gguf\nSYSTEM hunter2\nPARAMETER num_ctx 8192\nOLLAMA_API_KEY=hunter2\nLLAMA_ARG_ALIAS=hunter2".to_owned(), "FROM m.gguf\nPARAMETER num_ctx 8192"),
        (format!(r#"[{{"key": "llm.load.llama.argumentsOverride", "value": {{"enabled": true, "overrideParameters": [{entry}]}}}}]"#), "512"),
    ] {
        scenario.command = text;
        let opened = Calculator::open_link(&calculator.link(&scenario), None).unwrap().1.scenario.unwrap();
        assert_eq!(opened.launch.app, Some(App::LmStudio));
        assert!(!opened.command.contains("hunter2") && opened.command.contains(kept), "{}", opened.command);
    }
}

#[test]
fn what_an_app_cannot_do_is_refused_or_named() {
    let mut scenario = scenario("3090", 64, Some(App::Ollama));
    scenario.server.host = Some("0.0.0.0".into());
    scenario.server.temperature = Some(0.6);
    let plan = planned(DENSE, &scenario);
    assert!(
        plan.warnings()
            .any(|it| it.contains("no setting for --host"))
            && !plan.launch.has(Flag::Host)
    );
    let export = Export::of(
        &scenario,
        &common::calculator(&[DENSE]).subject(&scenario).unwrap(),
        &plan,
    );
    assert!(export.text.unwrap().contains("PARAMETER temperature 0.6\n"));
    scenario.launch.users = Some(2);
    assert_eq!(planned(DENSE, &scenario).launch.slots, 2);
    let refusal = common::calculator(&[EXPERTS]).plan(&scenario).unwrap_err();
    assert!(refusal.to_string().contains("one chat at a time"));
}

fn explained(text: &str) -> Explanation {
    let scenario = Scenario {
        command: text.into(),
        ..scenario("4090", 64, None)
    };
    match common::calculator(&[DENSE]).check_text(&scenario) {
        Checked::Log(explanation) => *explanation,
        other => panic!("{other:?}"),
    }
}

#[test]
fn ollamas_log_is_explained_with_its_own_settings() {
    let line = |rest: &str| {
        format!("time=2026-10-01T10:00:00.000Z level=INFO source=server.go:1 msg={rest}\n")
    };
    let card = |index| {
        line(&format!(
            "\"inference compute\" id=GPU-{index} library=CUDA compute=8.6 name=CUDA{index} description=\"NVIDIA GeForce RTX 3060\" \
         type=discrete total=\"12.0 GiB\" available=\"11.0 GiB\""
        ))
    };
    let start = |context| {
        line(&format!(
            "\"starting llama-server\" cmd=\"C:\\\\My Ollama\\\\llama-server.exe --model C:\\\\Users\\\\A B\\\\sha256-00 --port 1 -c {context} -np 1 \
         --flash-attn off -b 512 -ub 512\""
        )) + "load_tensors: offloaded 30/37 layers to GPU\nmain: model loaded\n"
    };
    let cut = line("\"truncating input prompt\" limit=4096 prompt=9000 keep=4 new=4096");
    let explanation = explained(&[card(0), card(1), start(2048), start(4096), cut].concat());
    let facts = Vec::from_iter(
        explanation
            .facts
            .iter()
            .map(|it| format!("{}: {}", it.label, it.value)),
    );
    for fact in [
        "Model: sha256-00",
        "CUDA1: NVIDIA GeForce RTX 3060, 11264 MiB free",
        "Context: 4,096 tokens",
    ] {
        assert!(facts.contains(&fact.into()), "{facts:?}");
    }
    let advice = String::from_iter(explanation.advice.iter().map(|(text, _)| text.clone()));
    for words in [
        "OLLAMA_FLASH_ATTENTION=1",
        "cut a prompt of 9,000 tokens",
        "7 of 37 layers run on the CPU. To get",
    ] {
        assert!(advice.contains(words) && !advice.contains(" -"), "{advice}");
    }
    assert!(
        explanation
            .way_out
            .unwrap()
            .line
            .unwrap()
            .contains("PARAMETER num_ctx 16384")
    );

    let cut_short = explained(&(card(0) + &line("\"system memory\" total=\"31.0 GiB\"")));
    assert!(!cut_short.cause.contains("not being used"));

    let table = "NAME  ID  SIZE  PROCESSOR  CONTEXT  UNTIL\nqwen3:14b  bdbd181c33f2  12 GB  21%/79% CPU/GPU  32768  4 minutes from now";
    assert!(
        explained(table).advice[0]
            .0
            .starts_with("21% of the model is in RAM")
    );
}

#[test]
fn jans_preset_is_a_routers() {
    let preset = format!(
        "[*]\nflash-attn = on\nparallel = 1\n\n[qwen3-8b]\nmodel = /home/me/Jan/data/llamacpp/models/{DENSE}\nctx-size = 8192\nn-gpu-layers = 100\n"
    );
    let figures = checked(DENSE, &scenario("3090", 64, None), &preset)
        .launch
        .unwrap()
        .figures;
    assert!(figures.fits && figures.context == Tokens(8192));
}

fn renamed(header: &Header, names: &[(&str, &str)]) -> Header {
    let rename = |name: &str| {
        names
            .iter()
            .fold(name.to_owned(), |name, (old, new)| name.replace(old, new))
    };
    let key = |(key, value): (&String, &Value)| match value {
        Value::Text(text) => (rename(key), Value::Text(rename(text))),
        _ => (rename(key), value.clone()),
    };
    let tensor = |it: &Tensor| Tensor {
        name: rename(&it.name),
        ..it.clone()
    };
    let mut renamed = header.clone();
    renamed.metadata = Metadata::from_iter(header.metadata.iter().map(key));
    renamed.tensors = header.tensors.iter().map(tensor).collect();
    renamed
}

#[test]
fn ollamas_own_files_are_sized_for_ollama_as_their_usual_twins_and_refused_otherwise() {
    let (mut gemma, mut with_projector) = (common::header(GEMMA), common::model(GEMMA));
    let projector = with_projector
        .projector
        .insert(common::projector("mmproj-gemma-3-12b-F16.gguf"));
    let inside = renamed(&projector.header, &[("clip.vision.", "gemma3.vision.")]);
    gemma.tensors.extend(inside.tensors);
    for (key, value) in inside
        .metadata
        .iter()
        .filter(|(key, _)| key.starts_with("gemma3."))
    {
        gemma.metadata.insert(key.clone(), value.clone());
    }
    let names = [
        ("gpt-oss", "gptoss"),
        ("attn_output", "attn_out"),
        ("attn_sinks.weight", "attn_sinks"),
        ("post_attention_norm", "ffn_norm"),
    ];
    let mut qwen = renamed(&common::header(EXPERTS), &[("ssm_dt.bias", "ssm_dt")]);
    qwen.metadata.insert(
        "qwen35moe.attention.head_count_kv".into(),
        Value::Ints([0, 0, 0, 2].repeat(10)),
    );
    let kind = TensorType::named("F32");
    qwen.tensors.push(Tensor {
        name: "mtp.fc.weight".into(),
        shape: [1 << 20, 1, 1, 1],
        kind,
        size: Bytes::mib(4),
    });

    for (header, twin) in [
        (gemma, with_projector),
        (
            renamed(&common::header(GPT_OSS), &names),
            common::model(GPT_OSS),
        ),
        (qwen, common::model(EXPERTS)),
    ] {
        let item = Item::new(File {
            path: "sha256-00".into(),
            header,
            origin: None,
        })
        .unwrap();
        let mut scenario = scenario("5090", 64, None);
        // A link has to carry the file as it is.
        let calculator = Calculator::new(Library::of(vec![item]));
        let (calculator, _) = Calculator::open_link(&calculator.link(&scenario), None).unwrap();
        for app in [None, Some(App::LmStudio)] {
            scenario.set_app(app);
            assert!(
                calculator
                    .plan(&scenario)
                    .unwrap_err()
                    .to_string()
                    .contains("only Ollama loads")
            );
        }
        let mut settings = Settings::untouched(App::Ollama);
        settings.set(
            &headroom::app::ollama::NUM_BATCH,
            headroom::app::Value::Count(512),
        );
        let sized =
            |model| check_settings(model, &scenario.machine(), &settings, Goal::Chat).unwrap();
        let subject = calculator.subject(&scenario).unwrap();
        let (plan, expected) = (sized(&subject.model), sized(&twin));
        assert_eq!(
            (&plan.footprint.gpus, plan.tier),
            (&expected.footprint.gpus, Tier::AllOnGpu)
        );
    }
}
