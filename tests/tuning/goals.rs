//! What a goal chooses, what it leaves alone, and that no other choice is much better.

use headroom::engine::CachePair;
use headroom::launch::{Launch, Override, Speculation, TensorPattern, WrittenFlag};
use headroom::memory::Layout;
use headroom::plan::{Change, Goal, NOTABLE_GAIN, advise, check_launch, largest_contexts};
use headroom::quality::cache_harms;
use headroom::report::SpeedReport;
use headroom::scenario::Scenario;
use headroom::speed::Workload;
use headroom::{Bytes, CacheType, Engine, Machine, Model, Plan, Tokens, plan};

use crate::common::{model, words};
use crate::{CODER, GLM, LARGE_DENSE, MOE, MTP, scenario};

const TOLERANCE: f64 = 1.02;
const GOALS: [Goal; 2] = [Goal::Chat, Goal::Agent];

fn planned(model: &Model, scenario: &Scenario, goal: Option<Goal>) -> Plan {
    let mut wishes = scenario.wishes();
    wishes.goal = goal;
    plan(model, &scenario.machine(), &wishes).unwrap()
}

fn with_flags(mut scenario: Scenario, flags: &str) -> Scenario {
    scenario.launch.goal = Some(Goal::Agent);
    scenario
        .launch
        .take_flags(WrittenFlag::split(Engine::Current, &words(flags)).0)
        .unwrap();
    scenario
}

fn line(plan: &Plan) -> String {
    plan.argv().join(" ")
}

#[test]
fn an_agent_gets_a_large_ubatch_and_an_untuned_plan_is_advised_one() {
    let (model, scenario) = (model(GLM), scenario("3090", 65_536));
    let [plain, tuned] = [None, Some(Goal::Agent)].map(|goal| planned(&model, &scenario, goal));
    assert!(
        plain.launch.ubatch == 512 && tuned.launch.ubatch >= 2048,
        "{}",
        line(&tuned)
    );
    let advice = advise(&model, &scenario.machine(), &scenario.wishes(), &plain);
    assert_eq!(advice[0].change, Change::Ubatch(2048));
}

#[test]
fn what_the_user_has_set_stays_set_and_nothing_is_given_up() {
    let model = model(MTP);
    let tuned = |flags| {
        planned(
            &model,
            &with_flags(scenario("3060 12GB", 65_536), flags),
            Some(Goal::Agent),
        )
        .launch
    };
    assert_eq!(tuned("-ub 512").ubatch, 512);
    assert_eq!(
        (tuned("-b 1024").batch, tuned("-b 1024").ubatch),
        (1024, 1024)
    );
    assert_eq!(
        tuned("-ctk q4_0 -ctv q4_0").cache,
        CachePair::both(CacheType::Q4_0)
    );
    assert_eq!(tuned("-ncmoe 41").overrides, [Override::Experts(41)]);
    let free = tuned("");
    assert!(free.context == Tokens(65_536) && free.cache.bits_per_value(Engine::Current) >= 8.5);

    let mut roomy = scenario("5090", 32_768);
    assert!(
        planned(&model, &roomy, Some(Goal::Chat))
            .launch
            .speculation
            .uses_mtp()
    );
    assert!(!planned(&model, &roomy, None).launch.speculation.is_on());
    roomy.launch.forbids_mtp = true;
    assert!(
        !planned(&model, &roomy, Some(Goal::Chat))
            .launch
            .speculation
            .is_on()
    );
}

#[test]
fn a_slow_card_is_left_out_or_gets_only_what_is_left() {
    let model = model(LARGE_DENSE);
    let on = |cards, context| planned(&model, &scenario(cards, context), None);
    let (two, three) = (on("2x3090", 8192), on("P40 + 2x3090", 8192));
    assert!(
        line(&three).contains("--device CUDA1,CUDA2 "),
        "{}",
        line(&three)
    );
    assert_eq!(two.speeds, three.speeds);
    let gpus = on("2x3090 + P40", 65_536).footprint.gpus;
    assert!(
        !gpus[2].model.is_zero() && gpus[2].model * 2 < gpus[1].model,
        "{gpus:?}"
    );
}

