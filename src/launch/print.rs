//! A launch as flags. Each option that memory depends on is spelled out, so that a changed default cannot change it.

use std::fmt::Display;

use super::{Devices, Flag, Launch, LoadMode, Override};

#[derive(Default)]
struct Flags(Vec<Flag>);

impl Flags {
    fn put(&mut self, spelling: &str, value: &dyn Display) {
        self.0.push(Flag::with(spelling, value));
    }

    fn put_some(&mut self, spelling: &str, value: Option<&dyn Display>) {
        self.0
            .extend(value.map(|value| Flag::with(spelling, value)));
    }

    fn put_devices(&mut self, spelling: &str, devices: &Devices) {
        if let Devices::Listed(gpus) = devices {
            let names = gpus
                .iter()
                .map(ToString::to_string)
                .collect::<Vec<_>>()
                .join(",");
            self.put(spelling, if gpus.is_empty() { &"none" } else { &names });
        }
    }

    fn switch(&mut self, spelling: &str, on: bool) {
        self.0.extend(on.then(|| Flag::switch(spelling)));
    }
}

fn shown<T: Display>(value: &Option<T>) -> Option<&dyn Display> {
    value.as_ref().map(|value| value as &dyn Display)
}

impl LoadMode {
    /// The same mode in a build from before `--load-mode`.
    pub(super) fn switches(self) -> &'static [&'static str] {
        match self {
            Self::Mapped => &["--mmap"],
            Self::Loaded => &["--no-mmap"],
            Self::Locked => &["--no-mmap", "--mlock"],
            Self::MappedLocked => &["--mmap", "--mlock"],
            Self::Direct => &["--direct-io"],
        }
    }
}

impl Launch {
    /// The arguments, without the program's name.
    pub fn argv(&self) -> Vec<String> {
        self.flags().iter().flat_map(Flag::words).cloned().collect()
    }

    pub fn flags(&self) -> Vec<Flag> {
        let mut flags = Flags::default();
        flags.put_some("-m", shown(&self.model));
        flags.put_some("--mmproj", shown(&self.projector));
        flags.switch("--no-mmproj-offload", !self.projector_on_gpu);
        flags.put_some("--image-max-tokens", shown(&self.image_max_tokens));
        flags.put("-c", &self.context.0);
        self.put_placement(&mut flags);
        self.put_cache(&mut flags);
        self.put_speculation(&mut flags);
        self.put_host_memory(&mut flags);
        flags.put("--fit", if self.fit { &"on" } else { &"off" });
        flags.0.extend(self.kept.iter().cloned());
        flags.0
    }

    fn put_placement(&self, flags: &mut Flags) {
        flags.put_some("-ngl", shown(&self.gpu_layers));
        for rule in &self.overrides {
            match (rule, flags.0.last_mut()) {
                (Override::Experts(blocks), _) => flags.put("--n-cpu-moe", blocks),
                (Override::AllExperts, _) => flags.switch("--cpu-moe", true),
                (Override::FeedForward(blocks), _) => flags.put("--n-cpu-ffn", blocks),
                (Override::Pattern(pattern), Some(last)) if last.name == "--override-tensor" => {
                    last.values[0] += &format!(",{pattern}");
                }
                (Override::Pattern(pattern), _) => flags.put("--override-tensor", pattern),
            }
        }
        flags.put_devices("--device", &self.devices);
        if self.single_gpu {
            flags.put("--split-mode", &"none");
        }
        if self.single_gpu || self.main_gpu > 0 {
            flags.put("--main-gpu", &self.main_gpu);
        }
        if !self.tensor_split.is_empty() {
            flags.put("--tensor-split", &self.tensor_split.join(","));
        }
        flags.switch("--no-kv-offload", !self.cache_on_gpu);
        flags.switch("--no-op-offload", !self.op_offload);
    }

    fn put_cache(&self, flags: &mut Flags) {
        flags.put("-ctk", &self.cache.k);
        flags.put("-ctv", &self.cache.v);
        flags.put("-fa", &self.flash_attention);
        flags.switch("--swa-full", self.full_window_cache);
        flags.put("-np", &self.slots);
        flags.switch("--kv-unified", self.unified);
        flags.put("-b", &self.batch);
        flags.put("-ub", &self.ubatch);
    }

    fn put_speculation(&self, flags: &mut Flags) {
        let speculation = &self.speculation;
        if !speculation.is_on() {
            return;
        }
        if !speculation.kinds.is_empty() {
            flags.put("--spec-type", &speculation.kinds.join(","));
        }
        if let Some(path) = &speculation.draft_model {
            flags.put("--model-draft", path);
            flags.put("-ngld", &speculation.draft_gpu_layers);
            flags.put_devices(
                "--spec-draft-device",
                speculation.draft_devices.as_ref().unwrap_or(&Devices::All),
            );
        }
        flags.put("--spec-draft-n-max", &speculation.length);
        flags.put("-ctkd", &speculation.cache.k);
        flags.put("-ctvd", &speculation.cache.v);
        flags.put_some("--spec-draft-n-ubatch", shown(&speculation.ubatch));
    }

    fn put_host_memory(&self, flags: &mut Flags) {
        if self.engine.quirks().has_load_mode {
            flags.put("--load-mode", &self.load_mode.key());
        } else {
            flags
                .0
                .extend(self.load_mode.switches().iter().copied().map(Flag::switch));
        }
        flags.switch("--no-repack", !self.repack);
        flags.put("--cache-ram", &self.cache_ram_mib.map_or(-1, i64::from));
        flags.put("--ctx-checkpoints", &self.checkpoints);
    }
}
