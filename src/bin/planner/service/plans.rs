//! One model's plans, kept while only the context or the list of machines changes.

use headroom::scenario::Scenario;
use headroom::{Machine, Model, Plan, Refusal, Tokens, Wishes, plan};

struct Known {
    machine: Machine,
    context: Tokens,
    plan: Result<Plan, Refusal>,
}

#[derive(Default)]
pub struct Plans {
    /// Their context is not set.
    wishes: Wishes,
    known: Vec<Known>,
}

impl Plans {
    /// Forgets what the scenario cannot ask for: other settings, other machines, and contexts that are not `kept`.
    pub fn turn_to(&mut self, scenario: &Scenario, kept: &[Tokens]) {
        let wishes = scenario.wishes().with_context(Tokens(0));
        let machines = scenario.hardware.machines().iter();
        let machines: Vec<Machine> = machines.map(|choice| choice.machine()).collect();
        let is_alike = wishes == self.wishes;
        self.known.retain(|known| {
            is_alike && machines.contains(&known.machine) && kept.contains(&known.context)
        });
        self.wishes = wishes;
    }

    pub fn find(&self, machine: &Machine, context: Tokens) -> Option<&Result<Plan, Refusal>> {
        let is_it = |known: &&Known| known.context == context && known.machine == *machine;
        self.known.iter().find(is_it).map(|known| &known.plan)
    }

    pub fn get(
        &mut self,
        model: &Model,
        machine: Machine,
        context: Tokens,
    ) -> Result<Plan, Refusal> {
        if let Some(known) = self.find(&machine, context) {
            return known.clone();
        }
        let plan = plan(model, &machine, &self.wishes.with_context(context));
        self.known.push(Known {
            machine,
            context,
            plan: plan.clone(),
        });
        plan
    }
}
