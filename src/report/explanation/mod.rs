//! A server's log: how it ended, why, and the way out.

mod cause;
mod signs;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Proposal;
use super::figures::to_hundredths;
use crate::engine::{CachePair, CacheType};
use crate::gguf::file_name;
use crate::hardware::Card;
use crate::model::Model;
use crate::pasted::{Buffers, Fault, Log, Sign, Stage};
use crate::plan::plan;
use crate::scenario::{MachineChoice, Scenario, cards_in};
use crate::units::{Bytes, Tokens};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FailureFigures {
    pub stage: Stage,
    pub device: Option<String>,
    /// Of the allocation that failed.
    pub mib: Option<f64>,
    /// What the device lacked at the least, where the log says what was free.
    pub short_mib: Option<f64>,
}

/// Something that the log says of the machine or the launch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LoggedFact {
    pub label: String,
    pub value: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Explanation {
    pub failure: Option<FailureFigures>,
    /// The buffers that the log shows, in bytes.
    pub devices: BTreeMap<String, Buffers>,
    /// What happened, to be shown first.
    pub cause: String,
    pub advice: Vec<String>,
    pub facts: Vec<LoggedFact>,
    /// Whether [`Scenario::take_log`] has anything to take.
    pub has_settings: bool,
    /// The log's model and settings, planned for the memory that was free.
    pub way_out: Option<Proposal>,
}

impl Explanation {
    /// Of the log in the scenario's command. The error says why it cannot be read.
    pub fn of(scenario: &Scenario, model: Option<&Model>) -> Result<Self, String> {
        let log = Log::read(&scenario.command)?;
        let mut logged = scenario.clone();
        logged.take_log(&log);
        // A log that names no card is taken to be from the chosen machine.
        let has_machine = log.gpus.is_empty() || cards_in(&log, &[]).is_some();
        Ok(Self::of_log(&log, has_machine.then_some(&logged), model))
    }

    /// `logged` is the scenario that has taken the log, if its machine is known.
    pub fn of_log(log: &Log, logged: Option<&Scenario>, model: Option<&Model>) -> Self {
        let (cause, mut advice) = cause::in_words(log);
        advice.extend(log.signs.iter().map(signs::in_words));
        let is_about_memory = log.failure.as_ref().is_none_or(|failure| {
            matches!(
                failure.fault,
                Fault::OutOfMemory | Fault::BufferLimit | Fault::Killed
            )
        });
        if log.buffers.is_empty() && is_about_memory {
            advice.push(
                "This log has no buffer sizes. To print them, start the server with -lv 4.".into(),
            );
        }
        let mut way_out = None;
        match (logged, model) {
            _ if !is_about_memory => {}
            (Some(scenario), Some(model)) => {
                advice.extend(other_file(log, model));
                advice.extend(guessed_card(log, scenario));
                match Self::way_out(log, scenario, model) {
                    Ok(proposal) => way_out = Some(proposal),
                    Err(why) => advice.push(why),
                }
            }
            (None, Some(_)) if log.gpus.is_empty() => {
                advice.push(
                    "The log names no card. Name the machine, and Headroom plans a launch for it."
                        .into(),
                );
            }
            (None, Some(_)) => advice
                .push("Headroom has no rules for this back end, so it gives no command.".into()),
            (Some(_), None) if log.failure.is_some() => {
                advice.push(
                    "With the model, Headroom gives a command that fits the memory that was free."
                        .into(),
                );
            }
            (_, None) => {}
        }
        let mib = |size: Bytes| to_hundredths(size.gib() * 1024.0);
        Self {
            failure: log.failure.as_ref().map(|failure| FailureFigures {
                stage: failure.stage,
                device: failure.device.clone(),
                mib: failure.size.map(mib),
                short_mib: cause::shortfall(log, failure).map(mib),
            }),
            devices: log.buffers.clone(),
            cause,
            advice,
            facts: facts(log),
            has_settings: cards_in(log, &[]).is_some() || log.settings.whole_context().is_some(),
            way_out,
        }
    }

    fn way_out(log: &Log, scenario: &Scenario, model: &Model) -> Result<Proposal, String> {
        let (machine, mut wishes) = (scenario.machine(), scenario.wishes());
        let has_slow_cache =
            |sign: &Sign| matches!(sign, Sign::AttentionOnCpu | Sign::FlashAttentionOff);
        if log.signs.iter().any(has_slow_cache) {
            (wishes.cache_type_k, wishes.cache_type_v) = (None, None);
        }
        let plan = plan(model, &machine, &wishes).map_err(|refusal| refusal.to_string())?;
        let kind = match &log.failure {
            _ if !plan.verdict.fits() => "The nearest launch",
            Some(_) => "The way out",
            None => "Headroom's plan",
        };
        let MachineChoice { gpus, reserve, .. } = scenario.hardware.chosen();
        let basis = if log.gpus.is_empty() || log.gpus.iter().any(|gpu| gpu.free.is_none()) {
            "its usual memory, as the log does not say what was free"
        } else if reserve.is_none() && cards_in(log, gpus).as_ref() == Some(gpus) {
            "the memory that was free"
        } else {
            "the memory that you gave, not what was free in the log"
        };
        let title = format!("{kind} on {}, for {basis}", machine.name());
        Ok(Proposal::of(title, scenario, &plan))
    }
}

fn other_file(log: &Log, model: &Model) -> Option<String> {
    let (logged, given) = (
        file_name(log.settings.model_path.as_deref()?),
        file_name(&model.path),
    );
    (logged != given).then(|| format!("The log is of {logged}. The plan below is for {given}."))
}

fn guessed_card(log: &Log, scenario: &Scenario) -> Option<String> {
    let mut gpus = log.gpus.iter().zip(&scenario.hardware.chosen().gpus);
    let (logged, _) = gpus.find(|(logged, spec)| {
        Card::is_nameless(&logged.name)
            && spec.known_card().is_some_and(Card::is_some_integrated_gpu)
    })?;
    Some(format!(
        "The driver gives {} no model, so it is taken to be an integrated GPU. If it is a card, name that as your machine.",
        logged.device
    ))
}

fn facts(log: &Log) -> Vec<LoggedFact> {
    let (settings, mut facts) = (&log.settings, Vec::new());
    let mut add = |label: &str, value: Option<String>| {
        facts.extend(value.map(|value| LoggedFact {
            label: label.into(),
            value,
        }));
    };
    add(
        "Model",
        settings
            .model_path
            .as_deref()
            .map(|path| file_name(path).into()),
    );
    for gpu in &log.gpus {
        let free = gpu.free.map_or(String::new(), |free| {
            format!(", {} MiB free", free.whole_mib())
        });
        add(&gpu.device, Some(format!("{}{free}", gpu.name)));
    }
    add("RAM", log.ram.map(|ram| ram.to_string()));
    let layers = settings.gpu_layers.zip(settings.layers);
    add(
        "Layers on GPUs",
        layers.map(|(on_gpu, all)| format!("{on_gpu} of {all}")),
    );
    add(
        "Context",
        settings
            .whole_context()
            .map(|tokens| Tokens(tokens.into()).in_words()),
    );
    add("Slots", settings.slots.map(|slots| slots.to_string()));
    add("Ubatch", settings.ubatch.map(|tokens| tokens.to_string()));
    let pair = |(k, v): (CacheType, CacheType)| CachePair { k, v }.to_string();
    add(
        "KV cache",
        settings.cache_type_k.zip(settings.cache_type_v).map(pair),
    );
    add(
        "Flash attention",
        settings
            .flash_attention
            .map(|is_on| if is_on { "on" } else { "off" }.into()),
    );
    facts
}
