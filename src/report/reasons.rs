//! Why each flag is in a command.

use crate::diagnostic::Topic;
use crate::engine::Flag;
use crate::launch::WrittenFlag;

pub fn reason_for(flag: &WrittenFlag) -> Option<(&'static str, Topic)> {
    use Topic::*;
    Some(match flag.known? {
        Flag::Mmproj => ("The projector, which reads pictures.", Vision),
        Flag::NoMmprojOffload => (
            "Keeps the projector in RAM, to leave the GPU to the model. Pictures take longer.",
            Vision,
        ),
        Flag::CtxSize => (
            "The context, over all slots. Its cache is allocated at the start.",
            Context,
        ),
        Flag::NGpuLayers => (
            "The layers on the GPU, counted from the output down. 999 is all.",
            Offloading,
        ),
        Flag::NCpuMoe => (
            "Keeps the experts of this many layers in RAM: the fewest that fit.",
            Offloading,
        ),
        Flag::NCpuFfn => (
            "Keeps the FFN weights of this many layers in RAM: the fewest that fit.",
            Offloading,
        ),
        Flag::NoKvOffload => (
            "Keeps the cache in RAM. It slows down as the context fills.",
            Offloading,
        ),
        Flag::NoOpOffload => (
            "Reads prompts on the CPU, as the GPU has no room for a copy of the weights.",
            Offloading,
        ),
        Flag::Device | Flag::SpecDraftDevice => ("The GPUs to use.", SeveralGpus),
        Flag::SplitMode | Flag::MainGpu => {
            ("One card holds it all, and that is fastest.", SeveralGpus)
        }
        Flag::TensorSplit => (
            "The layers for each card, shared out by their bytes.",
            SeveralGpus,
        ),
        Flag::CacheTypeK => ("The type of the cache's keys.", CacheTypes),
        Flag::CacheTypeV => ("The type of the cache's values.", CacheTypes),
        Flag::FlashAttn => (
            "Flash attention keeps the compute buffer small, and a quantized V needs it.",
            Memory,
        ),
        Flag::SwaFull => (
            "Gives sliding-window layers a cache for the whole context.",
            Context,
        ),
        Flag::Parallel => (
            "The chats served at once. Left out, it would be four.",
            Batch,
        ),
        Flag::KvUnified => (
            "The slots share one cache, so any of them can use all of it.",
            Batch,
        ),
        Flag::BatchSize => ("The most prompt tokens in one batch.", Batch),
        Flag::UbatchSize => (
            "The tokens computed at once. The compute buffer grows with it.",
            Batch,
        ),
        Flag::SpecType | Flag::ModelDraft | Flag::NGpuLayersDraft => {
            ("Drafts tokens ahead, for the model to verify.", Speculation)
        }
        Flag::SpecDraftNMax => ("The tokens in a draft.", Speculation),
        Flag::CacheTypeKDraft | Flag::CacheTypeVDraft => ("The draft's own cache.", Speculation),
        Flag::LoadMode | Flag::Mmap | Flag::NoMmap | Flag::Mlock => {
            ("How the weights get into RAM.", Locking)
        }
        Flag::NoRepack => (
            "Leaves the weights mapped, instead of copying them for the CPU.",
            Ram,
        ),
        Flag::CacheRam => (
            "The MiB of RAM for earlier prompts, set so that a long chat cannot exhaust it.",
            Ram,
        ),
        Flag::CtxCheckpoints => ("The most checkpoints per slot, set to fit in RAM.", Ram),
        Flag::Fit => ("Stops llama.cpp from changing any of this.", Memory),
        Flag::RopeScaling | Flag::RopeScale | Flag::YarnOrigCtx => {
            ("Extends the context beyond the trained length.", Context)
        }
        Flag::OverrideKv => (
            "Overrides a GGUF metadata key that the server reads.",
            Context,
        ),
        Flag::Embedding => ("This model makes embeddings, not text.", Memory),
        Flag::Host | Flag::Port => (
            "Where it listens. The default port differs between builds.",
            Clients,
        ),
        Flag::Alias => ("The name that clients ask for.", Clients),
        Flag::Threads | Flag::ThreadsBatch => {
            ("One thread on each physical performance core.", Threads)
        }
        _ => return None,
    })
}
