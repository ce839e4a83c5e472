//! Several models that stay loaded together, a fleet that swaps beside them, and several users.
#![cfg(unix)]

mod common;

use std::process::Command as Process;

use headroom::calculator::{Calculator, Intent, Reading};
use headroom::engine::Flag;
use headroom::export::Format;
use headroom::hardware::{GpuSpec, System};
use headroom::launch::Launch;
use headroom::pasted::Command;
use headroom::plan::{Goal, Place, Role, Tier};
use headroom::report::{ComparisonFormat, Export, Remedy, SetReport, UpgradeReport, UsersReport};
use headroom::scenario::{Beside, Scenario, UpgradeKind};
use headroom::{Engine, Plan, Tokens, Verdict};
use serde_json::Value;

const MAIN: &str = "Qwen3.6-35B-A3B-Q4_K_S.gguf";
const CODER: &str = "Qwen2.5-Coder-14B-Q4_K_M.gguf";
const SMALL: &str = "Llama-3.2-3B-Q5_K_M.gguf";
const EMBEDDING: &str = "bge-large-en-v1.5-Q4_K_M.gguf";

struct Set {
    names: Vec<&'static str>,
    calculator: Calculator,
    scenario: Scenario,
}

impl Set {
    /// The first model is the main one.
    fn on(cards: &str, ram_gib: u64, names: &[&'static str]) -> Self {
        let gpus = GpuSpec::parse(cards).unwrap();
        let mut scenario = common::default_scenario(gpus, ram_gib, System::LinuxHeadless);
        scenario.local.folder = Some("/my models".into());
        scenario.selection.model = Some(0);
        let beside = |model| Beside {
            model,
            ..Beside::default()
        };
        scenario.selection.set_beside((1..names.len()).map(beside));
        Self {
            names: names.to_vec(),
            calculator: common::calculator(names),
            scenario,
        }
    }

    fn loaded(&self) -> Scenario {
        self.calculator.with_models_beside(&self.scenario)
    }

    /// The main one first.
    fn plans(&self) -> Vec<Plan> {
        let scenario = self.loaded();
        let beside = scenario
            .hardware
            .chosen()
            .beside
            .iter()
            .map(|it| it.plan.clone().unwrap());
        [self.calculator.plan(&scenario).unwrap().1]
            .into_iter()
            .chain(beside)
            .collect()
    }

    fn report(&self) -> SetReport {
        SetReport::of(&self.loaded(), "main", &self.plans()[0]).unwrap()
    }

    fn export(&self, format: Format) -> Result<String, String> {
        let scenario = Scenario {
            export: Some(format),
            ..self.loaded()
        };
        let (subject, plan) = self.calculator.plan(&scenario).unwrap();
        Export::of(&scenario, &subject, &plan)
            .text
            .map_err(|why| why.text)
    }

    fn check(&self, text: &str) -> headroom::report::CheckReport {
        let mut scenario = Scenario {
            command: text.into(),
            ..self.scenario.clone()
        };
        scenario.selection = Default::default();
        common::check_text(&scenario, &self.names)
    }
}

#[test]
fn each_model_gets_its_role_context_and_port_and_the_main_one_what_is_left() {
    let mut set = Set::on("3090", 64, &[MAIN, CODER, EMBEDDING, SMALL]);
    (set.scenario.server.host, set.scenario.local.key_file) =
        (Some("0.0.0.0".into()), Some("/keys".into()));
    let (plans, report) = (set.plans(), set.report());
    let roles = Vec::from_iter(report.beside.iter().map(|it| it.role));
    assert_eq!(roles, [Role::Autocomplete, Role::Embedding, Role::Chat]);
    let of_each = Vec::from_iter(plans.iter().map(|it| (it.launch.port(), it.tier)));
    let on_gpu = Tier::AllOnGpu;
    assert_eq!(
        of_each,
        [
            (8080, Tier::WeightsInRam),
            (8012, on_gpu),
            (8081, on_gpu),
            (8082, on_gpu)
        ]
    );
    let contexts = Vec::from_iter(plans[1..].iter().map(|it| it.context.0));
    assert_eq!(contexts, [16_384, 512, 8192]);
    for plan in &plans {
        assert!(!plan.launch.fit && plan.launch.value_of(Flag::ApiKeyFile) == Some("/keys"));
    }
    // The main model's own figures are those of the whole card and the whole RAM.
    let footprint = &plans[0].footprint;
    assert_eq!(
        report.together.devices["CUDA0"].needed,
        footprint.gpus[0].needed()
    );
    assert!(report.together.fits && footprint.host.needed() <= footprint.host.capacity);
}

#[test]
fn the_desktop_is_paid_for_once_and_each_driver_context_each_time() {
    let mut set = Set::on("4090", 64, &[SMALL, EMBEDDING]);
    set.scenario
        .hardware
        .edit_chosen(|it| it.system = System::Windows);
    let (plans, card) = (set.plans(), set.scenario.machine().gpus.remove(0));
    let own = |plan: &Plan| {
        let gpu = &plan.footprint.gpus[0];
        gpu.total() + gpu.margin + gpu.scratch
    };
    let expected = own(&plans[0]) + own(&plans[1]) + card.reserve + card.context();
    let bar = set
        .calculator
        .fit(&set.loaded())
        .unwrap()
        .rows
        .remove(0)
        .figures
        .unwrap()
        .vram
        .remove(0);
    assert_eq!(
        (
            plans[0].footprint.gpus[0].needed(),
            bar.needed,
            bar.models.len()
        ),
        (expected, expected, 2)
    );
}

#[test]
fn a_set_fits_only_if_it_fits_together_and_reads_back_so_from_each_export() {
    for (cards, ram_gib) in [
        ("3090", 64),
        ("3060 12GB", 32),
        ("4060 + 3090", 32),
        ("M4 Pro", 48),
        ("Strix Halo", 64),
    ] {
        let mut set = Set::on(cards, ram_gib, &[MAIN, SMALL, EMBEDDING]);
        if cards == "3090" {
            set.scenario.local.folder = Some("/Jo's \"100%\" $HOME".into());
        }
        let plans = set.plans();
        assert!(
            plans.iter().all(|it| it.verdict.fits()) && set.report().together.fits,
            "{cards}"
        );
        for format in [
            Format::Shell,
            Format::Systemd,
            Format::Compose,
            Format::LlamaSwap,
            Format::Preset,
        ] {
            let text = match set.export(format) {
                Err(_)
                    if cards == "M4 Pro" && matches!(format, Format::Systemd | Format::Compose) =>
                {
                    continue;
                }
                text => text.unwrap(),
            };
            let commands = Command::read_all(&text).unwrap();
            let read = commands.iter().map(|command| {
                let mut launch = command.parse(Engine::Current).launch;
                launch.model = launch.model.map(|it| command.on_host(&it).unwrap_or(it));
                evened(launch)
            });
            let planned = plans.iter().map(|it| evened(it.launch.clone()));
            assert_eq!(Vec::from_iter(read), Vec::from_iter(planned), "{text}");
            let together = set
                .check(&text)
                .together
                .unwrap_or_else(|| panic!("{text}"));
            assert!(
                together.fits && together.decides,
                "{}\n{text}",
                together.text
            );
            assert_eq!(together.devices, set.report().together.devices, "{text}");
        }
    }
    let crowded = Set::on("3060 12GB", 8, &[SMALL, CODER, MAIN]);
    assert!(!crowded.plans()[0].verdict.fits() && !crowded.report().together.fits);
}

/// llama-swap, the router and Docker choose the address and the name.
fn evened(mut launch: Launch) -> Vec<String> {
    launch.kept.retain(|flag| {
        ![Flag::Host, Flag::Port, Flag::Alias]
            .iter()
            .any(|it| flag.is(*it))
    });
    let flags = launch
        .flags()
        .into_iter()
        .map(|it| format!("{} {:?}", it.name(), it.values));
    let mut all = Vec::from_iter(flags.chain(launch.environment));
    all.sort();
    all
}

#[test]
fn a_model_goes_on_the_slower_card_and_a_move_is_offered_where_it_helps() {
    let set = Set::on("3090 + 3060 12GB", 64, &["Qwen3.6-27B-Q4_K_M.gguf", SMALL]);
    assert!(set.plans()[1].argv().join(" ").contains("--device CUDA1"));

    let moves = |set: &Set| {
        let scenario = set.loaded();
        let (subject, plan) = set.calculator.plan(&scenario).unwrap();
        let advice = set.calculator.better_places(&scenario, &subject, &plan);
        Vec::from_iter(advice.into_iter().map(|it| it.remedy))
    };
    assert_eq!(moves(&Set::on("5090", 64, &[CODER, EMBEDDING])), []);
    let mut set = Set::on("3060 12GB", 32, &[CODER, SMALL]);
    let before = set.plans()[0].tokens_per_second();
    assert_eq!(moves(&set), [Remedy::Move(0, Place::Cpu)]);
    moves(&set)[0].apply_to(&mut set.scenario);
    let plans = set.plans();
    assert!(plans[0].tokens_per_second() > 1.05 * before && plans[1].tier == Tier::CpuOnly);
}

#[test]
fn the_set_outlasts_a_link_and_a_new_main_model() {
    let mut set = Set::on("3090", 64, &[MAIN, SMALL, EMBEDDING]);
    set.scenario.local.folder = None;
    set.scenario.launch.users = Some(2);
    set.scenario.selection.beside[0] = Some(Beside {
        model: 1,
        projector: None,
        context: Some(Tokens(2048)),
        place: Place::Cpu,
    });
    let argv = |set: &Set| Vec::from_iter(set.plans().iter().map(Plan::argv));
    let before = argv(&set);
    let (calculator, opened) =
        Calculator::open_link(&set.calculator.link(&set.scenario), None).unwrap();
    (set.calculator, set.scenario) = (calculator, opened.scenario.unwrap());
    assert_eq!(argv(&set), before);

    let reading = Reading {
        items: common::calculator(&[CODER]).library().items.clone(),
        ..Reading::default()
    };
    let (arrival, calculator) = set
        .calculator
        .receive(reading, Intent::Files, &set.scenario);
    arrival.apply_to(&mut set.scenario);
    set.calculator = calculator.unwrap();
    let after = argv(&set);
    assert!(after[0].contains(&CODER.into()) && after[1..] == before[1..] && !arrival.has_choice);
}

#[test]
fn check_plans_the_largest_launch_in_what_the_others_leave() {
    let set = Set::on("3090", 64, &[MAIN, CODER, EMBEDDING]);
    let flags = [
        format!("{MAIN} -c 32768 -ngl 99"),
        format!("{CODER} -c 8192 -ngl 99"),
        format!("{EMBEDDING} --embedding -ngl 99"),
    ];
    let each = |entry: &dyn Fn(usize, &str) -> String| {
        String::from_iter((0..3).map(|index| entry(index, &flags[index])))
    };
    let compose = each(&|index, flags| {
        format!(
            "  m{index}: # mine\n    image: llama.cpp:server-cuda\n    gpus: all\n    command: -m {flags}\n"
        )
    });
    let swap = each(&|index, flags| {
        format!("  m{index}: # mine\n    cmd: llama-server --port ${{PORT}} -m {flags}\n")
    });
    for text in [
        format!("services:\n{compose}"),
        format!("models:\n{swap}groups:\n  all:\n    swap: false\n    members: [m0, m1, m2]\n"),
    ] {
        let report = set.check(&text);
        assert_eq!(report.together.unwrap().verdict, Verdict::OverVram);
        let fixed = report.fixed.unwrap().text.unwrap();
        let changed = Vec::from_iter(
            fixed
                .lines()
                .filter(|line| !text.lines().any(|it| it == *line)),
        );
        assert!(
            matches!(changed[..], [line] if line.contains(MAIN) && line.contains("--n-cpu-moe")),
            "{fixed}"
        );
        let report = set.check(&fixed);
        assert!(
            report.together.unwrap().fits && report.fixed.is_none(),
            "{fixed}"
        );
    }
}

#[test]
fn the_fix_for_a_set_keeps_variables_ignores_the_start_order_and_spares_the_small_models() {
    let set = Set::on("3090", 32, &[MAIN, SMALL, "gemma-3-12b-Q4_K_M.gguf"]);
    let service = |name: &str, flags: String| {
        format!(
            "  {name}:\n    image: llama.cpp:server-cuda\n    gpus: all\n    command: -m {flags}\n"
        )
    };
    let text = [
        "services:\n".into(),
        service("big", format!("{MAIN} -c 32768 -ngl 99 --api-key ${{KEY}}")),
        service("small", format!("{SMALL} -c 4096")),
        service("gemma", format!("{} -c 8192 -ngl 99", set.names[2])),
        "==> .env <==\nKEY=k\n".into(),
    ];
    let fixed = set.check(&text.concat()).fixed.unwrap();
    let changed = fixed.text.unwrap();
    assert!(
        changed.contains("${KEY}") && changed.contains("-c 4096 --fit off"),
        "{changed}"
    );
    assert!(
        fixed.title.contains("big gives") && !fixed.title.contains("gemma"),
        "{}",
        fixed.title
    );
}

#[test]
fn a_router_may_keep_its_largest_models_unless_it_has_a_margin() {
    let set = Set::on("3060 12GB", 64, &[EMBEDDING, SMALL, CODER]);
    let section =
        |name, more| format!("[{name}]\nmodel = {name}\nc = 8192\nngl = 99\nnp = 1\n{more}");
    let start = "load-on-startup = true\n";
    let sections = section(EMBEDDING, start).replace("8192", "512")
        + &section(SMALL, start)
        + &section(CODER, "");
    for (flags, fits) in [
        ("--models-max 2", false),
        ("--models-max 2 --models-memory-margin 128", true),
    ] {
        let text = format!("; llama-server --models-preset models.ini {flags}\n{sections}");
        let together = set.check(&text).together.unwrap();
        assert_eq!(
            (together.fits, together.text.contains(EMBEDDING)),
            (fits, fits),
            "{}",
            together.text
        );
    }
}

#[test]
fn a_card_that_the_main_model_does_not_use_still_has_to_hold_the_others() {
    for engine in [Engine::Current, Engine::B9222] {
        let mut set = Set::on("3090 + 3060 12GB", 64, &[SMALL, MAIN]);
        set.scenario.launch.set_engine(engine);
        set.scenario.selection.beside[0].as_mut().unwrap().place = Place::Card(1);
        let (main, together) = (set.plans().remove(0), set.report().together);
        assert!(main.verdict.fits() && together.fits);
        let needed = Vec::from_iter(main.footprint.gpus.iter().map(|it| it.needed()));
        assert_eq!(
            needed,
            ["CUDA0", "CUDA1"].map(|it| together.devices[it].needed)
        );
    }
}

#[test]
fn an_upgrade_has_to_hold_the_whole_set() {
    let mut set = Set::on(
        "3060 12GB + 3060 12GB",
        64,
        &["Qwen3.6-27B-Q4_K_M.gguf", CODER],
    );
    set.scenario.comparison.target_speed = Some(25.0);
    let scenario = set.loaded();
    let (subject, plan) = set.calculator.plan(&scenario).unwrap();
    let mut report = UpgradeReport::new(&scenario, &subject.model, &plan);
    let wanted = scenario.wanted_beside(set.calculator.library());
    report.look_for(UpgradeKind::OtherCard, &scenario, &subject.model, &wanted);
    let row = report.rows.remove(0);
    set.scenario.hardware.add(row.machine);
    assert_eq!(set.plans()[0].tokens_per_second(), row.tokens_per_second);
}

#[test]
fn a_fleet_swaps_beside_the_models_that_stay_and_has_its_projectors() {
    let mut set = Set::on("1080 Ti", 64, &[MAIN, EMBEDDING]);
    set.names.extend([
        CODER,
        "gemma-3-12b-Q4_K_M.gguf",
        "mmproj-gemma-3-12b-F16.gguf",
    ]);
    set.calculator = common::calculator(&set.names);
    let write = |set: &Set, format| set.calculator.write_comparison(&set.scenario, format, None);

    let swap = write(&set, ComparisonFormat::LlamaSwap).unwrap();
    let report = set.check(&swap);
    assert!(
        report.launches.len() == 4 && report.together.unwrap().fits,
        "{swap}"
    );
    assert_eq!(
        swap.matches("--mmproj '/my models/mmproj-gemma-3").count(),
        1,
        "{swap}"
    );
    assert!(
        swap.contains("persistent: true")
            && swap.contains("preload: [\"bge-large-en-v1.5-Q4_K_M\"]")
    );

    let preset = write(&set, ComparisonFormat::Preset).unwrap();
    assert!(
        preset.contains("--models-max 2 --models-memory-margin "),
        "{preset}"
    );
    assert_eq!(
        ["load-on-startup", "mmproj = "].map(|it| preset.matches(it).count()),
        [1, 1]
    );

    set.scenario.local.folder = None;
    assert!(
        write(&set, ComparisonFormat::LlamaSwap)
            .unwrap_err()
            .to_string()
            .contains("folder of your models")
    );
}

#[test]
fn clients_get_each_model_for_its_role() {
    let mut set = Set::on(
        "5090",
        64,
        &["gemma-3-12b-Q4_K_M.gguf", CODER, EMBEDDING, SMALL],
    );
    set.calculator =
        common::calculator(&[&set.names[..], &["mmproj-gemma-3-12b-F16.gguf"]].concat());
    set.scenario.selection.projector = Some(4);
    let [opencode, pi] = [Format::Opencode, Format::Pi]
        .map(|it| serde_json::from_str::<Value>(&set.export(it).unwrap()).unwrap());
    assert_eq!(opencode["small_model"], "llamacpp-2/Llama-3.2-3B-Q5_K_M");
    assert_eq!(
        opencode["provider"]["llamacpp-2"]["options"]["baseURL"],
        "http://127.0.0.1:8082/v1"
    );
    assert_eq!(
        opencode["provider"]["llamacpp"]["models"]["gemma-3-12b-Q4_K_M"]["modalities"]["input"][1],
        "image"
    );
    let inputs =
        ["llamacpp", "llamacpp-2"].map(|it| pi["providers"][it]["models"][0]["input"][1].as_str());
    assert_eq!(inputs, [Some("image"), None]);

    let file = yaml_rust2::YamlLoader::load_from_str(&set.export(Format::Continue).unwrap())
        .unwrap()
        .remove(0);
    let roles = file["models"]
        .as_vec()
        .unwrap()
        .iter()
        .map(|it| it["roles"][0].as_str().unwrap());
    assert_eq!(
        Vec::from_iter(roles),
        ["chat", "autocomplete", "embed", "chat"]
    );
}

#[test]
fn compose_and_the_build_suit_the_card_and_the_system() {
    use headroom::backend::Backend::*;
    let export = |cards, backend, system, format| {
        let mut set = Set::on(cards, 32, &[SMALL]);
        set.scenario.server.port = Some(9000);
        set.scenario
            .hardware
            .edit_chosen(|it| (it.backend, it.system) = (Some(backend), system));
        set.export(format).unwrap_or_else(|why| why)
    };
    let (linux, windows) = (System::LinuxHeadless, System::Windows);
    for (cards, backend, system, format, part) in [
        (
            "4090",
            Vulkan,
            linux,
            Format::Compose,
            "driver: nvidia, count: all, capabilities: [gpu, compute, graphics",
        ),
        (
            "4090",
            Cuda,
            windows,
            Format::Compose,
            "\"http://localhost:9000/health\"",
        ),
        (
            "7900 XTX",
            Vulkan,
            windows,
            Format::Compose,
            "only through CUDA",
        ),
        (
            "6800 XT",
            Rocm,
            linux,
            Format::Compose,
            "devices: [/dev/kfd, /dev/dri]",
        ),
        (
            "6700 XT",
            Rocm,
            linux,
            Format::Compose,
            "no kernels for the RX 6700 XT",
        ),
        (
            "4090",
            Cuda,
            windows,
            Format::Systemd,
            "Windows has no systemd",
        ),
        ("7900 XTX", Rocm, windows, Format::Build, "$env:HIP_PATH"),
        (
            "B580",
            Sycl,
            windows,
            Format::Build,
            "-DCMAKE_C_COMPILER=cl ",
        ),
    ] {
        let text = export(cards, backend, system, format);
        assert!(text.contains(part), "{part} is not in {text}");
    }
}

#[test]
fn each_user_has_the_whole_context_and_one_more_than_the_most_does_not_stay_on_the_gpu() {
    let mut set = Set::on("4090", 64, &[CODER]);
    set.scenario.launch.set_context(Some(Tokens(8192)));
    set.scenario.launch.users = Some(4);
    let (subject, plan) = set.calculator.plan(&set.scenario).unwrap();
    assert_eq!(
        (plan.launch.context, plan.context, plan.launch.slots),
        (Tokens(32_768), Tokens(8192), 4)
    );
    let users = UsersReport::of(&set.scenario, &subject.model, &plan).unwrap();
    let (each, in_all) = (
        users.tokens_per_second_each.unwrap(),
        users.tokens_per_second_in_all.unwrap(),
    );
    assert!(each < plan.tokens_per_second() && (in_all - 4.0 * each).abs() < 0.1);

    let most = users.most_on_gpu.unwrap();
    set.scenario.launch.goal = None;
    let tiers = [most, most + 1].map(|count| {
        set.scenario.launch.users = Some(count);
        set.plans()[0].tier
    });
    assert!(tiers == [Tier::AllOnGpu, Tier::WeightsInRam] && users.most > Some(most));
}

/// The most MiB that a launch holds of the card, through a whole chat.
fn peak_on_oracle(plan: &Plan, kind: &str) -> u64 {
    let mut oracle = Process::new(common::in_repository("tests/oracle/oracle.py"));
    oracle.args(["measure", "--gpu", kind]);
    // The oracle's chat asks for text, which an embedding server does not give.
    let is_chat = !plan.launch.serves_embeddings();
    oracle.args(is_chat.then_some("--chat")).arg("--");
    let mut launch = plan.launch.clone();
    launch.kept.retain(|flag| !flag.is(Flag::Port));
    let output = oracle.args(launch.argv()).output().unwrap();
    let measured: Value = serde_json::from_slice(&output.stdout).unwrap();
    let size = &measured["devices"]["CUDA0"][if is_chat { "peak" } else { "total" }];
    size.as_u64()
        .unwrap_or_else(|| panic!("{measured}: {:?}", launch.argv()))
}

#[test]
#[ignore = "it needs the oracle"]
fn the_peaks_of_sampled_sets_fill_the_card_and_no_more() {
    let mains = [
        MAIN,
        "Qwen3-30B-A3B-Q4_K_M.gguf",
        "gemma-4-26B-A4B-Q4_K_M.gguf",
        "gpt-oss-20b-MXFP4_MOE.gguf",
        "Qwen3.6-27B-Q4_K_M.gguf",
    ];
    let cards = [
        ("3090", "ampere"),
        ("1080 Ti", "pascal"),
        ("4080", "ada"),
        ("5070", "blackwell"),
    ];
    let others: [&[&str]; 3] = [
        &[SMALL, EMBEDDING],
        &["SmolLM3-3B-Q6_K.gguf"],
        &["gemma-4-E4B-Q4_K_M.gguf", EMBEDDING],
    ];
    let (mut faults, folder) = (Vec::new(), tempfile::tempdir().unwrap());
    // The counts have no common factor, so no two sets are alike.
    for index in 0..20 {
        let (card, kind) = cards[index % cards.len()];
        let names = [&[mains[index % mains.len()]], others[index % others.len()]].concat();
        let mut set = Set::on(card, 64, &names);
        set.scenario.launch.goal = Some([Goal::Chat, Goal::Agent][index / 10]);
        set.scenario.launch.set_context(Some(Tokens(32_768)));
        let (mut plans, gpu) = (set.plans(), set.scenario.machine().gpus.remove(0));
        for (plan, name) in plans.iter_mut().zip(&names) {
            plan.launch.model = Some(
                common::materialize(name, folder.path())
                    .display()
                    .to_string(),
            );
        }
        let peaks: u64 = plans.iter().map(|plan| peak_on_oracle(plan, kind)).sum();
        // No simulation has the driver's own memory.
        let drivers = gpu.context().whole_mib() * plans.len() as u64;
        let unused = gpu.total.whole_mib() as i64 - peaks as i64;
        let is_offloaded = plans.iter().any(|plan| plan.tier != Tier::AllOnGpu);
        println!(
            "{card} {names:?}: {unused} MiB unused, {drivers} of them for the drivers; offloaded: {is_offloaded}"
        );
        if !plans[0].verdict.fits() || unused < drivers as i64 || (is_offloaded && unused >= 2048) {
            faults.push(index);
        }
    }
    assert_eq!(faults, [0; 0]);
}
