//! The models that stay loaded beside the main one.

use serde::{Deserialize, Serialize};

use super::{Library, MachineChoice, Scenario, Selection, Subject};
use crate::diagnostic::{Diagnostic, FileProblem};
use crate::engine::Flag;
use crate::hardware::Machine;
use crate::hub::RepositoryFile;
use crate::plan::{PORT, Place, Plan, Role, Wishes, add_server, plan_beside};
use crate::units::Tokens;

pub const MAX_BESIDE: usize = 6;
/// A model takes each group from the main one, unless it has a flag of that group itself.
const SHARED_FLAGS: [&[Flag]; 4] = [
    &[Flag::Host],
    &[Flag::ApiPrefix],
    &[Flag::ApiKey, Flag::ApiKeyFile],
    &[Flag::SslKeyFile, Flag::SslCertFile],
];

/// One such model, by the indices of its files in the library.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Beside {
    pub model: usize,
    pub projector: Option<usize>,
    /// `None` is one that suits its role.
    pub context: Option<Tokens>,
    pub place: Place,
}

impl Selection {
    pub fn beside(&self) -> impl Iterator<Item = Beside> + use<> {
        self.beside.into_iter().flatten()
    }

    pub fn set_beside(&mut self, models: impl IntoIterator<Item = Beside>) {
        let mut models = models.into_iter();
        self.beside = std::array::from_fn(|_| models.next());
    }

    /// A model that becomes the main one no longer stays beside it.
    pub fn with_main_once(mut self) -> Self {
        let main = self.model;
        self.set_beside(self.beside().filter(|it| Some(it.model) != main));
        self
    }

    pub fn is_beside(&self, model: usize) -> bool {
        self.beside().any(|it| it.model == model)
    }

    pub fn add_beside(&mut self, new: Beside) -> Result<(), FileProblem> {
        if self.model == Some(new.model) || self.is_beside(new.model) {
            return Err(FileProblem::LoadedTwice);
        }
        let free = self.beside.iter_mut().find(|it| it.is_none());
        *free.ok_or(FileProblem::TooManyBeside(MAX_BESIDE))? = Some(new);
        Ok(())
    }
}

/// Such a model, planned for one machine.
#[derive(Clone, Debug, PartialEq)]
pub struct Loaded {
    pub name: String,
    pub role: Role,
    pub plan: Result<Plan, Diagnostic>,
    pub origin: Option<RepositoryFile>,
    pub projector_origin: Option<RepositoryFile>,
}

impl Loaded {
    pub(super) fn take_from(&self, machine: &mut Machine) {
        if let Ok(plan) = &self.plan {
            add_server(machine, &plan.footprint, plan.launch.engine);
        }
        let fits = self.plan.as_ref().is_ok_and(|it| it.verdict.fits());
        machine.others.get_or_insert_default().is_in_doubt |= !fits;
    }
}

/// Such a model, with all that its launch has on any machine.
pub struct Wanted {
    subject: Subject,
    role: Role,
    wishes: Wishes,
    place: Place,
}

fn port_of(wishes: &Wishes) -> Option<u16> {
    wishes
        .flags
        .iter()
        .rfind(|it| it.is(Flag::Port))?
        .value()
        .parse()
        .ok()
}

impl Scenario {
    /// The main model's.
    pub fn port(&self) -> u16 {
        port_of(&self.wishes()).unwrap_or(PORT)
    }

    /// Each has the main model's build, address and keys, and a port of its own.
    pub fn wanted_beside(&self, library: &Library) -> Vec<Wanted> {
        let main = self.wishes();
        let mut ports = vec![self.port()];
        ports.extend(self.beside_wishes.iter().filter_map(port_of));
        let mut all = Vec::new();
        for (index, beside) in self.selection.beside().enumerate() {
            let selection = Selection {
                model: Some(beside.model),
                projector: beside.projector,
                ..Selection::default()
            };
            let Some(subject) = library.subject(selection, &self.local) else {
                continue;
            };
            let mut own = self.beside_wishes.get(index).cloned().unwrap_or_else(|| {
                let mut own = Wishes::default();
                own.set_context(beside.context);
                own
            });
            (own.engine, own.environment) = (main.engine, main.environment.clone());
            let given_port = port_of(&own);
            for group in SHARED_FLAGS {
                if !group.iter().any(|flag| own.sets(*flag)) {
                    let shared = main
                        .flags
                        .iter()
                        .filter(|it| group.iter().any(|flag| it.is(*flag)));
                    own.flags.extend(shared.cloned());
                }
            }
            let role = Role::of(&subject.model, &own);
            let mut wishes = role.complete(&subject.model, own);
            if given_port.is_none() {
                let after_main = (1..).map(|step| ports[0].wrapping_add(step).max(1024 + step));
                let mut free = port_of(&wishes).into_iter().chain(after_main);
                let port = free.find(|it| !ports.contains(it)).unwrap_or_default();
                wishes.flags.retain(|it| !it.is(Flag::Port));
                wishes.flags.push(Flag::Port.with(port));
                ports.push(port);
            }
            all.push(Wanted {
                subject,
                role,
                wishes,
                place: beside.place,
            });
        }
        all
    }
}

impl MachineChoice {
    /// Plans them one after the other, each in what those before it have left.
    pub fn with_models(&self, wanted: &[Wanted]) -> Self {
        let mut choice = Self {
            beside: Default::default(),
            ..self.clone()
        };
        let (mut machine, mut all) = (choice.machine(), Vec::new());
        machine.others.get_or_insert_default();
        for (index, it) in wanted.iter().enumerate() {
            let mut left = machine.clone();
            if it.wishes.engine.quirks().opens_every_card {
                // The servers that are planned later, the main one among them.
                let later = (wanted.len() - index) as u64;
                for gpu in &mut left.gpus {
                    gpu.others += gpu.context() * later;
                }
            }
            let model = &it.subject.model;
            let loaded = Loaded {
                name: model.stem().into(),
                role: it.role,
                plan: plan_beside(model, &left, &it.wishes, it.place).map_err(Into::into),
                origin: it.subject.origin.clone(),
                projector_origin: it.subject.projector_origin.clone(),
            };
            loaded.take_from(&mut machine);
            all.push(loaded);
        }
        choice.beside = all.into();
        choice
    }
}