/// Every placement on one card, by its `-ngl`, its blocks in RAM and the part of one more.
fn placements(model: &Model, base: &Launch) -> Vec<Vec<Launch>> {
    let (blocks, is_moe) = (model.trunk_layers() as u32 + 1, model.has_experts());
    let ending = if is_moe { "_exps" } else { r"\." };
    let mut rungs: Vec<Vec<Override>> = Vec::new();
    for out in 0..=blocks {
        let whole = if is_moe {
            Override::Experts(out)
        } else {
            Override::FeedForward(out)
        };
        rungs.push(vec![whole.clone()]);
        for part in ["down", "(gate|down)"] {
            let pattern =
                TensorPattern::parse(&format!(r"blk\.{out}\.ffn_{part}{ending}=CPU")).unwrap();
            rungs.push(vec![whole.clone(), Override::Pattern(pattern)]);
        }
    }
    let mut ladders = Vec::new();
    for cache_on_gpu in [true, false] {
        for gpu_layers in 0..=blocks + 1 {
            let launch = |overrides| Launch {
                gpu_layers: Some(gpu_layers),
                cache_on_gpu,
                overrides,
                ..base.clone()
            };
            ladders.push(rungs.iter().cloned().map(launch).collect());
        }
    }
    ladders
}

/// The launch with the shortest turn that fits, if any beats `to_beat`. It knows nothing of the planner's search.
fn brute_force(model: &Model, machine: &Machine, tuned: &Plan, to_beat: f64) -> Option<Plan> {
    let mut base = tuned.launch.clone();
    (base.cache_ram_mib, base.checkpoints) = (Some(0), 0);
    let lengths = if model.can_draft_with_mtp(base.engine) {
        0..=3
    } else {
        0..=0
    };
    for ladder in placements(model, &base) {
        for ubatch in [128, 256, 512, 1024, 2048, 4096, 8192] {
            for kind in [CacheType::Q8_0, CacheType::F16] {
                // Gemma 4 keeps f16 unless a quantized cache gains as much as three risks have to.
                let is_harmed = cache_harms(model, CachePair::both(kind))
                    && !cache_harms(model, tuned.launch.cache);
                let to_beat = to_beat / NOTABLE_GAIN.powi(if is_harmed { 2 } else { 0 });
                for length in lengths.clone() {
                    // Each rung has more in RAM than the one before, so it is slower, and a ladder can be left early.
                    for rung in &ladder {
                        let mut launch = rung.clone();
                        (launch.ubatch, launch.batch, launch.cache) =
                            (ubatch, ubatch.max(2048), CachePair::both(kind));
                        launch.speculation.kinds =
                            Vec::from_iter((length > 0).then(|| Speculation::MTP.into()));
                        launch.speculation.length = length;
                        let layout = Layout::new(model, &launch, machine);
                        if tuned
                            .goal
                            .turn(&Workload::of(&layout), tuned.context)
                            .seconds()
                            >= to_beat
                        {
                            break;
                        }
                        if layout.vram_floor().fits_vram()
                            && let Ok(plan) = check_launch(model, machine, &launch)
                            && plan.verdict.fits()
                        {
                            return Some(plan);
                        }
                    }
                }
            }
        }
    }
    None
}

fn require_near_best(name: &str, cards: &str, context: u64) -> Vec<String> {
    let (model, scenario) = (model(name), scenario(cards, context));
    let mut faults = Vec::new();
    for goal in GOALS {
        let tuned = planned(&model, &scenario, Some(goal));
        assert!(tuned.verdict.fits(), "{name} on {cards}");
        let to_beat = tuned.turn().seconds() / NOTABLE_GAIN;
        if let Some(mut better) = brute_force(&model, &scenario.machine(), &tuned, to_beat) {
            better.goal = goal;
            let gain = tuned.turn().seconds() / better.turn().seconds();
            faults.push(format!(
                "{cards}, {goal}, {gain:.3}:\n  {}\n  {}",
                line(&tuned),
                line(&better)
            ));
        }
    }
    faults
}

#[test]
fn brute_force_finds_a_better_launch_than_an_untuned_one_and_none_than_a_tuned_one() {
    let (name, cards, context) = ("gpt-oss-20b-MXFP4_MOE.gguf", "2080 Ti", 65_536);
    let (model, scenario) = (model(name), scenario(cards, context));
    let mut plain = planned(&model, &scenario, None);
    plain.goal = Goal::Agent;
    assert!(
        brute_force(
            &model,
            &scenario.machine(),
            &plain,
            plain.turn().seconds() / NOTABLE_GAIN
        )
        .is_some()
    );
    assert_eq!(require_near_best(name, cards, context), [""; 0]);
}

