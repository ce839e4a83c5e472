//! Answers a question part by part, the most urgent first, and gives up as soon as there is a newer one.

use futures::future::LocalBoxFuture;
use gloo::timers::future::TimeoutFuture;
use headroom::link::{SharedCommand, encode_short};
use headroom::report::{
    Commands, Export, LaunchReport, ModelCard, TradeOffs, bench_line, fit_rows, suggestions,
};
use headroom::scenario::{Scenario, Stops, Subject, Tab, View};
use headroom::{Model, Plan, Refusal, Tokens};
use wasm_split_helpers::{SplitLoaderError, wasm_split};

use super::session::Session;
use super::{Loaded, choosing, comparing, pasting};
use crate::protocol::messages::{ChosenLaunch, Fit, Part, Question, Reply};

/// After this long without another context, the slider is at rest. Until then only the table is worked out.
const SLIDER_REST_MS: u32 = 150;

/// Why an answer ends early.
pub enum Stop {
    Obsolete,
    Unloaded(SplitLoaderError),
}

impl From<SplitLoaderError> for Stop {
    fn from(error: SplitLoaderError) -> Self {
        Self::Unloaded(error)
    }
}

/// Work that sends parts as it goes. It is boxed, as a function that is split off cannot be `async`.
pub type Steps<'a> = LocalBoxFuture<'a, Result<(), Stop>>;

pub struct Answering<'a> {
    pub session: &'a Session,
    pub question: Question,
    reply: &'a dyn Fn(Reply),
}

pub async fn answer(session: &Session, question: Question, reply: &dyn Fn(Reply)) -> Loaded<()> {
    session.newest_question.set(question.number);
    let answering = Answering {
        session,
        question,
        reply,
    };
    match answering.run().await {
        Ok(()) | Err(Stop::Obsolete) => Ok(()),
        Err(Stop::Unloaded(error)) => Err(error),
    }
}

#[wasm_split(further, fallible)]
fn export(scenario: &Scenario, plan: Option<&Plan>) -> Loaded<Part> {
    Ok(Part::Export(plan.map(|plan| Export::of(scenario, plan))))
}

#[wasm_split(further, fallible)]
fn trade_offs(scenario: &Scenario, planned: Option<(&Model, &Plan)>) -> Loaded<Part> {
    let (machine, wishes) = (scenario.machine(), scenario.wishes());
    let of = |(model, plan)| TradeOffs::of(model, &machine, &wishes, plan);
    Ok(Part::TradeOffs(planned.map(of)))
}

