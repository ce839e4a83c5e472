//! The page's state, and what follows from it.

use std::sync::Arc;

use headroom::export::{DEFAULT_PROGRAM, Job};
use headroom::hardware::{PasteError, Pinning, Report};
use headroom::link::{self, Choices, Key, Scope, Settings};
use headroom::plan::largest_context;
use headroom::{Machine, Model, Plan, Refusal, Tokens, Wishes};

use crate::browser;
use crate::comparing::Comparison;
use crate::shelf::{Item, Selection, Shelf};
use crate::signal::{Signal, effect};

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
#[derive(Clone, Default, PartialEq)]
pub struct Setup {
    pub machines: Vec<Machine>,
    pub wishes: Wishes,
}

/// One pointer, as every handler keeps a copy.
pub type Page = &'static State;

pub struct State {
    pub settings: Signal<Settings>,
    pub shelf: Signal<Shelf>,
    pub status: Signal<Status>,
    pub scratch: Signal<Scratch>,
    pub comparison: Signal<Comparison>,
    /// The count of the slider's moves since it was last at rest. Slow work waits for 0.
    pub sliding: Signal<u32>,
    pub choices: Signal<Choices>,
    pub selection: Signal<Selection>,
    pub setup: Signal<Setup>,
    /// The chosen row of the fit table.
    pub row: Signal<usize>,
    pub command: Signal<String>,
    pub model: Signal<Option<Arc<Model>>>,
    /// One for each machine.
    pub plans: Signal<Vec<Result<Plan, Refusal>>>,
    pub largest_contexts: Signal<Vec<Option<Tokens>>>,
}

fn saved_settings() -> Settings {
    let mut settings = Settings::default();
    settings.read(&browser::saved(), Scope::is_saved);
    settings
}

impl State {
    pub fn open() -> Page {
        let (settings, shelf) = (Signal::new(saved_settings()), Signal::new(Shelf::default()));
        let choices = Signal::derived(move || Choices::read(&settings.read()));
        let selection = Signal::derived(move || Selection::of(&settings.read()));
        let model = Signal::derived(move || {
            let (shelf, selection) = (shelf.read(), selection.read());
            shelf
                .assemble(shelf.chosen(&selection)?, &selection)
                .map(Arc::new)
        });
        let setup = Signal::derived(move || {
            let Choices {
                wishes, machines, ..
            } = &*choices.read();
            let context = if wishes.extends_context {
                wishes.context
            } else {
                Tokens(0)
            };
            Setup {
                machines: machines.clone(),
                wishes: wishes.sizing_only().with_context(context),
            }
        });
        let state = Self {
            status: Signal::new(Default::default()),
            scratch: Signal::new(Default::default()),
            comparison: Signal::new(Default::default()),
            sliding: Signal::new(Default::default()),
            row: Signal::derived(move || {
                settings
                    .read()
                    .get(Key::Row)
                    .parse()
                    .unwrap_or(0)
                    .min(choices.read().machines.len() - 1)
            }),
            command: Signal::derived(move || settings.read().get(Key::Command).into()),
            plans: Signal::derived(move || {
                let (Some(model), choices) = (model.get(), choices.read()) else {
                    return Vec::new();
                };
                choices
                    .machines
                    .iter()
                    .map(|machine| headroom::plan(&model, machine, &choices.wishes))
                    .collect()
            }),
            largest_contexts: Signal::derived(move || {
                let (Some(model), setup) = (model.get(), setup.read()) else {
                    return Vec::new();
                };
                setup
                    .machines
                    .iter()
                    .map(|machine| largest_context(&model, machine, &setup.wishes))
                    .collect()
            }),
            settings,
            shelf,
            choices,
            selection,
            setup,
            model,
        };
        let page: Page = Box::leak(Box::new(state));
        page.open_link();
        browser::on_window("hashchange", Box::new(move |_| page.open_link()));
        effect(Box::new(move |is_first| page.write_link(is_first)));
        page
    }

