//! Why a file is not a usable GGUF.

use crate::units::Bytes;

/// Why a file is not a usable GGUF. Each message names the cause and what to do.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum GgufError {
    #[error("the file is empty. Download it again.")]
    Empty,
    #[error(
        "the file is cut off inside its header, after {0}. Let the download go on, or download it again."
    )]
    CutShort(Bytes),
    #[error(
        "this is a Git LFS pointer, not the model. Run `git lfs pull`, or download the file itself."
    )]
    LfsPointer,
    #[error(
        "this is an HTML page, not a model. Download it from the /resolve/ link, not the /blob/ one."
    )]
    Html,
    #[error(
        "this is a safetensors file. Download a GGUF of the model, or convert it with convert_hf_to_gguf.py."
    )]
    Safetensors,
    #[error(
        "this is an old GGML file, which llama.cpp no longer reads. Download a GGUF of the model."
    )]
    Ggml,
    #[error(
        "this is not a GGUF file: it does not start with \"GGUF\". Choose a model's .gguf file."
    )]
    NotGguf,
    #[error(
        "this is GGUF version {0}, and llama.cpp reads versions 2 and 3. Download a current conversion."
    )]
    Version(u32),
    #[error(
        "this GGUF is big-endian, made for IBM Z machines. Download the ordinary, little-endian file."
    )]
    BigEndian,
    #[error(
        "the header's {what} is over the limit of {limit}, so the file is probably damaged. Download it again."
    )]
    OverLimit { what: &'static str, limit: u64 },
    #[error("the header is damaged: {0}. Download the file again.")]
    Damaged(String),
    #[error(
        "the size of {0} cannot be told, as its type is unknown and the file is incomplete. Use the whole file."
    )]
    UnknownSize(String),
    #[error("this model is split, and parts are missing: {0}. Add all of its parts together.")]
    MissingShards(String),
    #[error(
        "the parts do not make one model: {0}. Download them again from one repository, and keep their names."
    )]
    MismatchedShards(&'static str),
    #[error(
        "{name} is really part {number}, so llama.cpp refuses it. Give each part its own name back."
    )]
    MisnamedShard { name: String, number: u64 },
}
