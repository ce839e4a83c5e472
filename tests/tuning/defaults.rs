//! What someone gets who changes nothing: every test model on a dozen machines.

use headroom::hardware::{GpuSpec, System};
use headroom::launch::{Override, WrittenFlag};
use headroom::plan::{Change, Goal, NOTABLE_GAIN, Tier, advise, check_launch};
use headroom::quality::cache_harms;
use headroom::report::{Commands, Grade, Outcome, SpeedReport};
use headroom::scenario::Scenario;
use headroom::{Bytes, Engine, Model, Plan, Tokens, plan};
use rayon::prelude::*;

use crate::common::{calculator, model, model_names, words};
use crate::{LARGE_DENSE, MOE};

/// GPUs, GiB of RAM and system.
pub type Described = (&'static str, u64, System);

const MACHINES: [Described; 12] = [
    ("2080 Ti", 32, System::LinuxDesktop),
    ("1080 Ti", 32, System::LinuxHeadless),
    ("A1000", 32, System::Windows),
    ("4090", 64, System::Windows),
    ("5090", 32, System::LinuxDesktop),
    ("4060 Laptop", 16, System::Windows),
    ("2x3090", 64, System::LinuxHeadless),
    ("4070 + P40", 128, System::LinuxDesktop),
    ("7900 XTX", 32, System::LinuxDesktop),
    ("M4 Max", 64, System::MacOs),
    ("Strix Halo", 128, System::LinuxDesktop),
    ("", 32, System::LinuxDesktop),
];

pub fn visitor((cards, ram_gib, system): Described) -> Scenario {
    let gpus = GpuSpec::parse(cards).unwrap_or_default();
    crate::common::default_scenario(gpus, ram_gib, system)
}

struct Case<'a> {
    model: &'a Model,
    scenario: Scenario,
    plan: Plan,
}

