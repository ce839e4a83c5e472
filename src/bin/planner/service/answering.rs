//! Answers a question part by part, the most urgent first, and gives up as soon as there is a newer one.

use gloo::timers::future::TimeoutFuture;
use headroom::link::encode_short;
use headroom::report::{
    Commands, Export, LaunchReport, ModelCard, TradeOffs, bench_line, fit_rows, suggestions,
};
use headroom::scenario::{Scenario, Subject, Tab, View};
use headroom::{Model, Plan, Refusal};

use super::session::Session;
use super::{choosing, comparing, pasting};
use crate::protocol::messages::{ChosenLaunch, Fit, Part, Question, Reply};

/// A newer question has come, or the files have changed.
pub struct Obsolete;

pub struct Answering<'a> {
    pub session: &'a Session,
    pub question: Question,
    reply: &'a dyn Fn(Reply),
}

pub async fn answer(session: &Session, question: Question, reply: &dyn Fn(Reply)) {
    session.newest_question.set(question.number);
    let answering = Answering {
        session,
        question,
        reply,
    };
    answering.run().await.ok();
}

fn export(scenario: &Scenario, plan: Option<&Plan>) -> Part {
    Part::Export(plan.map(|plan| Export::of(scenario, plan)))
}

fn trade_offs(scenario: &Scenario, planned: Option<(&Model, &Plan)>) -> Part {
    let (machine, wishes) = (scenario.machine(), scenario.wishes());
    let of = |(model, plan)| TradeOffs::of(model, &machine, &wishes, plan);
    Part::TradeOffs(planned.map(of))
}

impl Answering<'_> {
    pub fn send(&self, part: Part) {
        (self.reply)(Reply::Answer(self.question.number, Box::new(part)));
    }

    /// Lets other messages in, one of which may make the question obsolete.
    pub async fn pause(&self) -> Result<(), Obsolete> {
        TimeoutFuture::new(0).await;
        let is_newest = self.session.newest_question.get() == self.question.number;
        let is_current = is_newest && self.session.edition.get() == self.question.edition;
        if is_current { Ok(()) } else { Err(Obsolete) }
    }

    async fn run(&self) -> Result<(), Obsolete> {
        self.pause().await?;
        let (session, scenario) = (self.session, &self.question.scenario);
        let before = session.answered.replace(scenario.clone());
        if before.selection != scenario.selection || before.local != scenario.local {
            session.model_has_changed();
        }

        let subject = session
            .library
            .borrow()
            .subject(scenario.selection, &scenario.local);
        let model = subject.as_ref().map(|subject| &subject.model);
        let plans = model.map(|model| scenario.plans(model)).unwrap_or_default();
        let plan = plans
            .get(scenario.hardware.chosen_index())
            .and_then(|plan| plan.as_ref().ok());
        let planned = model.zip(plan);
        let fit = |subject| Box::new(self.fit(subject, &plans, plan));
        self.send(Part::Fit(subject.as_ref().map(fit)));

        self.pause().await?;
        let copyable = match (scenario.view, scenario.tab) {
            (View::Check, _) => Some(pasting::check(session, scenario, model)),
            (View::Fit, Tab::Export) => Some(export(scenario, plan)),
            _ => None,
        };
        if let Some(part) = copyable {
            self.send(part);
        }
        self.send(Part::Link(encode_short(
            scenario,
            &session.library.borrow(),
            &session.file_lines.borrow(),
        )));

        if scenario.view == View::Fit {
            self.pause().await?;
            let advice = planned.map(|(model, plan)| suggestions(scenario, model, plan));
            self.send(Part::Advice(advice.unwrap_or_default()));
            if scenario.tab == Tab::TradeOffs {
                self.pause().await?;
                self.send(trade_offs(scenario, planned));
            }
        }
        if scenario.view == View::Choose || self.waits_for_pick() {
            comparing::compare_all(self).await?;
        }
        if scenario.view == View::Choose {
            choosing::suggest(self).await?;
            choosing::look_for_upgrades(self, planned).await?;
        }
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
