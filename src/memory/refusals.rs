//! Launches that llama-server refuses or aborts on, with any amount of memory. Each reason says what to change.

use super::{
    Context, LayerCache, Layout, expert_cache, graph_limit, projector, speculation, turbo,
};
use crate::engine::{CacheType, Engine, Flag, Kernel};
use crate::launch::{Devices, MAX_GPUS, Override};
use crate::model::{Attention, Cache, Model, Mtp};

pub fn refusal(layout: &Layout) -> Option<String> {
    let of_context = |context| model_refusal(context).or_else(|| cache_refusal(context));
    layout
        .machine
        .conflict()
        .or_else(|| device_refusal(layout))
        .or_else(|| split_refusal(layout))
        .or_else(|| companion_refusal(layout))
        .or_else(|| expert_cache::refusal(layout))
        .or_else(|| layout.contexts().find_map(of_context))
}

fn device_refusal(layout: &Layout) -> Option<String> {
    let (launch, machine) = (layout.launch, layout.machine);
    let listed = [&launch.devices, launch.draft_devices()].map(|devices| match devices {
        Devices::Listed(gpus) => &gpus[..],
        Devices::All => &[],
    });
    let targets = launch.overrides.iter().filter_map(|rule| match rule {
        Override::Pattern(pattern) => pattern.gpu,
        _ => None,
    });
    let main_gpus = [
        launch.only_gpu(),
        launch
            .speculation
            .draft_model
            .as_ref()
            .and(launch.only_draft_gpu()),
    ];
    if listed
        .iter()
        .zip(main_gpus)
        .any(|(gpus, index)| !gpus.is_empty() && index >= Some(gpus.len()))
    {
        return Some(
            "--main-gpu counts from 0 within the listed devices, and is past their end. Lower it."
                .into(),
        );
    }
    let main_gpu = match launch.only_gpu() {
        Some(index) if !machine.gpus.is_empty() => Some(machine.device_name(index.min(MAX_GPUS))),
        _ => None,
    };
    let absent = listed
        .concat()
        .into_iter()
        .chain(targets)
        .chain(main_gpu)
        .chain(projector::named_gpu(launch))
        .find(|name| machine.place_of(*name).is_none())?;
    Some(
        if absent.backend != machine.backend() && !machine.gpus.is_empty() {
            format!(
                "The command names {absent}, and this machine is described with the {} build, whose first GPU is {}. Choose the {} back end, or change the flag.",
                machine.backend(),
                machine.device_name(0),
                absent.backend
            )
        } else if Some(absent.number) == machine.unused_device {
            format!(
                "The command names {absent}, which is the integrated GPU. The first card is {}. To plan for the integrated GPU, describe the machine with that alone.",
                machine.device_name(0)
            )
        } else {
            format!(
                "The command names {absent}, and this machine has no such GPU. Add the card, or change the flag."
            )
        },
    )
}

fn split_refusal(layout: &Layout) -> Option<String> {
    let (launch, main) = (layout.launch, &layout.main);
    let splits_rows =
        launch.value_of(Flag::SplitMode) == Some("row") && !main.placement.gpus.is_empty();
    if splits_rows && !main.quirks().has_row_split && main.rules().knows_rare_options {
        return Some(format!(
            "The {} engine cannot load a model with --split-mode row on CUDA. Use --split-mode layer or tensor.",
            launch.engine
        ));
    }
    let split = layout
        .contexts()
        .filter(|context| context.placement.splits_tensors());
    for context in split {
        if !context.model.rules().allows_tensor_split {
            return Some(format!(
                "llama.cpp has no --split-mode tensor for the {} architecture. Use --split-mode layer.",
                context.model.architecture_name
            ));
        }
        if !context.flash_attention {
            return Some("--split-mode tensor needs flash attention. Use -fa on.".into());
        }
    }
    None
}

fn companion_refusal(layout: &Layout) -> Option<String> {
    let (launch, model, engine) = (layout.launch, layout.main.model, layout.launch.engine);
    let lacks = |repair: &&String| !launch.metadata_overrides().any(|given| given == *repair);
    let projector = launch.projector.as_ref().and(model.projector.as_ref());
    let uses_mtp = speculation::uses_mtp(model, launch);
    let draft = speculation::draft_model(model, launch);
    let misfit = layout
        .main
        .adapters
        .iter()
        .find(|adapter| !adapter.suits(model));
    if model.is_mtp_head() {
        Some("This file is an MTP head, which only drafts for another model. Give that model with -m, and this file with --model-draft.".into())
    } else if let Some(adapter) = misfit {
        Some(format!(
            "The LoRA adapter {} was made for another model. Use its base model, or leave it out.",
            adapter.path
        ))
    } else if draft.is_some_and(Model::is_mtp_head) && !uses_mtp {
        Some("The draft's file is an MTP head. Use --spec-type draft-mtp.".into())
    } else if draft
        .is_some_and(|draft| uses_mtp && draft.hidden_state_length() != model.hidden_state_length())
    {
        Some("The draft's file is no MTP head for this model. Use --spec-type draft-simple, or leave the draft out.".into())
    } else if model.repairs.iter().any(|repair| lacks(&repair)) {
        Some(format!(
            "This file has MTP tensors and has lost nextn_predict_layers, so llama.cpp fails to load it. \
             Add --override-kv {}.",
            model.repairs.join(",")
        ))
    } else if uses_mtp && !engine.quirks().has_mtp {
        Some(format!(
            "The {engine} engine has no draft-mtp. Use the current or the b9222 engine, or turn MTP off."
        ))
    } else if uses_mtp && draft.is_some() && !layout.main.feeds_mtp {
        Some(format!(
            "With a draft model, MTP uses that file's MTP block, and it has none that the {engine} engine can use. Turn MTP off, or leave the draft out."
        ))
    } else if uses_mtp && launch.speculation.draft_model.is_none() && !layout.main.feeds_mtp {
        Some(format!(
            "This file has no MTP block that the {engine} engine can use. Turn MTP off."
        ))
    } else if projector.is_some_and(|projector| !projector.suits(model)) {
        Some("The projector was made for another model. Use the mmproj file from this model's repository.".into())
    } else {
        None
    }
}