#[test]
#[ignore = "it takes minutes; make test-oracle runs it"]
fn brute_force_finds_none_better_on_a_grid_of_models_and_cards() {
    let mut faults = Vec::new();
    for name in [
        MTP,
        GLM,
        CODER,
        "Qwen3.6-27B-Q4_K_M.gguf",
        "gemma-3-12b-Q4_K_M.gguf",
        "gemma-4-26B-A4B-Q4_K_M.gguf",
    ] {
        for (cards, context) in [
            ("4060", 16_384),
            ("3060 12GB", 131_072),
            ("5080", 32_768),
            ("3090", 65_536),
        ] {
            faults.extend(require_near_best(name, cards, context));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn more_or_larger_hardware_is_never_slower() {
    require_no_loss_with_more_hardware(&["gpt-oss-20b-MXFP4_MOE.gguf"]);
}

#[test]
#[ignore = "it takes a minute; make test-oracle runs it"]
fn more_or_larger_hardware_is_never_slower_for_larger_models() {
    require_no_loss_with_more_hardware(&[MTP, GLM, CODER, LARGE_DENSE]);
}

fn require_no_loss_with_more_hardware(names: &[&str]) {
    let steps = [
        ("2x3090", "2x3090 + P40"),
        ("3090", "P40 + 3090"),
        ("3060 12GB", "3060 12GB + 2080 Ti"),
        ("4090", "GTX 1060 + 4090"),
        ("4070 + P40", "4070 + P40 + 5060"),
        ("2x3060 12GB", "3x3060 12GB"),
        ("4060 Ti 8GB", "4060 Ti 16GB"),
        ("3090@12000", "3090@12300"),
        ("3090@9000 + P40", "3090@9400 + P40"),
    ];
    let mut faults = Vec::new();
    for name in names {
        let model = model(name);
        for (less, more) in steps {
            for (goal, context) in [
                (None, 16_384),
                (Some(Goal::Chat), 65_536),
                (Some(Goal::Agent), 32_768),
            ] {
                let [before, after] =
                    [less, more].map(|cards| planned(&model, &scenario(cards, context), goal));
                let loss = after.turn().seconds() / before.turn().seconds();
                if !after.verdict.fits() || loss > TOLERANCE {
                    faults.push(format!(
                        "{more}, {goal:?}, {loss:.3}:\n  {}\n  {}",
                        line(&before),
                        line(&after)
                    ));
                }
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn advice_is_ranked_and_promises_no_loss_and_the_largest_context_fits() {
    for name in [MTP, GLM, CODER] {
        let model = model(name);
        for (cards, ram_mib, flags) in [
            ("4060", 16_384, "-ub 2048"),
            ("3090", 53_000, "-ub 2048"),
            ("3060 12GB", 32_768, ""),
        ] {
            for goal in [None, Some(Goal::Chat)] {
                let mut scenario = with_flags(scenario(cards, 65_536), flags);
                scenario.launch.goal = goal;
                scenario
                    .hardware
                    .edit_chosen(|machine| machine.ram = Bytes::mib(ram_mib));
                let (machine, wishes) = (scenario.machine(), scenario.wishes());
                let current = planned(&model, &scenario, goal);
                let mut gains = Vec::new();
                for advice in advise(&model, &machine, &wishes, &current) {
                    let mut followed = scenario.clone();
                    followed.apply(advice.change);
                    assert_eq!(planned(&model, &followed, goal).argv(), advice.plan.argv());
                    gains.push(advice.benefit.gain());
                }
                gains.push(1.0);
                assert!(
                    gains.is_sorted_by(|a, b| a >= b),
                    "{name} on {cards}: {gains:?}"
                );
                if let Some(largest) =
                    largest_contexts(&model, &machine, &wishes).with_weights_in_ram
                {
                    scenario.launch.context = largest;
                    assert!(
                        planned(&model, &scenario, goal).verdict.fits(),
                        "{name} on {cards}"
                    );
                }
            }
        }
    }
}

#[test]
fn busy_slots_share_the_speed_and_mtp_states_its_acceptance() {
    let mut scenario = scenario("5090", 65_536);
    assert_eq!(planned(&model(MOE), &scenario, None).busy_decode(), None);
    scenario.launch.slots = 4;
    let busy = planned(&model(MOE), &scenario, None);
    let share = busy.busy_decode().unwrap() / busy.speeds[0].decode;
    assert!((0.3..0.8).contains(&share), "{share}");

    scenario.launch.uses_mtp = true;
    let details = SpeedReport::of(&planned(&model(MTP), &scenario, None))
        .unwrap()
        .details
        .join(" ");
    assert!(
        details.contains("all 4 slots busy") && details.contains("draft acceptance of 67%"),
        "{details}"
    );
}

#[test]
fn a_flag_that_chooses_cards_or_forbids_offloading_narrows_the_search() {
    let model = model(MOE);
    for goal in [None, Some(Goal::Chat)] {
        for (flags, cards) in [
            ("-sm layer", [true, true]),
            ("-mg 0", [true, true]),
            ("-sm none", [true, false]),
            ("-sm none -mg 1", [false, true]),
            ("-dev CUDA1", [false, true]),
            ("-dev CUDA1,CUDA0 -nkvo", [true, true]),
            ("-dev CUDA0 --no-op-offload", [true, false]),
        ] {
            let scenario = with_flags(scenario("3060 12GB + 4060", 32_768), flags);
            let plan = planned(&model, &scenario, goal);
            assert!(plan.verdict.fits(), "{flags}");
            let gpus = plan.footprint.gpus.iter();
            assert!(
                gpus.map(|gpu| !gpu.model.is_zero()).eq(cards),
                "{flags}: {}",
                line(&plan)
            );
            assert_eq!(plan.launch.cache_on_gpu, !flags.contains("-nkvo"));
            assert_eq!(plan.launch.op_offload, !flags.contains("--no-op-offload"));
        }
    }
    let scenario = with_flags(scenario("3060 12GB", 32_768), "-dev CUDA3");
    assert!(plan(&model, &scenario.machine(), &scenario.wishes()).is_err());
}

#[test]
fn with_a_goal_no_advice_lengthens_its_turn() {
    let (model, mut scenario) = (model(MTP), scenario("3090", 131_072));
    scenario.launch.goal = Some(Goal::Chat);
    let current = planned(&model, &scenario, Some(Goal::Chat));
    let advice = advise(&model, &scenario.machine(), &scenario.wishes(), &current);
    let longest = TOLERANCE * current.turn().seconds();
    let losses = advice
        .iter()
        .filter(|advice| advice.plan.turn().seconds() > longest);
    assert_eq!(Vec::from_iter(losses.map(|advice| advice.change)), []);
}

#[test]
fn a_chat_that_cannot_hold_the_goals_turn_gets_a_warning() {
    let warns = |goal| {
        let plan = planned(&model(CODER), &scenario("3090", 4096), Some(goal));
        plan.warnings().any(|warning| warning.contains("A typical"))
    };
    assert_eq!(GOALS.map(warns), [false, true]);
    let embedding = with_flags(scenario("3090", 4096), "--embedding");
    let plan = planned(&model(CODER), &embedding, Some(Goal::Agent));
    assert!(
        plan.warnings()
            .all(|warning| !warning.contains("A typical"))
    );
}

fn for_chat(name: &str, cards: &str) -> headroom::Plan {
    let mut scenario = crate::scenario(cards, 16_384);
    scenario.launch.goal = Some(Goal::Chat);
    headroom::plan(
        &crate::common::model(name),
        &scenario.machine(),
        &scenario.wishes(),
    )
    .unwrap()
}

#[test]
fn a_tensor_split_is_chosen_where_it_is_sized_and_clearly_faster() {
    let (dense, experts) = ("Qwen3.6-27B-Q4_K_M.gguf", "Qwen3-30B-A3B-Q4_K_M.gguf");
    for (name, cards, splits) in [
        (dense, "2x5060 Ti 16GB", true),
        (experts, "2x5060 Ti 16GB", false),
        (dense, "5060 Ti 16GB + 3060", false),
        (dense, "2x7900 XTX", false),
        // llama.cpp aborts on its layers with one KV head.
        ("gemma-4-12B-Q4_K_M.gguf", "2x3060", false),
        ("Llama-3.3-70B-Q4_K_M.gguf", "4x3090 + 4090", true),
    ] {
        let plan = for_chat(name, cards);
        assert!(
            plan.verdict.fits() && plan.argv().contains(&"tensor".into()) == splits,
            "{cards}: {:?}",
            plan.argv()
        );
    }
}

#[test]
fn mtp_is_chosen_only_where_it_gains() {
    for (cards, drafts) in [
        ("5090", true),
        ("M4 Max", false),
        ("M4 Pro", false),
        ("B580", false),
    ] {
        let plan = for_chat(crate::MTP, cards);
        assert_eq!(plan.launch.speculation.uses_mtp(), drafts, "{cards}");
    }
}

#[test]
fn over_a_slow_link_the_cpu_reads_the_prompt() {
    let mut scenario = crate::scenario("3060", 16_384);
    scenario.launch.goal = Some(Goal::Chat);
    for (link, offloads) in [("4.0x16", true), ("3.0x1", false)] {
        scenario
            .hardware
            .edit_chosen(|machine| machine.pcie = link.parse().ok());
        let model = crate::common::model(crate::MOE);
        let plan = headroom::plan(&model, &scenario.machine(), &scenario.wishes()).unwrap();
        assert_eq!(plan.launch.op_offload, offloads, "{link}");
    }
}

#[test]
fn asking_for_a_split_by_layers_leaves_the_choice_of_cards_open() {
    let mut scenario = crate::scenario("2x3060", 8192);
    let flags = vec![headroom::engine::Flag::SplitMode.with("layer")];
    scenario.launch.take_flags(flags).unwrap();
    let model = crate::common::model("Llama-3.2-3B-Q5_K_M.gguf");
    let plan = headroom::plan(&model, &scenario.machine(), &scenario.wishes()).unwrap();
    assert!(plan.launch.single_gpu, "{:?}", plan.argv());
}
