//! The launch that the wishes describe, before it is placed.

use super::{Goal, Refusal, Wishes};
use crate::diagnostic::{Diagnostic, LaunchWarning};
use crate::engine::CacheType::{F16, Q8_0};
use crate::engine::{CachePair, CacheType, Engine, Flag, Kernel};
use crate::hardware::{BUS_ORDER, Machine};
use crate::launch::{ALL_LAYERS, FlashAttention, Launch, LoadMode, Speculation, variable};
use crate::memory::{Context, adapter_paths, cache_refusal, trained_context};
use crate::model::{Cache, Model};
use crate::quality::Sampling;
use crate::units::Tokens;

/// Longer drafts are rarely accepted, and each drafted token costs a copy of any recurrent state.
const DRAFT_LENGTH: u32 = 3;
/// It is always printed, as the default differs between builds.
pub const PORT: u16 = 8080;
/// `LLAMA_POOLING_TYPE_LAST`
const POOLING_LAST: u64 = 3;
/// The largest ubatch that is planned.
const LONGEST_WHOLE_INPUT: u64 = 8192;

/// The number of parts that the KV cache is split into: one for each slot, unless it is unified (`n_stream`).
pub(crate) fn streams(launch: &Launch) -> u64 {
    if launch.unified {
        1
    } else {
        launch.slots.into()
    }
}

/// The model without the projector and the draft model, unless the launch loads them.
pub fn as_loaded_by(model: &Model, launch: &Launch) -> Model {
    let mut loaded = model.clone();
    if launch.projector.is_none() {
        loaded.projector = None;
    }
    if launch.speculation.draft_model.is_none() {
        loaded.draft = None;
    }
    loaded
}

fn has_no_cache(model: &Model, engine: Engine) -> bool {
    let states = model.states(engine);
    let mut layers = states.iter().filter_map(|state| state.attention).peekable();
    layers.peek().is_some() && layers.all(|layer| layer.cache == Cache::None)
}

/// Encoders and decoders alike state a pooling type only where they make embeddings. 0 is `none`.
pub fn makes_embeddings(model: &Model, engine: Engine) -> bool {
    let pooling = model.key("pooling_type");
    pooling.is_some_and(|kind| kind > 0 || has_no_cache(model, engine))
}

pub fn launch_for(
    model: &Model,
    machine: &Machine,
    wishes: &Wishes,
) -> Result<(Launch, Vec<LaunchWarning>), Refusal> {
    let defaults = Launch::new(wishes.engine);
    let has_gpu = !machine.gpus.is_empty();
    let mut launch = Launch {
        model: Some(model.path.clone()),
        projector: model.projector.as_ref().map(|file| file.path.clone()),
        context: wishes.context,
        gpu_layers: Some(if has_gpu { ALL_LAYERS } else { 0 }),
        flash_attention: wishes.flash_attention.unwrap_or(FlashAttention::On),
        slots: wishes.slots,
        unified: wishes.slots > 1 && !wishes.splits_context,
        full_window_cache: wishes.full_window_cache,
        batch: wishes.batch.unwrap_or(defaults.batch),
        ubatch: wishes.ubatch.unwrap_or(defaults.ubatch),
        // Where the GPU takes a copy of the weights in the same RAM, a mapping would hold them a second time.
        load_mode: match wishes.load_mode {
            LoadMode::Mapped if !machine.maps_weights() => LoadMode::Loaded,
            asked => asked,
        },
        fit: false,
        environment: wishes.environment.clone(),
        ..defaults
    };
    let speculation = &mut launch.speculation;
    speculation.draft_model = model.draft.as_ref().map(|draft| draft.path.clone());
    if !wishes.sets(Flag::SpecType) {
        if wishes.uses_mtp || model.draft.as_deref().is_some_and(Model::is_mtp_head) {
            speculation.kinds.push(Speculation::MTP.into());
        } else if model.draft.is_some() {
            speculation.kinds.push(Speculation::DRAFT.into());
        }
    }
    if speculation.is_on() || wishes.sets(Flag::SpecType) {
        speculation.length = DRAFT_LENGTH;
    }
    Diagnostic::require_none(launch.apply(wishes.flags.clone())).map_err(Refusal)?;
    if machine.needs_device_order() && variable(&launch.environment, "CUDA_DEVICE_ORDER").is_none()
    {
        launch.environment.push(BUS_ORDER.to_owned());
    }
    if !launch.has(Flag::Port) {
        launch.kept.push(Flag::Port.with(PORT));
    }
    if !model.adapters.is_empty() && adapter_paths(&launch).is_empty() {
        let paths: Vec<&str> = model.adapters.iter().map(|file| &*file.path).collect();
        launch.kept.push(Flag::Lora.with(paths.join(",")));
    }
    for repair in &model.repairs {
        override_metadata(&mut launch, repair);
    }
    if makes_embeddings(model, wishes.engine)
        && !launch.has(Flag::Embedding)
        && !launch.has(Flag::Rerank)
    {
        launch.kept.push(Flag::Embedding.switch());
    }
    let mut notes = Vec::from_iter(set_context(model, wishes, &mut launch));
    // Only a cache with the last token's pooling lets an input be read in parts (`can_split` in the server).
    let reads_in_parts =
        !has_no_cache(model, wishes.engine) && model.key("pooling_type") == Some(POOLING_LAST);
    if launch.serves_embeddings() && !reads_in_parts && wishes.ubatch.is_none() {
        let longest_input = (launch.context.0 / streams(&launch)).min(LONGEST_WHOLE_INPUT);
        launch.ubatch = launch.ubatch.max(longest_input as u32);
        launch.batch = launch.batch.max(launch.ubatch);
    }
    notes.extend(set_cache(model, machine, wishes, &mut launch)?);
    if wishes.takes_recommended_sampling {
        notes.extend(set_sampling(model, wishes, &mut launch));
    }
    Ok((launch, notes))
}

