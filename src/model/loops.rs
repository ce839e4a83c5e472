//! Models that pass through the same blocks several times. Each pass has layers and a KV cache of its own, and the
//! weights are loaded once (`load_arch_tensors` in their `models/*.cpp`).

use super::{Layer, LayerState, ModelError};

const MAX_LAYERS: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loops {
    /// `block_count` counts the layers of all passes.
    Passes,
    /// `block_count` counts one pass, which runs `num_loops` times.
    Repeated,
    /// HRM: a low stack runs several times before each run of a high one.
    TwoStacks,
}

impl Loops {
    /// Gives each layer the weights of the block that it runs. `key` reads a key of the architecture.
    pub fn unroll(
        self,
        layers: &mut Vec<Layer>,
        states: &mut Vec<LayerState>,
        key: &dyn Fn(&str) -> u64,
    ) -> Result<(), ModelError> {
        let count = |name| key(name).clamp(1, MAX_LAYERS as u64) as usize;
        let (blocks, declared) = (layers.clone(), layers.len());
        let total = if self == Self::Repeated {
            declared * count("num_loops")
        } else {
            declared
        };
        if total > MAX_LAYERS {
            return Err(ModelError::BadValue("num_loops".into()));
        }
        let block_of = |layer: usize| match self {
            Self::Repeated => layer % declared,
            Self::Passes => layer % (declared / count("metis.pass_count")).max(1),
            Self::TwoStacks => {
                let (stack, low_runs) = (count("hrm.layers_per_stack"), count("hrm.l_cycles"));
                let is_high = layer / stack % (low_runs + 1) == low_runs;
                (layer % stack + if is_high { stack } else { 0 }).min(declared - 1)
            }
        };
        *layers = (0..total)
            .map(|layer| blocks[block_of(layer)].clone())
            .collect();
        *states = (0..total).map(|layer| states[layer % declared]).collect();
        Ok(())
    }
}
