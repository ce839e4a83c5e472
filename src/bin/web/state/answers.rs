//! Asks the worker about each new scenario, and keeps the parts of its answer.

use gloo::timers::future::TimeoutFuture;
use headroom::report::{CheckReport, ComparisonFormat, Explanation, Export, Suggestion, TradeOffs};
use leptos::prelude::*;

use super::Page;
use crate::protocol::messages::{
    ChosenLaunch, Compared, Fit, Part, Question, Reply, Request, Shelved, Upgrades,
};

const POLL_MS: u32 = 10;

/// A part stays on the screen until its successor arrives.
#[derive(Clone, Copy, Default)]
pub struct Answers {
    pub fit: RwSignal<Option<Fit>>,
    pub check: RwSignal<Option<CheckReport>>,
    pub explanation: RwSignal<Option<Explanation>>,
    pub export: RwSignal<Option<Export>>,
    pub advice: RwSignal<Vec<Suggestion>>,
    pub trade_offs: RwSignal<Option<TradeOffs>>,
    pub comparison: RwSignal<Compared>,
    pub shelf: RwSignal<Shelved>,
    pub upgrades: RwSignal<Upgrades>,
    pub fragment: RwSignal<String>,
    /// The number of the newest question, and of the last ones that got their link and their advice.
    asked: RwSignal<u32>,
    linked: RwSignal<u32>,
    advised: RwSignal<u32>,
}

impl Answers {
    /// A part of the chosen machine's launch, if there is one.
    pub fn launch<T>(self, part: impl FnOnce(&ChosenLaunch) -> T) -> Option<T> {
        self.fit.read().as_ref()?.chosen.as_ref().map(part)
    }

    pub fn is_pending(self) -> bool {
        self.linked.get() != self.asked.get()
    }

    /// Whether the advice is for another scenario than the present one.
    pub fn is_advice_outdated(self) -> bool {
        self.advised.get() != self.asked.get()
    }

    /// Waits until all that can be copied is for the present scenario.
    pub async fn settled(self) {
        while untrack(|| self.is_pending()) {
            TimeoutFuture::new(POLL_MS).await;
        }
    }
}

impl Page {
    pub(super) fn keep_asking(self) {
        let line = self.worker.line(move |reply| match reply {
            // While the slider moves, a table that is one move behind is better than one that stands still.
            Reply::Answer(number, part)
                if number == self.answers.asked.get_untracked()
                    || matches!(*part, Part::Fit(_)) =>
            {
                self.take(number, *part);
            }
            _ => {}
        });
        Effect::new(move || {
            let (scenario, edition) = (self.scenario.get(), self.files.read().edition);
            let number = self.answers.asked.get_untracked() + 1;
            self.answers.asked.set(number);
            let comparison_lines = self.comparison_lines.get();
            line.send(Request::Ask(Box::new(Question {
                number,
                edition,
                scenario,
                comparison_lines,
            })));
        });
    }

    fn take(self, number: u32, part: Part) {
        let answers = self.answers;
        match part {
            Part::Fit(fit) => answers.fit.set(fit.map(|fit| *fit)),
            Part::Check(check, explanation) => {
                answers.check.set(check.map(|check| *check));
                answers
                    .explanation
                    .set(explanation.map(|explanation| *explanation));
            }
            Part::Export(export) => answers.export.set(export),
            Part::TradeOffs(trade_offs) => answers.trade_offs.set(trade_offs),
            Part::Link(fragment) => {
                self.write_address(&fragment);
                answers.fragment.set(fragment);
                answers.linked.set(number);
            }
            Part::Advice(advice) => {
                answers.advice.set(advice);
                answers.advised.set(number);
            }
            Part::Shelf(shelved) => answers.shelf.set(shelved),
            Part::Upgrades(upgrades) => answers.upgrades.set(upgrades),
            Part::Comparison(compared) => {
                if let Some(pick) = &compared.table.pick
                    && compared.is_complete
                    && compared.table.file_count > 1
                {
                    self.edit(|scenario| scenario.follow(pick.choice));
                }
                answers.comparison.set(compared);
            }
        }
    }

    pub async fn write_comparison(self, format: ComparisonFormat) -> String {
        match self
            .worker
            .ask(Request::WriteComparison(format, Box::new(self.scenario())))
            .next()
            .await
        {
            Some(Reply::Written(text)) => text,
            _ => String::new(),
        }
    }
}
