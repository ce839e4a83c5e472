//! A model as the JSON of `headroom inspect`. The keys are a stable interface.

use std::collections::BTreeMap;

use serde::Serialize;

use super::figures::to_hundredths;
use crate::engine::Engine;
use crate::memory::bytes_per_token;
use crate::model::{Model, Support};
use crate::plan::file_warnings;
use crate::units::{Bytes, Tokens};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Inspection {
    pub name: String,
    pub architecture: String,
    pub support: &'static str,
    pub parameters: u64,
    pub active_parameters: u64,
    pub quantization: &'static str,
    pub bits_per_weight: f64,
    pub size: Bytes,
    pub layers: usize,
    pub mtp_layers: usize,
    pub experts: u64,
    pub experts_used: u64,
    pub trained_context: Tokens,
    pub cache_bytes_per_token: BTreeMap<String, Bytes>,
    pub warnings: Vec<String>,
}

impl Inspection {
    pub fn of(model: &Model, engine: Engine) -> Self {
        let summary = model.summary();
        let pairs = engine.build().useful_pairs.iter();
        Self {
            name: summary.name,
            architecture: summary.architecture,
            support: match summary.support {
                Some(Support::Checked) => "checked",
                Some(Support::Unmodelled) => "unmodelled",
                _ => "general",
            },
            parameters: summary.parameters,
            active_parameters: summary.active_parameters,
            quantization: summary.quantization,
            bits_per_weight: to_hundredths(summary.bits_per_weight),
            size: summary.size,
            layers: summary.layers,
            mtp_layers: summary.mtp_blocks,
            experts: summary.experts,
            experts_used: summary.experts_used,
            trained_context: summary.trained_context,
            cache_bytes_per_token: pairs
                .map(|pair| (pair.to_string(), bytes_per_token(model, engine, *pair)))
                .collect(),
            warnings: file_warnings(model, engine)
                .iter()
                .map(ToString::to_string)
                .collect(),
        }
    }
}
