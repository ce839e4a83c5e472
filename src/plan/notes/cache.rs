//! Notes on cache types, their kernels and the forks.

use super::{Notes, Topic};
use crate::engine::{CachePair, Kernel};
use crate::memory::Layout;

pub fn add(notes: &mut Notes, layout: &Layout) {
    let (context, engine, pair) = (&layout.main, layout.launch.engine, layout.launch.cache);
    if context.flash_attention
        && !context.placement.gpus.is_empty()
        && context.attentions().count() > 0
    {
        let option = pair.build_option(engine).unwrap_or_default();
        let text = match pair.kernel(engine) {
            Kernel::Missing => Some(format!("CUDA has no flash attention for {pair}, so attention runs on the CPU, many times slower. Use q4_0 or q8_0.")),
            Kernel::Optional => Some(format!("A {pair} cache needs a build with {option}. In a default build, attention runs on the CPU.")),
            Kernel::Broken => Some(format!("The {engine} engine accepts {pair} but has no kernel to generate with it. Pair a turbo type with q8_0 or another turbo type.")),
            _ if context.lacks_kernel() => Some("CUDA has no flash attention for this model's heads, so attention runs on the CPU. Turn flash attention off, with an f16 cache.".into()),
            Kernel::Converted => Some(format!("A default build converts a {pair} cache to f16 as it goes, which is slower. Build with {option} to avoid that.")),
            Kernel::Built => None,
        };
        notes
            .0
            .extend(text.map(|text| super::Note::new(Topic::CacheTypes, text)));
    }

    let caches = context.layer_caches();
    let real = |cache: &crate::memory::LayerCache| CachePair {
        k: cache.k.kind,
        v: cache.v.kind,
    };
    let changed: Vec<CachePair> = caches
        .iter()
        .flatten()
        .map(real)
        .filter(|real| *real != pair)
        .collect();
    if let Some(real) = changed.last() {
        let (count, all) = (changed.len(), caches.iter().flatten().count());
        notes.add(
            Topic::CacheTypes,
            format!("The {engine} engine silently stores {count} of {all} layers' cache as {real}, not {pair}. The figures count that."),
        );
    }
    if engine.build().is_fork {
        let text = format!(
            "The figures for {engine} come from its source of May 2026. They are not measured, and a later version may differ."
        );
        notes.add(Topic::Engines, text);
        if context.model.mtp_blocks > 0 {
            let text = format!(
                "The {engine} engine predates upstream's MTP, and may fail to load a file with MTP blocks. Prefer a file without them."
            );
            notes.add(Topic::Speculation, text);
        }
    }
}
