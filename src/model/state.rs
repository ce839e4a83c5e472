//! What each layer keeps between tokens, as llama.cpp's `create_memory` allocates it.

mod attention;
mod keys;
pub(super) mod recurrent;
pub(super) mod sharing;
pub(super) mod sliding;
pub(super) mod sparse;
pub(super) mod stateless;
#[cfg(test)]
mod tests;

use super::ModelError;
use super::architectures::{Architecture, Mtp, Support};
use crate::engine::Generation;
use crate::gguf::Metadata;
use crate::units::Tokens;
use keys::Keys;
use recurrent::{Mixer, RecurrentLayers};
use sparse::Sparse;

/// A layer with neither part is feed-forward only.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LayerState {
    pub attention: Option<Attention>,
    pub recurrent: Option<Recurrent>,
}

/// The four sizes are at least 1, and a count of heads times a length is at most 2^32.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Attention {
    pub heads: u64,
    pub kv_heads: u64,
    pub key_length: u64,
    pub value_length: u64,
    /// Set where the layer is in the sliding cache.
    pub window: Option<Tokens>,
    /// MLA: the cache holds K only.
    pub latent: bool,
    pub cache: Cache,
    pub sparse: Sparse,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cache {
    Own,
    /// It reads the cache of this earlier layer.
    SharedWith(usize),
    /// An encoder's layer, or an MTP block, which has its cache in the draft context.
    None,
}

/// The f32 values kept for one sequence: llama.cpp's `n_embd_r` and `n_embd_s`, each at most 2^32.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Recurrent {
    pub conv: u64,
    pub state: u64,
}

/// One state for each of `block_count` blocks, MTP blocks included.
///
/// For an unmodelled architecture the states are those of a plain transformer, or empty, and must not be relied on.
pub fn layer_states(
    metadata: &Metadata,
    generation: Generation,
) -> Result<Vec<LayerState>, ModelError> {
    let keys = Keys::new(metadata)?;
    let architecture = Architecture::find(keys.architecture).unwrap_or_else(Architecture::general);
    let states = Stack::new(keys, architecture, generation).and_then(|stack| stack.states());
    match states {
        // Its weights can still be shown.
        Err(_) if architecture.support == Support::Unmodelled => {
            Ok(vec![LayerState::default(); keys.blocks])
        }
        states => states,
    }
}

/// A model's blocks, as one generation of llama.cpp sees them.
struct Stack<'a> {
    keys: Keys<'a>,
    architecture: Architecture,
    generation: Generation,
    /// The number of blocks before the MTP blocks: llama.cpp's `n_layer()`.
    trunk: usize,
}

impl<'a> Stack<'a> {
    fn new(
        keys: Keys<'a>,
        architecture: Architecture,
        generation: Generation,
    ) -> Result<Self, ModelError> {
        const MTP_BLOCKS: &str = "nextn_predict_layers";

        let is_read = generation.header_quirks().reads_mtp_blocks_everywhere
            || architecture.mtp(generation) != Mtp::Ordinary;
        let mtp_blocks = if is_read {
            keys.or_zero(MTP_BLOCKS)? as usize
        } else {
            0
        };
        // An assistant is MTP blocks alone.
        if mtp_blocks > keys.blocks || (mtp_blocks == keys.blocks) != architecture.is_assistant {
            return Err(keys.bad(MTP_BLOCKS));
        }
        Ok(Self {
            keys,
            architecture,
            generation,
            trunk: keys.blocks - mtp_blocks,
        })
    }

    fn states(&self) -> Result<Vec<LayerState>, ModelError> {
        let states = (0..self.keys.blocks)
            .map(|layer| self.state(layer))
            .collect::<Result<Vec<_>, _>>()?;
        // A model with no state at all would fit at any context.
        if states.iter().all(|state| *state == LayerState::default()) {
            return Err(self.keys.missing_or_bad(attention::HEADS));
        }
        Ok(states)
    }

    fn state(&self, layer: usize) -> Result<LayerState, ModelError> {
        let mixer = self.mixer(layer)?;
        let attends = matches!(mixer, Mixer::Attention | Mixer::Both);
        let recurs = matches!(mixer, Mixer::Recurrent | Mixer::Both) && !self.is_stateless()?;
        Ok(LayerState {
            attention: if attends {
                self.attention(layer)?
            } else {
                None
            },
            recurrent: if recurs {
                self.recurrent_state(layer)?
            } else {
                None
            },
        })
    }

    fn cache(&self, layer: usize) -> Result<Cache, ModelError> {
        if self.is_stateless()? || (layer >= self.trunk && !self.caches_mtp_block(layer)?) {
            return Ok(Cache::None);
        }
        Ok(self
            .cache_source(layer)?
            .map_or(Cache::Own, Cache::SharedWith))
    }

    fn caches_mtp_block(&self, layer: usize) -> Result<bool, ModelError> {
        match self.architecture.recurrent {
            // Nemotron-H's filter asks only whether a block has a feed-forward network.
            Some((_, RecurrentLayers::WithoutKvHeadsOrFeedForward)) => {
                Ok(!self.has_feed_forward(layer)?)
            }
            _ => Ok(self.architecture.caches_mtp_in == Some(self.generation)),
        }
    }
}
