//! What the targets do with whatever they could parse.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::hint::black_box;

use headroom::export::{DEFAULT_PROGRAM, Format, Job};
use headroom::hardware::Pinning;
use headroom::report::LaunchReport;
use headroom::{Bytes, Engine, Header, Machine, Model, Plan, Wishes};

const QWEN_WITH_MTP: &[u8] =
    include_bytes!("../../tests/oracle/models/Qwen3.6-35B-A3B-MTP-Q4_K_M.gguf");
const LLAMA: &[u8] = include_bytes!("../../tests/oracle/models/Llama-3.2-3B-Q5_K_M.gguf");

/// Choices that follow from the input, so that a finding repeats and a real file is a seed as it is.
pub struct Dice(u64);

impl Dice {
    pub fn of(input: &[u8]) -> Self {
        let mut hasher = DefaultHasher::new();
        input.hash(&mut hasher);
        Self(hasher.finish())
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        let count = choices.len() as u64;
        let choice = choices[(self.0 % count) as usize];
        self.0 /= count;
        choice
    }

    pub fn engine(&mut self) -> Engine {
        self.pick(&Engine::ALL)
    }

    pub fn machine(&mut self) -> Machine {
        let cards: &[&str] = self.pick(&[&["4090"][..], &["1080 Ti"], &["3090", "1080 Ti"], &[]]);
        cards
            .iter()
            .fold(Machine::new(Bytes::mib(32_768)), |machine, card| {
                machine.with_card(card).unwrap()
            })
    }
}

/// A dense model and a hybrid mixture of experts.
pub fn sound_models() -> [Model; 2] {
    [LLAMA, QWEN_WITH_MTP]
        .map(|bytes| Model::new("model.gguf", Header::parse(bytes).unwrap()).unwrap())
}

/// Plans, and checks the planned command: one estimator must give both the same figures.
pub fn plan_and_check(model: &Model, machine: &Machine, wishes: &Wishes) -> Option<Plan> {
    black_box(model.summary().facts());
    black_box(headroom::memory::bytes_per_token(
        model,
        wishes.engine,
        wishes.engine.build().useful_pairs[0],
    ));
    let plan = headroom::plan(model, machine, wishes).ok()?;
    black_box(LaunchReport::of(&plan, machine));
    if let Ok(checked) = headroom::check(model, machine, wishes.engine, &plan.argv()) {
        assert_eq!(
            checked.footprint.gpus,
            plan.footprint.gpus,
            "{:?}",
            plan.argv()
        );
    }
    Some(plan)
}

pub fn export(plan: &Plan, machine: &Machine, pinning: Option<&Pinning>) {
    let job = Job::new(plan, DEFAULT_PROGRAM, pinning);
    black_box(Format::ALL.map(|format| format.write(&job, machine)).len());
}
