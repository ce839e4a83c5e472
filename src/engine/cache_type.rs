//! The types that the KV cache is stored in, and which pairs CUDA has kernels for.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Block, Engine};

/// A value of `--cache-type-k` or `--cache-type-v`.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum CacheType {
    F32,
    F16,
    Bf16,
    Q8_0,
    #[strum(serialize = "f8_e4m3")]
    F8E4m3,
    Q5_1,
    Q5_0,
    Q4_1,
    Q4_0,
    Iq4Nl,
    Turbo4,
    Turbo3,
    Turbo3Tcq,
    Turbo2,
    Turbo2Tcq,
}

use CacheType::*;

#[doc(hidden)]
impl CacheType {
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The same turbo name has another size in each fork.
    pub fn block(self, engine: Engine) -> Block {
        let (values, bytes) = match self {
            F32 => (1, 4),
            F16 | Bf16 => (1, 2),
            F8E4m3 => (1, 1),
            Q8_0 => (32, 34),
            Q5_1 => (32, 24),
            Q5_0 => (32, 22),
            Q4_1 => (32, 20),
            Q4_0 | Iq4Nl => (32, 18),
            Turbo4 | Turbo3 | Turbo2 | Turbo3Tcq | Turbo2Tcq => {
                // An engine without the type refuses it, and any fork's size serves until then.
                let mut engines = std::iter::once(engine).chain(Engine::ALL);
                return engines
                    .find_map(|engine| self.turbo_block(engine))
                    .expect("each turbo type is in some fork");
            }
        };
        Block::of(values, bytes)
    }

    fn turbo_block(self, engine: Engine) -> Option<Block> {
        let types = engine.quirks().turbo?.types;
        let (_, block) = types.iter().find(|(kind, _)| *kind == self)?;
        Some(*block)
    }

    pub fn exists_in(self, engine: Engine) -> bool {
        match self {
            F8E4m3 => engine.quirks().has_f8_cache,
            _ if self.is_turbo() => self.turbo_block(engine).is_some(),
            _ => true,
        }
    }

    pub fn of(engine: Engine) -> impl Iterator<Item = Self> {
        let kinds = Self::ALL.iter().copied();
        kinds.filter(move |kind| kind.exists_in(engine))
    }

    pub fn is_quantized(self) -> bool {
        !matches!(self, F32 | F16 | Bf16 | F8E4m3)
    }

    pub fn is_turbo(self) -> bool {
        matches!(self, Turbo4 | Turbo3 | Turbo3Tcq | Turbo2 | Turbo2Tcq)
    }
}

impl FromStr for CacheType {
    type Err = String;
    fn from_str(text: &str) -> Result<Self, String> {
        let mut kinds = Self::ALL.iter().copied();
        let found = kinds.find(|kind| kind.name().eq_ignore_ascii_case(text.trim()));
        found.ok_or_else(|| {
            let names = Vec::from_iter(Self::ALL.iter().map(|kind| kind.name())).join(", ");
            format!("\"{text}\" is not a cache type: use {names}")
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CachePair {
    pub k: CacheType,
    pub v: CacheType,
}

/// How flash attention runs on CUDA for a pair of types (`ggml_cuda_get_best_fattn_kernel`).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kernel {
    Built,
    /// It stays on the GPU, through an f16 conversion, unless the pair is compiled in.
    Converted,
    /// It runs on the CPU unless the build has all kernels.
    Optional,
    /// It runs on the CPU in every build.
    Missing,
    /// The build accepts the pair, and has no kernel for single tokens.
    Broken,
}

pub const QUALITY_SOURCE: &str = "Quality is KL divergence from an f16 cache, and lower is better. The figures are from \
    buun-llama-cpp's README: those by context from May 2026, the medians from a later test. The two are not comparable.";

impl CachePair {
    pub const fn both(kind: CacheType) -> Self {
        Self { k: kind, v: kind }
    }

    pub fn has_turbo(self) -> bool {
        self.k.is_turbo() || self.v.is_turbo()
    }

    pub fn bits_per_value(self, engine: Engine) -> f64 {
        (self.k.block(engine).bits_per_value() + self.v.block(engine).bits_per_value()) / 2.0
    }

    /// f32 is cast to f16 before attention.
    pub fn as_attention_reads(self) -> Self {
        let [k, v] = [self.k, self.v].map(|kind| if kind == F32 { F16 } else { kind });
        Self { k, v }
    }

    pub fn kernel(self, engine: Engine) -> Kernel {
        let either = |kinds: &[CacheType]| kinds.contains(&self.k) || kinds.contains(&self.v);
        let Self { k, v } = self.as_attention_reads();
        let turbo = engine.quirks().turbo;
        if either(&[Iq4Nl]) {
            Kernel::Missing
        } else if self.has_turbo() && turbo.is_some_and(|turbo| turbo.compiles_mixed_pairs) {
            match (k, v) {
                (_, F16 | Bf16) | (Bf16, _) => Kernel::Broken,
                _ if either(&[Q4_0, Q4_1, Q5_0, Q5_1]) => Kernel::Optional,
                _ => Kernel::Built,
            }
        } else if k == v && !either(&[Q4_1, Q5_0, Q5_1]) {
            Kernel::Built
        } else if engine.quirks().converts_uncompiled_pairs {
            Kernel::Converted
        } else {
            Kernel::Optional
        }
    }

    /// The cmake option that compiles this pair in, if a default build lacks it.
    pub fn build_option(self, engine: Engine) -> Option<String> {
        match self.kernel(engine) {
            // The list replaces the default one, so it keeps the two usual pairs.
            Kernel::Converted => {
                let Self { k, v } = self.as_attention_reads();
                Some(format!("-DGGML_CUDA_FA_QUANTS=q8_0-q8_0,q4_0-q4_0,{k}-{v}"))
            }
            Kernel::Optional => Some("-DGGML_CUDA_FA_ALL_QUANTS=ON".into()),
            _ => None,
        }
    }

    /// What is published about the pair's quality; the figures are from [`QUALITY_SOURCE`].
    pub fn quality(self) -> &'static str {
        match (self.k, self.v) {
            (F32 | F16, F32 | F16) => "The reference: nothing is quantized.",
            (Q8_0, Q8_0) => "Median KL divergence 0.0002.",
            (Q4_0, Q4_0) => "Median KL divergence 0.0012.",
            (Turbo3Tcq, Turbo3Tcq) => "KL divergence 0.058 at 2K context, 0.074 at 7K.",
            (Turbo3Tcq, Turbo2Tcq) => "KL divergence 0.078 at 2K context, 0.101 at 7K.",
            (Turbo2Tcq, Turbo2Tcq) => "KL divergence 0.101 at 2K context, 0.136 at 7K.",
            _ if self.has_turbo() => "Lossy. The source gives no figure for this pair.",
            _ => "Lossy, and more so with fewer bits. The source gives no figure for this pair.",
        }
    }
}

impl fmt::Display for CachePair {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.k, self.v)
    }
}

#[cfg(test)]
mod tests {
    use super::CacheType;

    #[test]
    fn names_are_those_that_llama_server_takes() {
        let names: Vec<&str> = CacheType::ALL.iter().map(|kind| kind.name()).collect();
        assert_eq!(
            names.join(" "),
            "f32 f16 bf16 q8_0 f8_e4m3 q5_1 q5_0 q4_1 q4_0 iq4_nl turbo4 turbo3 turbo3_tcq turbo2 turbo2_tcq"
        );
    }
}
