use super::Projector;
use super::shapes::MAX_LAYERS;
use crate::gguf::Header;

/// Why a valid GGUF is not a model that llama.cpp could run.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ModelError {
    #[error(
        "this is a vision or audio projector (mmproj), not a model. Add it together with its model."
    )]
    Projector,
    #[error("this is not a projector. Choose the repository's mmproj file.")]
    NotProjector,
    #[error("this is a LoRA adapter, not a model. Choose the base model that it adapts.")]
    Adapter,
    #[error("this is not a LoRA adapter. Choose a file made by convert_lora_to_gguf.py.")]
    NotAdapter,
    #[error(
        "this is an importance matrix, which is only used for quantizing. Choose a model's file."
    )]
    ImportanceMatrix,
    #[error("this file holds only a vocabulary, and no weights. Choose a model's file.")]
    Vocabulary,
    #[error("this is one part of a split model. Add all of its parts together.")]
    Shard,
    #[error(
        "this file keeps each expert in its own tensor, which llama.cpp no longer loads. Download a newer one."
    )]
    SplitExperts,
    #[error("the header lacks {0}, so llama.cpp cannot load it. Choose a language model's GGUF.")]
    MissingKey(String),
    #[error("the header's {0} has a value that llama.cpp cannot use. Download the file again.")]
    BadValue(String),
    #[error(
        "the file lacks the weights of {0}, so llama.cpp cannot load it. Choose a complete model."
    )]
    MissingTensor(String),
    #[error(
        "the model has {0} layers, which is over llama.cpp's limit of {MAX_LAYERS}. Choose a smaller one."
    )]
    TooManyLayers(u64),
    #[error(
        "the header's {key} has a length of {length}, and llama.cpp loads it only with {expected}. Download a newer conversion."
    )]
    WrongLength {
        key: String,
        length: usize,
        expected: u64,
    },
}

pub fn require_model(header: &Header) -> Result<(), ModelError> {
    let metadata = &header.metadata;
    let is_partial = metadata.int("split.count") > Some(1)
        && metadata.int("split.tensors.count") > Some(header.tensors.len() as u64);
    let mut names = header.tensors.iter().map(|tensor| &tensor.name);
    let has_split_experts = names.any(|name| name.ends_with(".ffn_up.0.weight"));
    Err(match metadata.text("general.type") {
        _ if Projector::is_one(header) => ModelError::Projector,
        Some("adapter") => ModelError::Adapter,
        Some("imatrix") => ModelError::ImportanceMatrix,
        _ if is_partial => ModelError::Shard,
        _ if metadata.text("general.architecture").is_none() => {
            ModelError::MissingKey("general.architecture".into())
        }
        _ if header.tensors.is_empty() => ModelError::Vocabulary,
        _ if has_split_experts => ModelError::SplitExperts,
        _ => return Ok(()),
    })
}