impl Answering<'_> {
    pub fn send(&self, part: Part) {
        (self.reply)(Reply::Answer(self.question.number, Box::new(part)));
    }

    /// Lets other messages in, one of which may make the question obsolete.
    pub async fn pause(&self, milliseconds: u32) -> Result<(), Stop> {
        TimeoutFuture::new(milliseconds).await;
        let is_newest = self.session.newest_question.get() == self.question.number;
        let is_current = is_newest && self.session.edition.get() == self.question.edition;
        is_current.then_some(()).ok_or(Stop::Obsolete)
    }

    async fn run(&self) -> Result<(), Stop> {
        self.pause(0).await?;
        let (session, scenario) = (self.session, &self.question.scenario);
        let mut before = session.answered.replace(scenario.clone());
        if before.selection != scenario.selection || before.local != scenario.local {
            session.model_has_changed();
        }
        let has_new_context = before.launch.context != scenario.launch.context;
        before.launch.context = scenario.launch.context;
        let is_sliding = has_new_context && before == *scenario;

        let subject = session
            .library
            .borrow()
            .subject(scenario.selection, &scenario.local);
        let model = subject.as_ref().map(|subject| &subject.model);
        let plans = model.map(|model| self.plans(model)).unwrap_or_default();
        let plan = plans
            .get(scenario.hardware.chosen_index())
            .and_then(|plan| plan.as_ref().ok());
        let planned = model.zip(plan);
        let fit = |subject| Box::new(self.fit(subject, &plans, plan));
        self.send(Part::Fit(subject.as_ref().map(fit)));

        self.pause(if is_sliding { SLIDER_REST_MS } else { 0 })
            .await?;
        let copyable = match (scenario.view, scenario.tab) {
            (View::Check, _) => Some(pasting::check(session, scenario, model).await?),
            (View::Fit, Tab::Export) => Some(export(scenario, plan).await?),
            _ => None,
        };
        if let Some(part) = copyable {
            self.send(part);
        }
        self.send_link().await?;

        if scenario.view == View::Fit {
            self.pause(0).await?;
            let advice = planned.map(|(model, plan)| suggestions(scenario, model, plan));
            self.send(Part::Advice(advice.unwrap_or_default()));
            if scenario.tab == Tab::TradeOffs {
                self.pause(0).await?;
                self.send(trade_offs(scenario, planned).await?);
            }
        }
        if scenario.view == View::Choose || self.waits_for_pick() {
            comparing::compare_all(self).await?.await?;
        }
        if scenario.view == View::Choose {
            choosing::suggest_and_upgrade(self, planned).await?.await?;
        }
        if let (View::Fit, Some(model)) = (scenario.view, model) {
            self.plan_ahead(model).await?;
        }
        Ok(())
    }

    fn stops(&self, model: &Model) -> Vec<Tokens> {
        Stops::of(&self.question.scenario.launch, model.trained_context()).nearest_first()
    }

    fn plans(&self, model: &Model) -> Vec<Result<Plan, Refusal>> {
        let (scenario, mut plans) = (&self.question.scenario, self.session.plans.borrow_mut());
        let context = scenario.launch.context;
        plans.turn_to(scenario, &[self.stops(model), vec![context]].concat());
        let machines = scenario.hardware.machines().iter();
        machines
            .map(|choice| plans.get(model, choice.machine(), context))
            .collect()
    }

    /// With nothing else to do, plans for the slider's other stops, so that the table can follow it at once.
    async fn plan_ahead(&self, model: &Model) -> Result<(), Stop> {
        let plans = &self.session.plans;
        for context in self.stops(model) {
            for choice in self.question.scenario.hardware.machines() {
                let machine = choice.machine();
                if plans.borrow().find(&machine, context).is_none() {
                    self.pause(0).await?;
                    if self.session.is_reading() {
                        return Ok(());
                    }
                    plans.borrow_mut().get(model, machine, context).ok();
                }
            }
        }
        Ok(())
    }

    async fn send_link(&self) -> Result<(), Stop> {
        let (session, scenario) = (self.session, &self.question.scenario);
        let command = match scenario.command.as_str() {
            "" => SharedCommand::default(),
            text => pasting::share(text).await?,
        };
        // The files may have changed while a part was fetched.
        self.pause(0).await?;
        let (library, lines) = (session.library.borrow(), session.file_lines.borrow());
        self.send(Part::Link(encode_short(
            scenario, &command, &library, &lines,
        )));
        Ok(())
    }

    /// Every view follows the comparison's pick, until the user picks for themselves.
    fn waits_for_pick(&self) -> bool {
        let (scenario, library) = (&self.question.scenario, self.session.library.borrow());
        let follows = scenario.selection.model.is_none() || scenario.follows_pick();
        follows && library.candidates(scenario.selection).len() > 1
    }

    fn fit(&self, subject: &Subject, plans: &[Result<Plan, Refusal>], plan: Option<&Plan>) -> Fit {
        let (session, scenario, model) = (self.session, &self.question.scenario, &subject.model);
        Fit {
            model: ModelCard::of(
                scenario,
                &session.library.borrow(),
                model,
                plan.map(|plan| plan.launch.cache),
            ),
            rows: fit_rows(
                scenario,
                model,
                plans,
                &mut session.largest_contexts.borrow_mut(),
            ),
            chosen: plan.map(|plan| ChosenLaunch {
                report: LaunchReport::of(plan, &scenario.machine()),
                commands: Commands::of(scenario, subject, plan),
                bench_line: bench_line(scenario, plan),
            }),
        }
    }
}
