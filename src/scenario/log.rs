//! The machine and the settings that a server's log shows.

use super::{Batch, MachineChoice, Scenario};
use crate::backend::Backend;
use crate::engine::CacheType;
use crate::hardware::{GpuSpec, System};
use crate::launch::{MAX_GPUS, MAX_SLOTS};
use crate::pasted::{Log, LoggedGpu, backend_of};
use crate::units::Tokens;

/// The cards of a log, if it has any and Headroom can size them all. `expected` are those that the user has named.
pub fn cards_in(log: &Log, expected: &[GpuSpec]) -> Option<Vec<GpuSpec>> {
    let spec = |(index, gpu): (usize, &LoggedGpu)| {
        gpu.spec(expected.get(index).and_then(GpuSpec::known_card))
    };
    let cards = log.gpus.iter().enumerate().map(spec);
    let cards: Vec<GpuSpec> = cards.collect::<Option<_>>()?;
    (1..=MAX_GPUS).contains(&cards.len()).then_some(cards)
}

/// Whether the machine runs the back end whose devices the log names. ROCm prints CUDA's messages.
fn may_be_from(log: &Log, machine: &MachineChoice) -> bool {
    let failed = log.failure.iter().flat_map(|failure| &failure.device);
    let devices = log.buffers.keys().chain(failed);
    let mut backends = devices.filter_map(|device| backend_of(device));
    let runs = |backend| machine.backends().contains(&backend);
    backends.all(|backend| runs(backend) || (backend == Backend::Cuda && runs(Backend::Rocm)))
}

impl Scenario {
    /// With the log's machine and settings, if its machine is known. One that names no card is taken to be from the
    /// chosen machine.
    pub fn for_log(&self, log: &Log) -> Option<Self> {
        let is_known = if log.gpus.is_empty() {
            may_be_from(log, self.hardware.chosen())
        } else {
            cards_in(log, &[]).is_some()
        };
        let mut logged = self.clone();
        logged.take_log(log);
        is_known.then_some(logged)
    }

    /// Adds the log's machine as a what-if row, and takes its settings. What the log does not say stays as it is.
    pub fn take_log(&mut self, log: &Log) {
        self.take_machine(log);
        self.take_settings(log);
    }

    fn take_machine(&mut self, log: &Log) {
        let chosen = self.hardware.chosen();
        let Some(gpus) = cards_in(log, &chosen.gpus) else {
            return;
        };
        let path = log.settings.model_path.as_deref().unwrap_or_default();
        let system = match chosen.system {
            _ if path.contains('\\') => System::Windows,
            System::Windows if path.starts_with('/') => System::LinuxHeadless,
            same => same,
        };
        // Other cards are another machine, of which only the log tells anything.
        let mut like = if chosen.gpus.is_empty() || chosen.has_cards(&gpus) {
            chosen.clone()
        } else {
            MachineChoice::new(Vec::new(), chosen.system)
        };
        like.correction.take_if(|_| chosen.gpus.is_empty());
        let around = like.with_gpus(gpus.clone());
        let system = if around.system.is_macos() || system.is_macos() {
            around.system
        } else {
            system
        };
        self.hardware.add(MachineChoice {
            gpus,
            backend: backend_of(&log.gpus[0].device).filter(|backend| *backend != Backend::Cuda),
            system,
            ram: log.ram.filter(|ram| !ram.is_zero()).unwrap_or(around.ram),
            reserve: None,
            is_what_if: true,
            ..like
        });
    }

    pub fn take_settings(&mut self, log: &Log) {
        self.set_app(log.app);
        let (launch, logged) = (&mut self.launch, &log.settings);
        launch.users = None;
        // A fork's log looks like that of the build that it started from.
        if let Some(engine) = logged.engine.filter(|_| !launch.engine.build().is_fork) {
            launch.set_engine(engine);
        }
        if let Some(tokens) = logged.whole_context() {
            launch.set_context(Some(Tokens(tokens.into()).min(Tokens::MAX)));
        }
        if let Some(slots) = logged.slots {
            launch.slots = slots.clamp(1, MAX_SLOTS);
            launch.splits_context = slots > 1 && logged.is_unified == Some(false);
        }
        // Ollama chooses the rest by itself.
        if log.app.is_some() {
            if let Some(prompt) = log.truncated_prompt() {
                let each = u64::from(prompt).next_power_of_two();
                launch.set_context(Some(
                    Tokens(each * u64::from(launch.slots)).min(Tokens::MAX),
                ));
            }
            return;
        }
        let exists = |kind: &CacheType| kind.exists_in(launch.engine);
        launch.cache_type_k = logged.cache_type_k.filter(exists).or(launch.cache_type_k);
        launch.cache_type_v = logged.cache_type_v.filter(exists).or(launch.cache_type_v);
        if let Some((batch, ubatch)) = logged.batch.zip(logged.ubatch) {
            // The defaults are nobody's choice, so a goal may still change them.
            let batch = format!("{batch}/{ubatch}").parse().ok();
            Batch::set(launch, batch.filter(|batch| *batch != Batch::default()));
        }
    }
}