    fn write_link(&'static self, is_first: bool) {
        let (settings, shelf) = (self.settings.read(), self.shelf.read());
        let is_busy = self.sliding.get() > 0 || self.status.read().progress.is_some();
        // The address that the page was opened with stays, even a damaged one, until something changes.
        if !is_busy && !is_first {
            let files: Vec<&str> = shelf
                .items
                .iter()
                .map(|item| item.link_text.as_str())
                .collect();
            browser::set_fragment(&link::encode(&settings, &files));
        }
    }

    fn open_link(&'static self) {
        let fragment = browser::fragment();
        if !link::is_link(&fragment) {
            return;
        }
        let opened = link::decode(&fragment)
            .map_err(|error| error.to_string())
            .and_then(|(settings, files)| {
                Ok((
                    settings,
                    files
                        .into_iter()
                        .map(Item::new)
                        .collect::<Result<Vec<_>, _>>()?,
                ))
            });
        match opened {
            Ok((mut settings, items)) => {
                crate::loading::cancel(self);
                settings.read(&browser::saved(), |scope| !scope.is_shared());
                *self.settings.write() = settings;
                self.shelf.write().replace(items);
                self.scratch.write().rejected.clear();
                self.status.write().errors.clear();
            }
            Err(message) => self.status.write().errors = vec![message],
        }
    }

    pub fn get(&'static self, key: Key) -> String {
        self.settings.read().get(key).into()
    }

    /// Takes a value, or keeps it in its field with the reason why not.
    pub fn set(&'static self, key: Key, value: &str) {
        let mut changed = self.settings.read_untracked().clone();
        changed.set(key, value);
        let problem = Choices::read(&changed)
            .problems
            .into_iter()
            .find(|(other, _)| *other == key);
        if self
            .scratch
            .read_untracked()
            .rejected
            .iter()
            .any(|(other, ..)| *other == key)
        {
            self.scratch
                .write()
                .rejected
                .retain(|(other, ..)| *other != key);
        }
        if let Some((_, why)) = problem {
            return self.scratch.write().rejected.push((key, value.into(), why));
        }
        *self.settings.write() = changed;
        // Only what the user changes is saved, so a friend's link does not replace their own machine.
        if key.scope().is_saved() {
            let mut saved = saved_settings();
            saved.set(key, value);
            browser::save(&saved.write(Scope::is_saved));
        }
    }

    pub fn slide_to(&'static self, context: Tokens) {
        *self.sliding.write() += 1;
        self.set(Key::Context, &context.0.to_string());
        let moves = *self.sliding.read_untracked();
        browser::spawn(Box::pin(async move {
            browser::sleep(SLIDER_REST_MS).await;
            if *self.sliding.read_untracked() == moves {
                *self.sliding.write() = 0;
            }
        }));
    }

    pub fn complain(&'static self, message: String) {
        self.status.write().errors.push(message);
    }

    /// Drops the files, and the settings that belong to them.
    pub fn clear_shelf(&'static self, for_example: bool) {
        self.shelf.write().replace(Vec::new());
        [Key::Model, Key::Projector, Key::Draft, Key::Mtp]
            .into_iter()
            .for_each(|key| self.set(key, ""));
        self.set(Key::Example, if for_example { "1" } else { "" });
    }

    pub fn machine(&'static self) -> Machine {
        self.setup.read().machines[self.row.get()].clone()
    }

    /// The chosen row's plan.
    pub fn plan(&'static self) -> Option<Plan> {
        self.plans
            .read()
            .get(self.row.get())?
            .as_ref()
            .ok()
            .cloned()
    }

    pub fn job(&'static self, plan: &Plan, pinning: Option<&Pinning>) -> Job {
        let program = self.get(Key::Program);
        Job::new(
            plan,
            Some(program.trim().trim_matches('"'))
                .filter(|path| !path.is_empty())
                .unwrap_or(DEFAULT_PROGRAM),
            pinning,
        )
    }

    /// The CPU's pinning, once the user has said which it is: a wrong list is worse than none.
    pub fn known_pinning(&'static self) -> Option<Pinning> {
        let cpu = &self.choices.read().cpu;
        (!cpu.is_assumed).then(|| cpu.pinning.clone())
    }
}
