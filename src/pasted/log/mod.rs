//! llama-server's log, or a part of it, from any build: what it loaded where, and how it ended.

mod buffers;
mod command;
mod devices;
mod failure;
mod settings;
mod signs;

pub use buffers::{Buffers, HOST};
pub use devices::{LoggedGpu, backend_of};
pub use failure::{Failure, Fault, Stage};
pub use settings::LoggedSettings;
pub use signs::Sign;

use std::collections::BTreeMap;

use super::scan;
use crate::units::Bytes;

/// A week of requests at the default verbosity.
pub const MAX_LOG_BYTES: usize = 16 << 20;
/// More kinds of a thing than this are no real log, and are passed over.
const MOST_OF_A_KIND: usize = 64;

/// Words that only llama.cpp's output has, and that tell nothing else.
const MARKERS: [&str; 12] = [
    "llama_model_loader:",
    "print_info:",
    "load_tensors:",
    "llama_context:",
    "sched_reserve:",
    "ggml_cuda_init:",
    "load_backend:",
    "system_info:",
    "load_model:",
    "update_slots:",
    "print_timing:",
    "ms per token,",
];

/// One run of the server.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Log {
    pub gpus: Vec<LoggedGpu>,
    /// All the machine's RAM.
    pub ram: Option<Bytes>,
    /// By llama.cpp's name for the device, with all kinds of RAM under [`HOST`].
    pub buffers: BTreeMap<String, Buffers>,
    pub settings: LoggedSettings,
    /// What ended it. An error that it recovered from is a sign.
    pub failure: Option<Failure>,
    pub signs: Vec<Sign>,
    /// Whether it got as far as serving.
    pub has_started: bool,
    /// What it was allocating when the text ends.
    stage: Option<Stage>,
    /// The main context is made, so further buffers are a draft's or a projector's.
    has_main_context: bool,
    is_loading_companion: bool,
}

/// Whether a text has llama.cpp's output in it, and so is no command, or more than one.
pub fn is_log(text: &str) -> bool {
    let end = (0..=text.len().min(MAX_LOG_BYTES)).rfind(|end| text.is_char_boundary(*end));
    let mut lines = lines(&text[..end.unwrap_or(0)]);
    lines.any(|line| Log::default().take(&line))
}

/// A script's comments may quote an error.
fn lines(text: &str) -> impl Iterator<Item = String> {
    scan::lines(text).filter(|line| !line.starts_with('#'))
}

impl Log {
    /// The last run in the text that came to an end, as a restarted server adds to its log.
    pub fn read(text: &str) -> Result<Self, String> {
        if text.len() > MAX_LOG_BYTES {
            let limit = MAX_LOG_BYTES >> 20;
            return Err(format!(
                "The log is over the limit of {limit} MiB. Give the part from the server's last start."
            ));
        }
        let (mut earlier, mut log, mut is_known) = (None, Self::default(), false);
        for line in lines(text) {
            if log.is_over() && starts_a_run(&line) {
                let ended: Self = std::mem::take(&mut log);
                // The devices may be listed before the line that gives a new run away.
                log.gpus = ended.gpus.clone();
                earlier = Some(ended);
            }
            is_known |= log.take(&line);
        }
        if !is_known {
            return Err("This is not a log of llama-server. Give what the server printed, from its start to the error.".into());
        }
        let mut log = earlier.filter(|_| !log.is_over()).unwrap_or(log);
        log.add_signs_of_placement();
        log.settings.fill_in_from_command(text);
        Ok(log)
    }

    fn is_over(&self) -> bool {
        self.has_started || self.failure.is_some()
    }

    /// Returns whether the line is llama.cpp's.
    fn take(&mut self, line: &str) -> bool {
        // These quote the model's own metadata and chat template, which may say anything.
        if line.contains("llama_model_loader: - kv") || line.contains("example_format") {
            return true;
        }
        let readers = [
            Self::read_device,
            Self::read_buffer,
            Self::read_setting,
            Self::read_failure,
            Self::read_progress,
            Self::read_sign,
        ];
        let mut is_known = MARKERS.iter().any(|marker| line.contains(marker));
        for read in readers {
            is_known |= read(self, line).is_some();
        }
        is_known
    }
}

fn starts_a_run(line: &str) -> bool {
    let first_lines = [
        "ggml_cuda_init: found",
        "llama_server: initializing",
        "load_model: loading model '",
    ];
    first_lines.iter().any(|marker| line.contains(marker))
}
