//! Notes on cache types, their kernels and the forks.

use super::{Notes, Topic};
use crate::engine::{CachePair, CacheType, Kernel};
use crate::memory::{Context, Footprint, GpuUse, Layout};
use crate::units::Bytes;

pub fn add(notes: &mut Notes, layout: &Layout, footprint: &Footprint) {
    let engine = layout.launch.engine;
    let texts = [
        missing_kernel(&layout.main),
        changed_types(&layout.main),
        costly_draft_cache(layout, footprint),
    ];
    for text in texts.into_iter().flatten() {
        notes.add(Topic::CacheTypes, text);
    }
    if engine.quirks().turbo.is_some() {
        let text = format!(
            "The figures for {engine} are checked against its source of May 2026. A later version may differ."
        );
        notes.add(Topic::Engines, text);
    }
}

fn missing_kernel(context: &Context) -> Option<String> {
    if !context.flash_attention
        || context.placement.gpus.is_empty()
        || context.attentions().count() == 0
    {
        return None;
    }
    let (engine, pair) = (context.engine, context.cache);
    let option = (context.rules().kernel_option)(pair, engine).unwrap_or_default();
    let backend = context.backend;
    Some(match context.kernel() {
        Kernel::Missing => format!(
            "{backend} has no flash attention for {pair}, so attention runs on the CPU, many times slower. \
             Use q4_0 or q8_0, for both K and V."
        ),
        Kernel::Optional => format!(
            "A {pair} cache needs a build with {option}. In a default build, attention runs on the CPU."
        ),
        Kernel::Broken => format!(
            "The {engine} engine accepts {pair} but has no kernel to generate with it. \
             Pair a turbo type with q8_0 or another turbo type."
        ),
        _ if context.lacks_kernel() => format!(
            "{backend} has no flash attention for this model's heads, so attention runs on the CPU. \
             Turn flash attention off, with an f16 cache."
        ),
        Kernel::Converted => format!(
            "A default build converts a {pair} cache to f16 as it goes, which is slower. \
             Build with {option} to avoid that."
        ),
        Kernel::Built => return None,
    })
}

fn changed_types(context: &Context) -> Option<String> {
    let (engine, pair, caches) = (context.engine, context.cache, context.layer_caches());
    let stored = caches.iter().flatten().map(|cache| CachePair {
        k: cache.k.kind,
        v: cache.v.kind,
    });
    let changed: Vec<CachePair> = stored.filter(|stored| *stored != pair).collect();
    let (real, count, all) = (
        changed.last()?,
        changed.len(),
        caches.iter().flatten().count(),
    );
    Some(format!(
        "The {engine} engine silently stores {count} of {all} layers' cache as {real}, not {pair}. \
         The figures count that."
    ))
}

/// An MTP context has one layer's cache, and flash attention keeps an f16 copy of a quantized layer.
fn costly_draft_cache(layout: &Layout, footprint: &Footprint) -> Option<String> {
    let (pair, f16) = (
        layout.launch.speculation.cache,
        CachePair::both(CacheType::F16),
    );
    if layout.drafts.is_empty() || !(pair.k.is_quantized() || pair.v.is_quantized()) {
        return None;
    }
    let mut launch = layout.launch.clone();
    launch.speculation.cache = f16;
    let in_f16 = Layout::new(layout.main.model, &launch, layout.machine).footprint();
    let vram = |footprint: &Footprint| -> Bytes {
        footprint
            .gpus
            .iter()
            .map(|gpu: &GpuUse| gpu.total() + gpu.scratch)
            .sum()
    };
    let cost = vram(footprint).saturating_sub(vram(&in_f16));
    (cost.whole_mib() > 0).then(|| {
        format!(
            "The draft's {pair} cache takes {cost} more VRAM than f16 would, as flash attention works on an f16 \
             copy of it. Leave out -ctkd and -ctvd."
        )
    })
}
