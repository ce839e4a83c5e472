//! Reads an architecture's keys within bounds, so that no later product of them overflows.

use crate::gguf::Metadata;
use crate::model::ModelError;

const MAX_BLOCKS: u64 = 512;
const MAX_HYPERPARAMETER: u64 = 1 << 24;
const MAX_PRODUCT: u64 = 1 << 32;

/// Its methods take a key without the architecture's prefix, and their errors name it in full.
#[derive(Clone, Copy)]
pub struct Keys<'a> {
    metadata: &'a Metadata,
    pub architecture: &'a str,
    pub blocks: usize,
}

impl<'a> Keys<'a> {
    pub fn new(metadata: &'a Metadata) -> Result<Self, ModelError> {
        const NAME: &str = "general.architecture";
        let architecture = metadata
            .text(NAME)
            .ok_or_else(|| ModelError::MissingKey(NAME.to_owned()))?;
        let keys = Self {
            metadata,
            architecture,
            blocks: 0,
        };
        match keys.positive("block_count")? {
            blocks @ ..=MAX_BLOCKS => Ok(Self {
                blocks: blocks as usize,
                ..keys
            }),
            _ => Err(keys.bad("block_count")),
        }
    }

    pub fn has(&self, key: &str) -> bool {
        self.metadata.get(&self.in_full(key)).is_some()
    }

    pub fn array(&self, key: &str) -> Option<&'a [i64]> {
        self.metadata.ints(&self.in_full(key))
    }

    pub fn optional(&self, key: &str) -> Result<Option<u64>, ModelError> {
        self.bounded(key, self.metadata.int(&self.in_full(key)))
    }

    /// Whether the key is a list of layers that has this one.
    pub fn lists(&self, key: &str, layer: usize) -> bool {
        self.array(key)
            .is_some_and(|layers| layers.contains(&(layer as i64)))
    }

    /// A key that is 0 where the file lacks it.
    pub fn or_zero(&self, key: &str) -> Result<u64, ModelError> {
        Ok(self.optional(key)?.unwrap_or(0))
    }

    /// A key that holds one value for all layers, or one for each.
    pub fn per_layer(&self, key: &str, layer: usize) -> Result<Option<u64>, ModelError> {
        self.bounded(key, self.metadata.per_layer(&self.in_full(key), layer))
    }

    pub fn required(&self, key: &str) -> Result<u64, ModelError> {
        self.optional(key)?.ok_or_else(|| self.missing_or_bad(key))
    }

    pub fn positive(&self, key: &str) -> Result<u64, ModelError> {
        self.optional(key)?
            .filter(|value| *value > 0)
            .ok_or_else(|| self.missing_or_bad(key))
    }

    /// Multiplies sizes, and names `key` in the error if the result is too large.
    pub fn product(&self, key: &str, factors: &[u64]) -> Result<u64, ModelError> {
        let product = factors
            .iter()
            .try_fold(1_u64, |product, factor| product.checked_mul(*factor));
        product
            .filter(|product| *product <= MAX_PRODUCT)
            .ok_or_else(|| self.bad(key))
    }

    pub fn bad(&self, key: &str) -> ModelError {
        ModelError::BadValue(self.in_full(key))
    }

    pub fn missing_or_bad(&self, key: &str) -> ModelError {
        if self.has(key) {
            self.bad(key)
        } else {
            ModelError::MissingKey(self.in_full(key))
        }
    }

    /// A key that is present but unreadable must not fall back to its default.
    fn bounded(&self, key: &str, value: Option<u64>) -> Result<Option<u64>, ModelError> {
        match value {
            Some(..=MAX_HYPERPARAMETER) => Ok(value),
            None if !self.has(key) => Ok(None),
            _ => Err(self.bad(key)),
        }
    }

    fn in_full(&self, key: &str) -> String {
        [self.architecture, key].join(".")
    }
}