impl Case<'_> {
    /// The plan for this context with further flags, if it fits.
    fn with(&self, context: Tokens, flags: &str) -> Option<Plan> {
        let mut wishes = self.scenario.wishes().with_context(context);
        let flags = WrittenFlag::split(Engine::Current, &words(flags)).0;
        wishes.take_flags(flags).unwrap();
        let plan = plan(self.model, &self.scenario.machine(), &wishes).ok();
        plan.filter(|plan| plan.verdict.fits())
    }

    fn has_the_longest_context_that_costs_little(&self) -> bool {
        let (chosen, trained) = (self.plan.launch.context, self.model.trained_context());
        let shortest = self.with(Tokens(8192).min(trained), "").unwrap();
        let is_harmed = |plan: &Plan| cache_harms(self.model, plan.launch.cache);
        let costs_little = |plan: &Plan| match shortest.tier {
            _ if is_harmed(plan) && !is_harmed(&shortest) => false,
            Tier::AllOnGpu => plan.tier == Tier::AllOnGpu,
            _ => plan.tokens_per_second() >= 0.85 * shortest.tokens_per_second(),
        };
        let steps = [16, 32, 64, 128].map(|k| Tokens(k * 1024));
        let mut longer = steps
            .into_iter()
            .filter(|it| *it > chosen && *it <= trained);
        (chosen == shortest.launch.context || steps.contains(&chosen))
            && costs_little(&self.plan)
            && longer.all(|it| self.with(it, "").is_none_or(|plan| !costs_little(&plan)))
    }

    fn gains_enough_over(&self, safer: Option<Plan>) -> bool {
        // A launch that crawls with a full context is no alternative.
        safer.is_none_or(|safer| {
            safer.turn().seconds() >= NOTABLE_GAIN * self.plan.turn().seconds()
                || 2.0 * safer.speeds[1].decode < self.plan.speeds[1].decode
        })
    }

    fn has_no_needless_pattern(&self) -> bool {
        let mut launch = self.plan.launch.clone();
        let Some(Override::Pattern(_)) = launch.overrides.pop() else {
            return true;
        };
        let blocks = match launch.overrides.pop() {
            Some(Override::Experts(blocks) | Override::FeedForward(blocks)) => blocks,
            _ => (self.model.trunk_layers() as u32 + 1).saturating_sub(launch.gpu_layers.unwrap()),
        };
        launch.overrides.push(match self.model.has_experts() {
            true => Override::Experts(blocks + 1),
            false => Override::FeedForward(blocks + 1),
        });
        let whole = check_launch(self.model, &self.scenario.machine(), &launch);
        self.gains_enough_over(whole.ok().filter(|plan| plan.verdict.fits()))
    }

    fn has_no_needless_card(&self) -> bool {
        let gpus = &self.plan.footprint.gpus;
        let alone = |name| self.with(self.plan.launch.context, &format!("--device {name}"));
        gpus.iter().filter(|gpu| !gpu.model.is_zero()).count() < 2
            || gpus
                .iter()
                .all(|gpu| self.gains_enough_over(alone(gpu.name)))
    }

    fn has_no_needless_ubatch(&self) -> bool {
        let mut used = self
            .plan
            .footprint
            .gpus
            .iter()
            .filter(|gpu| !gpu.total().is_zero());
        self.plan.launch.ubatch <= 512
            || used.all(|gpu| gpu.headroom() >= Bytes::mib(512))
            || self.gains_enough_over(self.with(self.plan.launch.context, "-ub 512"))
    }

    /// Without a goal, the planner looks only at the speed with a full context.
    fn keeps_half_its_speed_when_full(&self) -> bool {
        let mut wishes = self
            .scenario
            .wishes()
            .with_context(self.plan.launch.context);
        wishes.goal = None;
        let untuned = plan(self.model, &self.scenario.machine(), &wishes).unwrap();
        !untuned.verdict.fits() || 2.0 * self.plan.speeds[1].decode >= untuned.speeds[1].decode
    }

    fn is_short(&self) -> bool {
        let argv = self.plan.argv();
        let line = argv.join(" ");
        let defaults = [
            "-b 2048",
            "-ub 512",
            "--load-mode mmap",
            "--host",
            "--cache-ram 8192",
        ];
        (self.plan.tier != Tier::AllOnGpu || argv.len() <= 24)
            && line.contains("--port 8080")
            && defaults.iter().all(|flag| !line.contains(flag))
    }

    fn explains_every_flag(&self) -> bool {
        let subject = calculator(&[&self.model.path])
            .subject(&self.scenario)
            .unwrap();
        let reasons = Commands::of(&self.scenario, &subject, &self.plan).reasons;
        let explained = reasons
            .iter()
            .filter(|it| !it.text.starts_with("You added"));
        let flags = Vec::from_iter(explained.map(|reason| reason.flag.as_str()));
        flags.join(" ").ends_with(&self.plan.argv().join(" "))
    }

    fn leaves_a_desktop_its_ram(&self) -> bool {
        let machine = self.scenario.machine();
        machine.system == System::LinuxHeadless
            || self.plan.footprint.host.needed() + Bytes::mib(3072) <= machine.ram
    }

    /// The same command in Check has the same speed, and the grade is from that speed.
    fn has_one_speed(&self) -> bool {
        let checked = check_launch(self.model, &self.scenario.machine(), &self.plan.launch);
        let [about, again] =
            [&self.plan, &checked.unwrap()].map(|plan| SpeedReport::of(plan).unwrap().about);
        let figure = about.replace([',', '<'], "");
        let grade = match figure.trim_start_matches("about ").parse().unwrap() {
            20.0.. => Grade::Well,
            10.0.. => Grade::Fairly,
            3.0.. => Grade::Slowly,
            _ => Grade::Barely,
        };
        about == again && Outcome::of(&self.plan).grade == grade
    }

    fn broken_rules(&self) -> Vec<&'static str> {
        let rules = [
            ("context", self.has_the_longest_context_that_costs_little()),
            ("pattern", self.has_no_needless_pattern()),
            ("second card", self.has_no_needless_card()),
            ("ubatch", self.has_no_needless_ubatch()),
            ("speed when full", self.keeps_half_its_speed_when_full()),
            ("short command", self.is_short()),
            ("reasons", self.explains_every_flag()),
            ("the system's RAM", self.leaves_a_desktop_its_ram()),
            ("one speed", self.has_one_speed()),
        ];
        let broken = rules.into_iter().filter(|(_, holds)| !holds);
        broken.map(|(rule, _)| rule).collect()
    }
}

