//! The page's state, and what follows from it.

use std::sync::Arc;

use headroom::export::{DEFAULT_PROGRAM, Job};
use headroom::hardware::{PasteError, Pinning, Report};
use headroom::link::{self, Choices, Key, Scope, Settings};
use headroom::plan::largest_context;
use headroom::{Machine, Model, Plan, Refusal, Tokens, Wishes};
use leptos::prelude::*;

use crate::browser;
use crate::comparing::Comparison;
use crate::shelf::{Item, Selection, Shelf};

/// After this long without a move, the slider is at rest.
const SLIDER_REST_MS: i32 = 150;

#[derive(Default)]
pub struct Status {
    pub errors: Vec<String>,
    /// The files read, and all of them.
    pub progress: Option<(usize, usize)>,
}

/// What is in fields and buttons, and is never saved or shared.
#[derive(Default)]
pub struct Scratch {
    pub source: String,
    pub token: String,
    pub card_search: String,
    pub hardware: String,
 pub report: Option<Result<Report, PasteError>>,
    /// Text that is not taken yet, with why. The figures stay those of the last good value.
    pub rejected: Vec<(Key, String, String)>,
    /// The button that was last pressed, and whether it copied.
    pub copied: Option<(String, bool)>,
    pub shows_all_rows: bool,
}

/// What the pictures and the largest context depend on. The slider does not change it.
#[derive(Clone, PartialEq)]
pub struct Setup {
    pub machines: Vec<Machine>,
    pub wishes: Wishes,
}

#[derive(Clone, Copy)]
pub struct Page {
    pub settings: RwSignal<Settings>,
    pub shelf: RwSignal<Shelf>,
    pub status: RwSignal<Status>,
    pub scratch: RwSignal<Scratch>,
    pub comparison: RwSignal<Comparison>,
    /// The count of the slider's moves since it was last at rest. Slow work waits for 0.
    pub sliding: RwSignal<u32>,
    pub choices: Memo<Choices>,
    pub selection: Memo<Selection>,
    pub setup: Memo<Setup>,
    /// The chosen row of the fit table.
    pub row: Memo<usize>,
pub command: Memo<String>,
    pub model: Memo<Option<Arc<Model>>>,
    /// One for each machine.
    pub plans: Memo<Vec<Result<Plan, Refusal>>>,
    pub largest_contexts: Memo<Vec<Option<Tokens>>>,
}

fn saved_settings() -> Settings {
    let mut settings = Settings::default();
    settings.read(&browser::saved(), Scope::is_saved);
    settings
}

impl Page {
    pub fn open() -> Self {
        let (settings, shelf) = (RwSignal::new(saved_settings()), RwSignal::new(Shelf::default()));
        let choices = Memo::new(move |_| Choices::read(&settings.read()));
        let selection = Memo::new(move |_| Selection::of(&settings.read()));
        let model = Memo::new(move |_| {
            let (shelf, selection) = (shelf.read(), selection.read());
            shelf.assemble(shelf.chosen(&selection)?, &selection).map(Arc::new)
        });
        let setup = Memo::new(move |_| {
            let Choices { wishes, machines, .. } = &*choices.read();
            let context = if wishes.extends_context { wishes.context } else { Tokens(0) };
            Setup { machines: machines.clone(), wishes: wishes.sizing_only().with_context(context) }
        });
        let page = Self {
            status: RwSignal::default(),
            scratch: RwSignal::default(),
            comparison: RwSignal::default(),
            sliding: RwSignal::default(),
            row: Memo::new(move |_| settings.read().get(Key::Row).parse().unwrap_or(0).min(choices.read().machines.len() - 1)),
            command: Memo::new(move |_| settings.read().get(Key::Command).into()),
plans: Memo::new(move |_| {
                let (Some(model), choices) = (model.get(), choices.read()) else { return Vec::new() };
                choices.machines.iter().map(|machine| headroom::plan(&model, machine, &choices.wishes)).collect()
            }),
            largest_contexts: Memo::new(move |_| {
                let (Some(model), setup) = (model.get(), setup.read()) else { return Vec::new() };
                setup.machines.iter().map(|machine| largest_context(&model, machine, &setup.wishes)).collect()
            }),
            settings,
            shelf,
            choices,
            selection,
            setup,
            model,
        };
        page.open_link();
        browser::on_window("hashchange", Box::new(move |_| page.open_link()));
        Effect::new(move |written: Option<()>| page.write_link(written.is_none()));
        page
    }

