//! A header's keys and their values.

use std::collections::BTreeMap;

/// A metadata value, as far as sizing needs it: integers and booleans are widened, and only short arrays of them kept.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Int(i64),
    Float(f32),
    Text(String),
    Ints(Vec<i64>),
    /// Present in the file, and not kept.
    Skipped,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Metadata(BTreeMap<String, Value>);

impl Metadata {
    /// Sets a key, and says whether it is new.
    pub fn insert(&mut self, key: String, value: Value) -> bool {
        self.0.insert(key, value).is_none()
    }

    /// In the order of the keys.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&String, &Value)> {
        self.0.iter()
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        self.0.get(key)
    }

    pub fn int(&self, key: &str) -> Option<u64> {
        match self.get(key)? {
            Value::Int(value) => u64::try_from(*value).ok(),
            _ => None,
        }
    }

    pub fn float(&self, key: &str) -> Option<f64> {
        match self.get(key)? {
            Value::Float(value) => Some(f64::from(*value)),
            _ => None,
        }
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        match self.get(key)? {
            Value::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn ints(&self, key: &str) -> Option<&[i64]> {
        match self.get(key)? {
            Value::Ints(values) => Some(values),
            _ => None,
        }
    }

    /// A key that holds either one value for all layers or one for each.
    pub fn per_layer(&self, key: &str, layer: usize) -> Option<u64> {
        match self.ints(key) {
            Some(values) => u64::try_from(*values.get(layer)?).ok(),
            None => self.int(key),
        }
    }
}

impl FromIterator<(String, Value)> for Metadata {
    fn from_iter<I: IntoIterator<Item = (String, Value)>>(pairs: I) -> Self {
        Self(pairs.into_iter().collect())
    }
}
