//! The lines that give a launch's settings away.

use super::Log;
use crate::engine::CacheType;
use crate::pasted::scan::{after, between, count_after, last_word, mib_after};
use crate::units::Bytes;

/// What the log does not say is `None`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LoggedSettings {
    /// As printed, with its folders.
    pub model_path: Option<String>,
    /// Over all slots.
    pub context: Option<u32>,
    pub slot_context: Option<u32>,
    pub slots: Option<u32>,
    pub is_unified: Option<bool>,
    pub batch: Option<u32>,
    pub ubatch: Option<u32>,
    pub cache_type_k: Option<CacheType>,
    pub cache_type_v: Option<CacheType>,
    pub flash_attention: Option<bool>,
    /// The layers on GPUs, the output among them.
    pub gpu_layers: Option<u32>,
    pub layers: Option<u32>,
    /// Whether the build has `--load-mode`, and not `--mmap`.
    pub has_load_mode: Option<bool>,
    /// What `--fit` found the launch to need of all GPUs, before any change.
    pub projected: Option<Bytes>,
    /// What it found free on them.
    pub projected_free: Option<Bytes>,
    /// Whether the command stands above the log, and has given what that does not say.
    pub has_command: bool,
    /// The layers of all KV caches.
    pub(super) cached_layers: u32,
    /// The graph's splits for a prompt, and for one token.
    pub(super) splits: Option<[u32; 2]>,
}

impl LoggedSettings {
    /// `--ctx-size`. A quiet log gives only a slot's.
    pub fn whole_context(&self) -> Option<u32> {
        let streams = match self.is_unified {
            Some(false) => self.slots.unwrap_or(1),
            _ => 1,
        };
        let of_slots = self.slot_context.and_then(|each| each.checked_mul(streams));
        self.context.or(of_slots).filter(|tokens| *tokens > 0)
    }
}

impl Log {
    pub(super) fn read_setting(&mut self, line: &str) -> Option<()> {
        // A draft prints its own settings, and the server's come after them.
        let before = self.settings.clone();
        if !self.is_loading_companion {
            self.settings.read_model(line);
            self.settings.read_context(line);
            self.settings.read_cache(line);
        }
        self.settings.read_server(line);
        (self.settings != before).then_some(())
    }
}

fn set<T>(setting: &mut Option<T>, value: Option<T>) {
    if value.is_some() {
        *setting = value;
    }
}

fn is_on(word: &str) -> Option<bool> {
    let word = word.trim_start_matches('\'');
    let is_any = |words: [&str; 3]| words.iter().any(|start| word.starts_with(start));
    (is_any(["true", "enabled", "1"]) || is_any(["false", "disabled", "0"]))
        .then(|| is_any(["true", "enabled", "1"]))
}

impl LoggedSettings {
    fn read_model(&mut self, line: &str) {
        if self.model_path.is_none() {
            let path = between(line, "loading model '", "'")
                .or_else(|| between(line, "tensors from ", " (version"))
                .or_else(|| between(line, "with model '", "'"))
                .or_else(|| between(line, "load model '", "'"));
            self.model_path = path.map(Into::into);
        }
        if let Some(layers) = between(line, "offloaded ", " layers to GPU") {
            let (on_gpu, all) = layers.split_once('/').unwrap_or_default();
            (self.gpu_layers, self.layers) = (on_gpu.parse().ok(), all.parse().ok());
        }
        if line.contains("loading model tensors") {
            self.has_load_mode = Some(line.contains("load_mode"));
        }
        if line.contains("MiB of device memory vs.") {
            self.projected = mib_after(line, "projected to use ");
            self.projected_free = mib_after(line, "vs. ");
        }
    }

    fn read_context(&mut self, line: &str) {
        set(
            &mut self.context,
            count_after(line, "context size set by user to "),
        );
        if line.contains("context size reduced from ") {
            set(&mut self.context, count_after(line, " to "));
        }
        let Some(line) = after(line, "llama_context:").or_else(|| after(line, "_with_model:"))
        else {
            return;
        };
        set(&mut self.context, count_after(line, "n_ctx = "));
        set(&mut self.slot_context, count_after(line, "n_ctx_seq ("));
        set(&mut self.slot_context, count_after(line, "n_ctx_per_seq ("));
        set(&mut self.slots, count_after(line, "n_seq_max = "));
        set(&mut self.batch, count_after(line, "n_batch = "));
        set(&mut self.ubatch, count_after(line, "n_ubatch = "));
        set(
            &mut self.is_unified,
            after(line, "kv_unified = ").and_then(is_on),
        );
        set(
            &mut self.flash_attention,
            after(line, "flash_attn = ").and_then(is_on),
        );
    }

    fn read_cache(&mut self, line: &str) {
        if line.contains("Flash Attention") && !line.contains("over K/V rows") {
            set(&mut self.flash_attention, is_on(last_word(line)));
        }
        let kind = |marker| between(line, marker, "):")?.parse().ok();
        set(&mut self.cache_type_k, kind(", K ("));
        set(&mut self.cache_type_v, kind(", V ("));
        if let Some(layers) = count_after(line, " cells, ").filter(|_| line.contains(", K (")) {
            self.cached_layers = self.cached_layers.saturating_add(layers);
            // The first cache is the whole context, and a second one a sliding window.
            if self.slot_context.is_none() {
                self.slot_context = count_after(line, "MiB (");
            }
            if self.slots.is_none() {
                self.slots = count_after(line, " layers, ");
                self.is_unified = self.is_unified.or(Some(line.contains("1 seqs)")));
            }
        }
        // "splits = 74 (with bs=512), 50 (with bs=1)", "splits = 74 / 50" or, where they are equal, "splits = 2".
        if let Some(splits) =
            after(line, "splits = ").filter(|_| !line.contains("alloc_compute_meta"))
            && let Some(for_prompt) = count_after(line, "splits = ")
        {
            let counts = splits.split(", input").next().unwrap_or_default();
            let for_token = count_after(counts, "), ").or_else(|| count_after(counts, "/ "));
            self.splits = Some([for_prompt, for_token.unwrap_or(for_prompt)]);
        }
    }

    fn read_server(&mut self, line: &str) {
        if let Some(slots) =
            count_after(line, "n_slots = ").or_else(|| count_after(line, "using n_parallel = "))
        {
            self.slots = Some(slots);
            set(&mut self.slot_context, count_after(line, "n_ctx_slot = "));
            set(
                &mut self.is_unified,
                after(line, "kv_unified = ").and_then(is_on),
            );
        }
    }
}