    fn write_link(self, is_first: bool) {
        let (settings, shelf) = (self.settings.read(), self.shelf.read());
        let is_busy = self.sliding.get() > 0 || self.status.read().progress.is_some();
        // The address that the page was opened with stays, even a damaged one, until something changes.
        if !is_busy && !is_first {
            let files: Vec<&str> = shelf.items.iter().map(|item| item.link_text.as_str()).collect();
            browser::set_fragment(&link::encode(&settings, &files));
        }
    }

    fn open_link(self) {
        let fragment = browser::fragment();
        if !link::is_link(&fragment) {
            return;
        }
        let opened = link::decode(&fragment).map_err(|error| error.to_string()).and_then(|(settings, files)| {
            Ok((settings, files.into_iter().map(Item::new).collect::<Result<Vec<_>, _>>()?))
        });
        match opened {
            Ok((mut settings, items)) => {
                crate::loading::cancel(self);
                settings.read(&browser::saved(), |scope| !scope.is_shared());
                self.settings.set(settings);
                self.shelf.update(|shelf| *shelf = Shelf { items, edition: shelf.edition + 1 });
                self.scratch.update(|scratch| scratch.rejected.clear());
                self.status.update(|status| status.errors.clear());
            }
            Err(message) => self.status.update(|status| status.errors = vec![message]),
        }
    }

    pub fn get(self, key: Key) -> String {
        self.settings.read().get(key).into()
    }

    /// Takes a value, or keeps it in its field with the reason why not.
    pub fn set(self, key: Key, value: &str) {
        let mut changed = self.settings.get_untracked();
        changed.set(key, value);
        let problem = Choices::read(&changed).problems.into_iter().find(|(other, _)| *other == key);
        self.scratch.maybe_update(|scratch| {
            let had_problem = scratch.rejected.iter().any(|(other, ..)| *other == key);
            scratch.rejected.retain(|(other, ..)| *other != key);
            scratch.rejected.extend(problem.clone().map(|(_, why)| (key, value.into(), why)));
            had_problem || problem.is_some()
        });
        if problem.is_some() {
            return;
        }
        self.settings.set(changed);
        // Only what the user changes is saved, so a friend's link does not replace their own machine.
        if key.scope().is_saved() {
            let mut saved = saved_settings();
            saved.set(key, value);
            browser::save(&saved.write(Scope::is_saved));
        }
    }

    pub fn slide_to(self, context: Tokens) {
        self.sliding.update(|moves| *moves += 1);
        self.set(Key::Context, &context.0.to_string());
        let moves = self.sliding.get_untracked();
        browser::spawn(Box::pin(async move {
            browser::sleep(SLIDER_REST_MS).await;
            if self.sliding.get_untracked() == moves {
                self.sliding.set(0);
            }
        }));
    }

    pub fn complain(self, message: String) {
        self.status.update(|status| status.errors.push(message));
    }

    /// Drops the files, and the settings that belong to them.
    pub fn clear_shelf(self, for_example: bool) {
        self.shelf.update(|shelf| *shelf = Shelf { items: Vec::new(), edition: shelf.edition + 1 });
        [Key::Model, Key::Projector, Key::Draft, Key::Mtp].into_iter().for_each(|key| self.set(key, ""));
        self.set(Key::Example, if for_example { "1" } else { "" });
    }

    pub fn machine(self) -> Machine {
        self.setup.read().machines[self.row.get()].clone()
    }

    /// The chosen row's plan.
    pub fn plan(self) -> Option<Plan> {
        self.plans.read().get(self.row.get())?.as_ref().ok().cloned()
    }

    pub fn job(self, plan: &Plan, pinning: Option<&Pinning>) -> Job {
        let program = self.get(Key::Program);
        Job::new(plan, Some(program.trim().trim_matches('"')).filter(|path| !path.is_empty()).unwrap_or(DEFAULT_PROGRAM), pinning)
    }

    /// The CPU's pinning, once the user has said which it is: a wrong list is worse than none.
    pub fn known_pinning(self) -> Option<Pinning> {
        let cpu = &self.choices.read().cpu;
        (!cpu.is_assumed).then(|| cpu.pinning.clone())
    }
}