#[test]
fn every_default_plan_keeps_the_rules() {
    let of_model = |name: &String| {
        let (model, mut results) = (model(name), Vec::new());
        for machine in MACHINES {
            let scenario = visitor(machine);
            let plan = plan(&model, &scenario.machine(), &scenario.wishes()).unwrap();
            if plan.verdict.fits() {
                let (line, model) = (plan.argv().join(" "), &model);
                let case = Case {
                    model,
                    scenario,
                    plan,
                };
                results.push((case.broken_rules(), format!("{machine:?}: {line}")));
            }
        }
        results
    };
    let results: Vec<_> = model_names().par_iter().flat_map(of_model).collect();
    let broken = results.iter().filter(|(rules, _)| !rules.is_empty());
    let faults = Vec::from_iter(broken.map(|(rules, case)| format!("{rules:?} on {case}")));
    println!("{} plans fit", results.len());
    assert!(
        results.len() > 400 && faults.is_empty(),
        "{}",
        faults.join("\n")
    );
}

fn planned(name: &str, scenario: &Scenario) -> Plan {
    plan(&model(name), &scenario.machine(), &scenario.wishes()).unwrap()
}

#[test]
fn the_classic_pairings_get_their_contexts() {
    let two_cards = planned(LARGE_DENSE, &visitor(MACHINES[6]));
    assert_eq!(
        (two_cards.context, two_cards.tier),
        (Tokens(32_768), Tier::AllOnGpu)
    );
    let mut laptop = visitor(("A1000", 32, System::LinuxHeadless));
    assert!(planned(MOE, &laptop).context >= Tokens(65_536));
    laptop.launch.goal = Some(Goal::Agent);
    assert_eq!(planned(crate::CODER, &laptop).context, Tokens(32_768));
    assert_eq!(
        planned("Llama-2-7B-Q4_0.gguf", &laptop).context,
        Tokens(4096)
    );
}

#[test]
fn a_given_context_stays_is_planned_to_its_end_and_is_advised_the_largest_on_the_gpu() {
    let (model, mut scenario) = (model(LARGE_DENSE), visitor(MACHINES[6]));
    scenario.launch.set_context(Some(Tokens(131_072)));
    let plan = planned(LARGE_DENSE, &scenario);
    let advice = advise(&model, &scenario.machine(), &scenario.wishes(), &plan);
    assert!(matches!(
        advice[0].change,
        Change::Context(Tokens(32_768..))
    ));
    assert_eq!(advice[0].plan.tier, Tier::AllOnGpu);
    assert!(!plan.is_context_chosen && plan.context == Tokens(131_072));
    let model = &model;
    assert!(
        Case {
            model,
            scenario,
            plan
        }
        .keeps_half_its_speed_when_full()
    );
}

#[test]
fn an_agents_large_ubatch_takes_no_risk_for_a_small_gain() {
    for name in [
        MOE,
        crate::CODER,
        "gpt-oss-20b-MXFP4_MOE.gguf",
        "gemma-4-26B-A4B-Q4_K_M.gguf",
    ] {
        for machine in &MACHINES[..9] {
            let (model, mut scenario) = (&model(name), visitor(*machine));
            scenario.launch.goal = Some(Goal::Agent);
            let plan = planned(name, &scenario);
            let case = Case {
                model,
                scenario,
                plan,
            };
            let line = case.plan.argv().join(" ");
            assert!(case.has_no_needless_ubatch(), "{machine:?}: {line}");
        }
    }
}

#[test]
fn a_default_plan_takes_no_cache_type_that_it_cannot_size() {
    let model = model(MOE);
    for engine in Engine::ALL {
        for described in MACHINES {
            let mut scenario = visitor(described);
            scenario.launch.engine = engine;
            let plan = plan(&model, &scenario.machine(), &scenario.wishes()).unwrap();
            assert_ne!(
                plan.verdict,
                headroom::Verdict::Unknown,
                "{engine} on {described:?}"
            );
        }
    }
}
