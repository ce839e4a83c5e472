//! Launches that llama-server refuses or aborts on, with any amount of memory. Each reason says the way round.

use super::{Context, Layout, graph_limit};
use crate::engine::{CacheType, Engine, Kernel};
use crate::launch::{Devices, Override};
use crate::model::{Cache, Model};

pub fn refusal(layout: &Layout) -> Option<String> {
    let of_context = |context| model_refusal(context).or_else(|| cache_refusal(context));
    device_refusal(layout)
        .or_else(|| companion_refusal(layout))
        .or_else(|| layout.contexts().find_map(of_context))
}

fn device_refusal(layout: &Layout) -> Option<String> {
    let (launch, count) = (layout.launch, layout.machine.gpus.len());
    let listed = [&launch.devices, launch.draft_devices()].map(|devices| match devices {
        Devices::Listed(gpus) => &gpus[..],
        Devices::All => &[],
    });
    let targets = launch.overrides.iter().filter_map(|rule| match rule {
        Override::Pattern(pattern) => pattern.gpu,
        _ => None,
    });
    let places = [
        launch.only_gpu(),
        launch
            .speculation
            .draft_model
            .as_ref()
            .and(launch.only_draft_gpu()),
    ];
    if listed
        .iter()
        .zip(places)
        .any(|(gpus, place)| !gpus.is_empty() && place >= Some(gpus.len()))
    {
        return Some(
            "--main-gpu counts from 0 within the listed devices, and is past their end. Lower it."
                .into(),
        );
    }
    let main_gpu = launch.only_gpu().filter(|_| count > 0);
    let absent = listed
        .concat()
        .into_iter()
        .chain(targets)
        .chain(main_gpu)
        .find(|gpu| *gpu >= count)?;
    Some(format!(
        "The command names CUDA{absent}, and this machine has no such GPU. Add the card, or change the flag."
    ))
}

fn companion_refusal(layout: &Layout) -> Option<String> {
    let (launch, model, engine) = (layout.launch, layout.main.model, layout.launch.engine);
    let lacks = |repair: &&String| !launch.metadata_overrides().any(|given| given == *repair);
    let projector = launch.projector.as_ref().and(model.projector.as_ref());
    if model.repairs.iter().any(|repair| lacks(&repair)) {
        Some(format!(
            "This file has MTP tensors and has lost nextn_predict_layers, so llama.cpp fails to load it. \
             Add --override-kv {}.",
            model.repairs.join(",")
        ))
    } else if launch.speculation.uses_mtp() && !engine.quirks().has_mtp {
        Some(format!(
            "The {engine} engine has no draft-mtp. Use the current or the b9222 engine, or turn MTP off."
        ))
    } else if launch.speculation.uses_mtp()
        && launch.speculation.draft_model.is_none()
        && !layout.main.feeds_mtp
    {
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
            .is_some_and(|known| !known.known_to(engine.generation()))
    };
    let mut kinds = model.weights.iter().filter_map(|weight| weight.kind);
    let advice = "Use the current engine.";
    if is_too_new(model) {
        Some(format!(
            "The {engine} engine does not know the {} architecture. {advice}",
            model.architecture_name
        ))
    } else if !engine.quirks().loads_mamba2 && model.architecture_name == "mamba2" {
        Some(format!(
            "The {engine} engine fails to load Mamba-2 models. {advice}"
        ))
    } else if engine.quirks().reserves_unrounded_ubatch
        && matches!(
            model.architecture_name.as_str(),
            "kimi-linear" | "minimax-01"
        )
        && !context.ubatch.is_multiple_of(context.streams)
    {
        Some(
            "llama.cpp aborts on this model unless the slots divide the ubatch. Change -np, or add --kv-unified."
                .into(),
        )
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
        return Some(match pair.kernel(engine) {
            Kernel::Optional => format!(
                "Flash attention has no kernel for {pair} in a default build, and a quantized V cache needs it. Use one type for K and V, q8_0 or q4_0."
            ),
            _ => format!(
                "A quantized V cache ({}) needs flash attention. Turn it on, or keep V in f16.",
                pair.v
            ),
        });
    }
    if !context.is_mtp && graph_limit::overflows(context) {
        return Some(format!(
            "llama.cpp aborts on this model with a {pair} cache: its table of graph nodes overflows. Keep K or V in f16."
        ));
    }
    context.attentions().filter(|layer| layer.cache != Cache::None || context.is_mtp).find_map(|layer| {
        if layer.latent && engine.quirks().mla_needs_one_cache_type && pair.k != pair.v {
            return Some(format!("This model's latent (MLA) cache needs one type for K and V, not {pair}."));
        }
        if layer.latent && pair.k == CacheType::F8E4m3 {
            return Some("This model's latent (MLA) cache cannot be f8_e4m3. Use q8_0.".into());
        }
        // Without flash attention a block may span heads.
        let heads = if context.flash_attention { 1 } else { layer.kv_heads };
        let is_padded = |kind: CacheType| kind.is_turbo() && engine.quirks().turbo.is_some_and(|turbo| turbo.checks_padded_head);
        let sides = [(pair.k, layer.key_length), (pair.v, layer.value_length)];
        let (kind, head) =
            sides.into_iter().find(|(kind, head)| !is_padded(*kind) && !kind.block(engine).divides(head * heads))?;
        let block = kind.block(engine).values;
        Some(format!("A {kind} cache is stored in blocks of {block}, which do not divide this model's head size of {head}. Choose another type, such as f16."))
    })
}
