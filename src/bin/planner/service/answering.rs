//! Answers a question part by part, the most urgent first, and gives up as soon as there is a newer one.

use std::rc::Rc;

use gloo::timers::future::TimeoutFuture;
use headroom::pasted::is_log;
use headroom::report::{
    CheckReport, Commands, Explanation, Export, LaunchReport, ModelCard, TradeOffs, bench_line,
    fit_rows, suggestions,
};
use headroom::scenario::{Scenario, Subject, Tab, View};
use headroom::{Model, Plan, Refusal, link};

use super::choosing::fetch_shelf;
use super::messages::{ChosenLaunch, Compared, Fit, Part, Question, Reply, Shelved, Upgrades};
use super::session::Session;

/// After this long without another context, the slider is at rest. Until then only the table is worked out.
const SLIDER_REST_MS: u32 = 150;
/// How often a comparison that is still being worked out is shown.
const COMPARISON_REDRAW_MS: f64 = 400.0;

struct Answering<F> {
    session: Rc<Session>,
    question: Question,
    reply: F,
}

pub async fn answer(session: Rc<Session>, question: Question, reply: impl Fn(Reply)) {
    session.newest_question.set(question.number);
    Answering {
        session,
        question,
        reply,
    }
    .run()
    .await;
}

impl<F: Fn(Reply)> Answering<F> {
    fn send(&self, part: Part) {
        (self.reply)(Reply::Answer(self.question.number, Box::new(part)));
    }

    /// Lets other messages in. `None` if one of them has made the question obsolete.
    async fn pause(&self, milliseconds: u32) -> Option<()> {
        TimeoutFuture::new(milliseconds).await;
        let is_newest = self.session.newest_question.get() == self.question.number;
        (is_newest && self.session.edition.get() == self.question.edition).then_some(())
    }

    async fn run(&self) -> Option<()> {
        self.pause(0).await?;
        let (session, scenario) = (&self.session, &self.question.scenario);
        let mut before = session.answered.replace(scenario.clone());
        if before.selection != scenario.selection {
            session.largest_contexts.take();
        }
        let has_new_context = before.launch.context != scenario.launch.context;
        before.launch.context = scenario.launch.context;
        let is_sliding = has_new_context && before == *scenario;

        let subject = session
            .library
            .borrow()
            .subject(scenario.selection, &scenario.local);
        let model = subject.as_ref().map(|subject| &subject.model);
        let plans = model.map(|model| scenario.plans(model)).unwrap_or_default();
        let plan = plans
            .get(scenario.hardware.chosen_index())
            .and_then(|plan| plan.as_ref().ok());
        self.send(Part::Fit(
            subject
                .as_ref()
                .map(|subject| Box::new(self.fit(subject, &plans, plan))),
        ));

        self.pause(if is_sliding { SLIDER_REST_MS } else { 0 })
            .await?;
        if scenario.view == View::Check {
            self.send(self.check(model));
        }
        self.send(Part::Link(link::encode_short(
            scenario,
            &session.library.borrow(),
            &session.file_lines.borrow(),
        )));

        if scenario.view == View::Fit {
            let planned = model.zip(plan);
            self.pause(0).await?;
            self.send(Part::Advice(
                planned
                    .map(|(model, plan)| suggestions(scenario, model, plan))
                    .unwrap_or_default(),
            ));
            if scenario.tab == Tab::TradeOffs {
                self.pause(0).await?;
                let trade_offs = |(model, plan)| {
                    TradeOffs::of(model, &scenario.machine(), &scenario.wishes(), plan)
                };
                self.send(Part::TradeOffs(planned.map(trade_offs)));
            }
        }
        // The other views follow the comparison's pick too, until the user picks for themselves.
        if scenario.view == View::Choose
            || scenario.selection.model.is_none()
            || scenario.follows_pick()
        {
            self.compare(scenario).await?;
        }
        if scenario.view == View::Choose {
            self.suggest(scenario).await?;
            self.look_for_upgrades(scenario, model.zip(plan)).await?;
        }
        Some(())
    }

    fn fit(&self, subject: &Subject, plans: &[Result<Plan, Refusal>], plan: Option<&Plan>) -> Fit {
        let (session, scenario, model) = (&self.session, &self.question.scenario, &subject.model);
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
                export: Export::of(scenario, plan),
                bench_line: bench_line(scenario, plan),
            }),
        }
    }

    async fn suggest(&self, scenario: &Scenario) -> Option<()> {
        let failure = |why: String| Shelved {
            problem: Some(why),
            is_complete: true,
            ..Shelved::default()
        };
        let choosing = &self.session.choosing;
        if choosing.borrow().shelf.is_none() {
            match fetch_shelf(&self.question.shelf_url).await {
                Ok(shelf) => choosing.borrow_mut().shelf = Some(shelf),
                Err(why) => {
                    self.send(Part::Shelf(failure(why)));
                    return Some(());
                }
            }
        }
        loop {
            self.pause(0).await?;
            let shelved = choosing
                .borrow_mut()
                .step(scenario)
                .unwrap_or_else(|why| failure(why.to_string()));
            let is_complete = shelved.is_complete;
            self.send(Part::Shelf(shelved));
            if is_complete {
                return Some(());
            }
        }
    }

    async fn look_for_upgrades(
        &self,
        scenario: &Scenario,
        planned: Option<(&headroom::Model, &Plan)>,
    ) -> Option<()> {
        loop {
            self.pause(0).await?;
            let upgrades = match planned {
                Some((model, plan)) => self
                    .session
                    .upgrading
                    .borrow_mut()
                    .step(scenario, model, plan),
                None => Upgrades {
                    report: None,
                    is_complete: true,
                },
            };
            let is_complete = upgrades.is_complete;
            self.send(Part::Upgrades(upgrades));
            if is_complete {
                return Some(());
            }
        }
    }

    fn check(&self, model: Option<&Model>) -> Part {
        let scenario = &self.question.scenario;
        if scenario.command.trim().is_empty() {
            return Part::Check(None, None);
        }
        let report = match is_log(&scenario.command).then(|| Explanation::of(scenario, model)) {
            Some(Ok(explanation)) => return Part::Check(None, Some(Box::new(explanation))),
            Some(Err(why)) => CheckReport {
                error: Some(why),
                ..CheckReport::default()
            },
            None => CheckReport::of(scenario, &self.session.library.borrow()),
        };
        Part::Check(Some(Box::new(report)), None)
    }

    async fn compare(&self, scenario: &Scenario) -> Option<()> {
        let (comparing, library) = (&self.session.comparing, &self.session.library);
        comparing.borrow_mut().turn_to(scenario, &library.borrow());
        let mut shown_at = 0.0;
        loop {
            let is_complete = comparing.borrow_mut().step(&library.borrow()).is_none();
            if is_complete || js_sys::Date::now() - shown_at > COMPARISON_REDRAW_MS {
                let (sort, lines) = (
                    Some(scenario.comparison.sort),
                    self.question.comparison_lines,
                );
                let table = comparing.borrow().table(sort, lines);
                self.send(Part::Comparison(Compared { table, is_complete }));
                shown_at = js_sys::Date::now();
            }
            if is_complete {
                return Some(());
            }
            self.pause(0).await?;
        }
    }
}