fn set_sampling(model: &Model, wishes: &Wishes, launch: &mut Launch) -> Option<LaunchWarning> {
    let sampling = Sampling::of(model, wishes.goal == Some(Goal::Agent))?;
    let mut flags = sampling.flags();
    flags.retain(|flag| flag.known.is_some_and(|known| !wishes.sets(known)));
    let note = (!flags.is_empty()).then_some(LaunchWarning::RecommendedSampling(&sampling.source));
    launch.kept.extend(flags);
    note
}

/// Adds to `--override-kv`. A repeated flag draws a warning from llama-server, so all entries share one.
fn override_metadata(launch: &mut Launch, entry: &str) {
    if launch.metadata_overrides().any(|given| given == entry) {
        return;
    }
    let kept = &mut launch.kept;
    match kept.iter_mut().find(|flag| flag.is(Flag::OverrideKv)) {
        Some(flag) => flag.values[0] += &format!(",{entry}"),
        None => kept.push(Flag::OverrideKv.with(entry)),
    }
}

fn set_context(model: &Model, wishes: &Wishes, launch: &mut Launch) -> Option<LaunchWarning> {
    let streams = streams(launch);
    let asked = launch.context.min(Tokens::MAX);
    let trained = trained_context(model, launch);
    let most = Tokens(trained.0 * streams).min(Tokens::MAX);
    launch.context = match asked {
        Tokens(0) if wishes.users.is_some() => most,
        Tokens(0) => trained,
        _ => asked,
    };
    if asked <= most || wishes.keeps_context {
        return None;
    }
    if !wishes.extends_context {
        launch.context = most;
        return Some(LaunchWarning::ContextCut(most));
    }
    // A file that is already scaled states the length that it was scaled from.
    let original = model
        .key("rope.scaling.original_context_length")
        .filter(|length| *length > 0)
        .unwrap_or(trained.0);
    let length = asked.0.div_ceil(streams);
    let scale = (length * 100).div_ceil(original) as f64 / 100.0;
    launch.kept.push(Flag::RopeScaling.with("yarn"));
    launch.kept.push(Flag::RopeScale.with(scale));
    launch.kept.push(Flag::YarnOrigCtx.with(original));
    let entry = format!("{}.context_length=int:{length}", model.architecture_name);
    override_metadata(launch, &entry);
    Some(LaunchWarning::ContextStretched(scale, trained))
}

/// Takes the types that were asked for, and fills in the nearest to the default that the model can run with.
fn set_cache(
    model: &Model,
    machine: &Machine,
    wishes: &Wishes,
    launch: &mut Launch,
) -> Result<Option<LaunchWarning>, Refusal> {
    let (k, v) = (wishes.cache_type_k, wishes.cache_type_v);
    let fill = |pair: CachePair| CachePair {
        k: k.unwrap_or(pair.k),
        v: v.unwrap_or(pair.v),
    };
    let default = fill(wishes.engine.build().useful_pairs[0]);
    let matching = k.or(v).map_or(default, CachePair::both);
    let pairs = [
        matching,
        default,
        CachePair::both(Q8_0),
        CachePair { k: Q8_0, v: F16 },
        CachePair::both(F16),
    ];

    let asked_flash = launch.flash_attention;
    let may_use_turbo = machine.backend().rules().knows_rare_options
        || [k, v].into_iter().flatten().any(CacheType::is_turbo);
    let pairs = Vec::from_iter(
        pairs
            .into_iter()
            .filter(|pair| may_use_turbo || !fill(*pair).has_turbo()),
    );
    let mut runs = |pair: CachePair, flash_attention, wants_kernel: bool| {
        (launch.cache, launch.flash_attention) = (fill(pair), flash_attention);
        let context = Context::main(model, launch, machine);
        let is_slow = context.flash_attention && !machine.gpus.is_empty() && context.lacks_kernel();
        let is_poor = is_slow || context.kernel() == Kernel::Broken;
        cache_refusal(&context).is_none() && !(wants_kernel && is_poor)
    };
    let may_turn_off = wishes.flash_attention.is_none() && k.and(v).is_none();
    let is_found = pairs.iter().any(|pair| runs(*pair, asked_flash, true))
        || (may_turn_off && runs(CachePair::both(F16), FlashAttention::Off, true))
        || pairs.iter().any(|pair| runs(*pair, asked_flash, false));
    if !is_found {
        (launch.cache, launch.flash_attention) = (fill(matching), asked_flash);
        return cache_refusal(&Context::main(model, launch, machine))
            .map_or(Ok(None), |reason| Err(Refusal(reason.into())));
    }
    let is_other = launch.cache != default && launch.cache != fill(matching);
    Ok(is_other.then_some(LaunchWarning::OtherCacheTypes(launch.cache, default)))
}
