//! A LoRA adapter: a pair of thin matrices for each weight that it changes (`llama_adapter_lora_init_impl`).

use std::collections::HashMap;

use super::weight::size_on_gpu;
use super::{Model, ModelError};
use crate::engine::TensorType;
use crate::gguf::Header;
use crate::units::Bytes;

#[derive(Clone, Debug, PartialEq)]
pub struct Adapter {
    /// What `--lora` takes.
    pub path: String,
    pub header: Header,
    /// By the name of the model's tensor.
    pairs: HashMap<String, LoraPair>,
}

/// `lora_a` and `lora_b` of one weight.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LoraPair {
    pub rank: u64,
    pub kind: Option<&'static TensorType>,
    pub size_on_gpu: Bytes,
    /// The first dimension of A and the second of B, which are the weight's own.
    shape: [u64; 2],
}

impl Adapter {
    pub fn is_one(header: &Header) -> bool {
        header.metadata.text("general.type") == Some("adapter")
    }

    pub fn new(path: &str, header: Header) -> Result<Self, ModelError> {
        if !Self::is_one(&header) {
            return Err(ModelError::NotAdapter);
        }
        let mut pairs = HashMap::<String, LoraPair>::new();
        for tensor in &header.tensors {
            let Some((name, half @ ("lora_a" | "lora_b"))) = tensor.name.rsplit_once('.') else {
                continue;
            };
            let pair = pairs.entry(name.into()).or_default();
            pair.size_on_gpu += size_on_gpu(tensor);
            if half == "lora_a" {
                pair.shape[0] = tensor.shape[0];
            } else {
                (pair.rank, pair.shape[1], pair.kind) =
                    (tensor.shape[0], tensor.shape[1], tensor.kind);
            }
        }
        Ok(Self {
            path: path.into(),
            header,
            pairs,
        })
    }

    /// The pair that changes the model's tensor of this name.
    pub fn pair(&self, tensor: &str) -> Option<LoraPair> {
        self.pairs.get(tensor).copied()
    }

    /// Whether llama.cpp takes it for this model: the same architecture, and a tensor of the right shape for each pair.
    pub fn suits(&self, model: &Model) -> bool {
        let matching = model.header.tensors.iter().filter(|tensor| {
            self.pair(&tensor.name).is_some_and(|pair| {
                // The embedding's pair is stored the other way round.
                pair.shape == tensor.shape[..2]
                    || (tensor.name == "token_embd.weight" && pair.shape[1] == tensor.shape[0])
            })
        });
        self.header.metadata.text("general.architecture") == Some(&model.architecture_name)
            && matching.count() == self.pairs.len()
    }
}
