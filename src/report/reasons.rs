//! Why each flag is in a command.

use crate::launch::Flag;
use crate::plan::Topic;

pub fn reason_for(flag: &Flag) -> Option<(&'static str, Topic)> {
    use Topic::*;
    Some(match flag.name.as_str() {
        "--mmproj" => ("The projector, which reads pictures.", Vision),
        "--no-mmproj-offload" => (
            "Keeps the projector in RAM, to leave the GPU to the model. Pictures take longer.",
            Vision,
        ),
        "--ctx-size" => (
            "The context, over all slots. Its cache is allocated at the start.",
            Context,
        ),
        "--n-gpu-layers" => (
            "The layers on the GPU, counted from the output down. 999 is all.",
            Offloading,
        ),
        "--n-cpu-moe" => (
            "Keeps the experts of so many layers in RAM: the fewest that fit.",
            Offloading,
        ),
        "--n-cpu-ffn" => (
            "Keeps the feed-forward weights of so many layers in RAM: the fewest that fit.",
            Offloading,
        ),
        "--no-kv-offload" => (
            "Keeps the cache in RAM. It slows down as the context fills.",
            Offloading,
        ),
        "--no-op-offload" => (
            "Reads prompts on the CPU, as the GPU has no room to stage weights.",
            Offloading,
        ),
        "--device" | "--spec-draft-device" => ("The GPUs that take part.", SeveralGpus),
        "--split-mode" | "--main-gpu" => {
            ("One card holds it all, and that is fastest.", SeveralGpus)
        }
        "--tensor-split" => (
            "The layers for each card, shared out by their bytes.",
            SeveralGpus,
        ),
        "--cache-type-k" => ("The type of the cache's keys.", CacheTypes),
        "--cache-type-v" => ("The type of the cache's values.", CacheTypes),
        "--flash-attn" => (
            "Flash attention keeps the compute buffer small, and a quantized V needs it.",
            Memory,
        ),
        "--swa-full" => (
            "Gives sliding layers a cache for the whole context.",
            Context,
        ),
        "--parallel" => (
            "The chats served at once. Left out, it would be four.",
            Batch,
        ),
        "--kv-unified" => (
            "The slots share one cache, so any of them can use all of it.",
            Batch,
        ),
        "--batch-size" => ("The most prompt tokens taken in one go.", Batch),
        "--ubatch-size" => (
            "The tokens computed at once. The compute buffer follows it.",
            Batch,
        ),
        "--spec-type" | "--model-draft" | "--n-gpu-layers-draft" => {
            ("Drafts tokens ahead, for the model to verify.", Speculation)
        }
        "--spec-draft-n-max" => ("The tokens in a draft.", Speculation),
        "--cache-type-k-draft" | "--cache-type-v-draft" => ("The draft's own cache.", Speculation),
        "--load-mode" | "--mmap" | "--no-mmap" | "--mlock" => {
            ("How the weights get into RAM.", Locking)
        }
        "--no-repack" => (
            "Leaves the weights mapped, instead of copying them for the CPU.",
            Ram,
        ),
        "--cache-ram" => (
            "The MiB of RAM for earlier prompts, set so that a long chat cannot exhaust it.",
            Ram,
        ),
        "--ctx-checkpoints" => ("The saved states for each slot, limited likewise.", Ram),
        "--fit" => ("Stops llama.cpp from changing any of this.", Memory),
        "--rope-scaling" | "--rope-scale" | "--yarn-orig-ctx" => {
            ("Stretches positions beyond the trained context.", Context)
        }
        "--override-kv" => (
            "Changes a key of the header, as the server goes by it.",
            Context,
        ),
        "--embedding" => ("This model makes embeddings, not text.", Memory),
        "--host" | "--port" => (
            "Where it listens. The default port differs between builds.",
            Clients,
        ),
        "--alias" => ("The name that clients ask for.", Clients),
        "--threads" | "--threads-batch" => {
            ("One thread on each physical performance core.", Threads)
        }
        _ => return None,
    })
}