fn model_refusal(context: &Context) -> Option<String> {
    let (model, engine) = (context.model, context.engine);
    let is_too_new = |model: &Model| {
        model
            .architecture
            .is_some_and(|known| known.since > engine.generation())
    };
    let mut kinds = model.weights.iter().filter_map(|weight| weight.kind);
    let advice = "Use the current engine.";
    if is_too_new(model) {
        Some(format!(
            "The {engine} engine does not know the {} architecture. {advice}",
            model.architecture_name
        ))
    } else if !engine.quirks().loads_mamba2 && model.rules().is_pure_mamba2() {
        Some(format!(
            "The {engine} engine fails to load Mamba-2 models. {advice}"
        ))
    } else if engine.quirks().reserves_unrounded_ubatch
        && model.rules().needs_divisible_ubatch
        && !context.ubatch.is_multiple_of(context.streams)
    {
        Some(
            "llama.cpp aborts on this model unless the slots divide the ubatch. Change -np, or add --kv-unified."
                .into(),
        )
    } else if !engine.quirks().knows_qwen_mtp_block
        && model.mtp_blocks > 0
        && model.rules().mtp(engine.generation()) == Mtp::Always
    {
        Some(format!(
            "The {engine} engine takes this file's MTP block for a layer, and fails to load it. Use a file without MTP blocks, or another engine."
        ))
    } else if model.experts > engine.build().max_experts {
        Some(format!(
            "The {engine} engine takes at most {} experts.",
            engine.build().max_experts
        ))
    } else {
        let kind = kinds.find(|kind| kind.loads_in(Engine::Current) && !kind.loads_in(engine))?;
        Some(format!(
            "The {engine} engine cannot read {} weights. {advice}",
            kind.name
        ))
    }
}

/// Why the model cannot run with these cache types.
pub fn cache_refusal(context: &Context) -> Option<String> {
    let (engine, pair) = (context.engine, context.cache);
    if let Some(kind) = [pair.k, pair.v]
        .into_iter()
        .find(|kind| !kind.exists_in(engine))
    {
        return Some(format!(
            "The {engine} engine has no {kind} cache. Choose another type, or another engine."
        ));
    }
    if pair.v.is_quantized() && !context.flash_attention {
        return Some(match context.kernel() {
            Kernel::Missing if pair.k != pair.v && !context.placement.gpus.is_empty() => format!(
                "{} has no flash attention for {pair}, and a quantized V cache needs it. Use one type for K and V, q8_0 or q4_0.",
                context.backend
            ),
            Kernel::Optional => format!(
                "Flash attention has no kernel for {pair} in a default build, and a quantized V cache needs it. Use one type for K and V, q8_0 or q4_0."
            ),
            _ => format!(
                "A quantized V cache ({}) needs flash attention. Turn it on, or keep V in f16.",
                pair.v
            ),
        });
    }
    if let Some(largest) = context.rules().largest_tensor {
        let is_too_large = |cache: &LayerCache| {
            cache.device.is_gpu() && cache.size_of(cache.k).max(cache.size_of(cache.v)) > largest
        };
        if context.layer_caches().iter().flatten().any(is_too_large) {
            return Some(format!(
                "One layer's {pair} cache is over the {largest} that {} can hold in a buffer, however much memory is free. Shorten the context, or use a smaller type.",
                context.backend
            ));
        }
    }
    if !context.is_mtp && graph_limit::overflows(context) {
        return Some(format!(
            "llama.cpp aborts on this model with a {pair} cache: its table of graph nodes overflows. Keep K or V in f16."
        ));
    }
    let mut cached = context
        .attentions()
        .filter(|layer| layer.cache != Cache::None || context.is_mtp);
    cached.find_map(|layer| layer_refusal(context, layer))
}

/// The checks of `llama_init_from_model` on one layer's heads.
fn layer_refusal(context: &Context, layer: Attention) -> Option<String> {
    let (engine, pair) = (context.engine, context.cache);
    if layer.latent && engine.quirks().mla_needs_one_cache_type && pair.k != pair.v {
        return Some(format!(
            "This model's latent (MLA) cache needs one type for K and V, not {pair}."
        ));
    }
    if layer.latent && pair.k == CacheType::F8E4m3 {
        return Some("This model's latent (MLA) cache cannot be f8_e4m3. Use q8_0.".into());
    }
    // Without flash attention a block may span heads.
    let heads = if context.flash_attention {
        1
    } else {
        layer.kv_heads
    };
    for (kind, head) in [(pair.k, layer.key_length), (pair.v, layer.value_length)] {
        let fork = if kind.is_turbo() {
            engine.quirks().turbo
        } else {
            None
        };
        if fork.is_some_and(|fork| fork.pads_heads) {
            continue;
        }
        if !kind.block(engine).divides(head * heads) {
            let block = kind.block(engine).values;
            return Some(format!(
                "A {kind} cache is stored in blocks of {block}, which do not divide this model's head size of {head}. Choose another type, such as f16."
            ));
        }
        let stays_turbo =
            fork.is_some_and(|fork| fork.largest_head.is_none_or(|largest| head <= largest));
        if stays_turbo && turbo::padded_head(kind, head) != head {
            return Some(format!(
                "The {engine} engine aborts on a {kind} cache with this model's head size of {head}. Use q8_0."
            ));
        }
    }
    None
}
