//! Which layers are recurrent, and the size of their state (`n_embd_r` and `n_embd_s` in `llama-hparams.cpp`).

use super::attention::{HEADS, KEY_LENGTH, VALUE_LENGTH};
use super::{Recurrent, Stack};

use crate::model::ModelError;

const LISTED_LAYERS: &str = "attention.recurrent_layers";
const INTERVAL: &str = "full_attention_interval";
const CONV_KERNEL: &str = "ssm.conv_kernel";
const SHORT_CONV_KERNEL: &str = "shortconv.l_cache";
const STATE_SIZE: &str = "ssm.state_size";
const WIDTH: &str = "embedding_length";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RecurrentLayers {
    /// All of them, with no attention.
    Only,
    /// All of them, with attention too.
    BesideAttention,
    WithoutKvHeads,
    /// Each layer has one job: recurrence, attention or feed-forward.
    WithoutKvHeadsOrFeedForward,
    /// All but the last of each group. The file may give its size, and must where there is no usual one.
    BetweenAttention(Option<u8>),
    /// For an unlisted architecture: by whichever of those conventions its keys follow.
    AsDeclared,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StateKind {
    /// Mamba 1, whose convolution leaves out B and C.
    Mamba,
    /// Mamba 2 and the gated delta net.
    StateSpace,
    Rwkv,
    KimiDelta,
    LinearAttention,
    ShortConvolution,
    Zaya,
    Inkling,
}

/// How a layer mixes tokens.
#[derive(Clone, Copy)]
pub enum Mixer {
    Attention,
    Recurrent,
    Both,
    Neither,
}

impl Stack<'_> {
    pub(super) fn mixer(&self, layer: usize) -> Result<Mixer, ModelError> {
        let layers = match self.architecture.recurrent {
            Some((_, layers)) if layer < self.trunk => layers,
            _ => return Ok(Mixer::Attention),
        };
        let is_recurrent = match layers {
            RecurrentLayers::Only => true,
            RecurrentLayers::BesideAttention => return Ok(Mixer::Both),
            RecurrentLayers::WithoutKvHeadsOrFeedForward if self.has_feed_forward(layer)? => {
                return Ok(Mixer::Neither);
            }
            RecurrentLayers::BetweenAttention(usual) => self.is_between_attention(layer, usual)?,
            RecurrentLayers::AsDeclared if !self.keys.has(STATE_SIZE) => false,
            RecurrentLayers::AsDeclared
                if self.keys.has(INTERVAL) || self.keys.has(LISTED_LAYERS) =>
            {
                self.is_between_attention(layer, Some(1))?
            }
            RecurrentLayers::WithoutKvHeads
            | RecurrentLayers::WithoutKvHeadsOrFeedForward
            | RecurrentLayers::AsDeclared => self.kv_heads(layer)? == 0,
        };
        Ok(if is_recurrent {
            Mixer::Recurrent
        } else {
            Mixer::Attention
        })
    }

    pub(super) fn has_feed_forward(&self, layer: usize) -> Result<bool, ModelError> {
        Ok(self.keys.per_layer("feed_forward_length", layer)? > Some(0))
    }

    fn is_between_attention(
        &self,
        layer: usize,
        usual_interval: Option<u8>,
    ) -> Result<bool, ModelError> {
        if self.generation.header_quirks().reads_recurrent_layers
            && let Some(flag) = self.keys.per_layer(LISTED_LAYERS, layer)?
        {
            return Ok(flag != 0);
        }
        let interval = match usual_interval {
            Some(usual) if !self.keys.has(INTERVAL) => usual.into(),
            _ => self.keys.positive(INTERVAL)?,
        };
        Ok(!(layer as u64 + 1).is_multiple_of(interval))
    }

    /// Sizes that may vary by layer are taken from layer 0.
    pub(super) fn recurrent_state(&self, layer: usize) -> Result<Option<Recurrent>, ModelError> {
        let Some((kind, _)) = self.architecture.recurrent else {
            return Ok(None);
        };
        let keys = &self.keys;
        // A convolution remembers all of its inputs but the newest.
        let history =
            |kernel, channels| keys.product(kernel, &[keys.positive(kernel)? - 1, channels]);
        let (conv, state) = match kind {
            StateKind::Mamba | StateKind::StateSpace => {
                let (inner, size) = (keys.positive("ssm.inner_size")?, keys.required(STATE_SIZE)?);
                let groups = if kind == StateKind::Mamba {
                    0
                } else {
                    keys.or_zero("ssm.group_count")?
                };
                (
                    history(CONV_KERNEL, inner + 2 * groups * size)?,
                    keys.product(STATE_SIZE, &[size, inner])?,
                )
            }
            StateKind::Rwkv => {
                let width = keys.positive(WIDTH)?;
                let shifts = keys.optional("token_shift_count")?.unwrap_or(2);
                let head = keys.positive("wkv.head_size")?;
                (
                    keys.product(WIDTH, &[shifts, width])?,
                    keys.product(WIDTH, &[head, width])?,
                )
            }
            StateKind::KimiDelta => {
                let head = keys.positive("kda.head_dim")?;
                (
                    history(CONV_KERNEL, 3 * self.kda_heads()? * head)?,
                    keys.product(HEADS, &[self.kda_heads()?, head, head])?,
                )
            }
            StateKind::LinearAttention => {
                let head = self.head_length(KEY_LENGTH)?;
                (0, keys.product(HEADS, &[self.heads(0)?, head, head])?)
            }
            StateKind::ShortConvolution => (history(SHORT_CONV_KERNEL, keys.positive(WIDTH)?)?, 0),
            // Two convolutions over Q and K, and half of the previous token's V.
            StateKind::Zaya => {
                let queries_and_keys =
                    (self.heads(0)? + self.kv_heads(0)?) * self.head_length(KEY_LENGTH)?;
                let values = keys.product(
                    VALUE_LENGTH,
                    &[self.kv_heads(0)?, self.head_length(VALUE_LENGTH)?],
                )?;
                (history(CONV_KERNEL, 2 * queries_and_keys)?, values / 2)
            }
            // Convolutions over K, V and the outputs of attention and feed-forward, sized for the widest layer.
            StateKind::Inkling => {
                let channels = 2 * (self.widest_keys()? + keys.positive(WIDTH)?);
                (history(SHORT_CONV_KERNEL, channels)?, 0)
            }
        };
        let conv = keys.product(CONV_KERNEL, &[conv + self.ngram_history(layer)?])?;
        Ok(Some(Recurrent { conv, state }))
    }

    /// The layer that takes in Qwen4's n-gram embeddings convolves them too (`ple_conv_state`).
    fn ngram_history(&self, layer: usize) -> Result<u64, ModelError> {
        const KERNEL: &str = "ple.conv_kernel";
        let keys = &self.keys;
        if !keys.lists("ple.layers", layer) {
            return Ok(0);
        }
        let taps = keys.or_zero(KERNEL)?.saturating_sub(1);
        let ngram = keys.required("ple.ngram_size")?;
        let streams = keys.required("hyper_connection.count")?;
        keys.product(KERNEL, &[taps, ngram, streams, keys.positive(WIDTH)?])
    }

    /// Some files give a recurrent layer no heads, and then the first attention layer's count serves.
    fn kda_heads(&self) -> Result<u64, ModelError> {
        for layer in 0..self.trunk {
            if self.heads(layer)? > 0 {
                return self.heads(layer);
            }
        }
        Ok(0)
    }

    fn widest_keys(&self) -> Result<u64, ModelError> {
        (0..self.trunk).try_fold(0, |widest: u64, layer| {
            Ok(widest.max(
                self.attention(layer)?
                    .map_or(0, |attention| attention.kv_heads * attention.key_length),
            ))
        })
    }
}
