//! Reads GGUF's primitive values from the bytes that have arrived so far.

use super::{GgufError, Value};

pub enum Stop {
    /// The item goes on in the next chunk.
    NeedMore,
    Failed(GgufError),
}

impl From<GgufError> for Stop {
    fn from(error: GgufError) -> Self {
        Self::Failed(error)
    }
}

pub const U32: u32 = 4;
pub const STRING: u32 = 8;
pub const ARRAY: u32 = 9;
const F32: u32 = 6;
const F64: u32 = 12;

pub fn scalar_bytes(kind: u32) -> Result<u64, GgufError> {
    match kind {
        0 | 1 | 7 => Ok(1),
        2 | 3 => Ok(2),
        4..=6 => Ok(4),
        10..=12 => Ok(8),
        ARRAY => Err(GgufError::Damaged("it has an array of arrays".into())),
        _ => Err(GgufError::Damaged(format!(
            "it has a value of the unknown type {kind}"
        ))),
    }
}

pub fn is_float(kind: u32) -> bool {
    matches!(kind, F32 | F64)
}

pub fn within(value: u64, limit: u64, what: &'static str) -> Result<u64, GgufError> {
    if value <= limit {
        Ok(value)
    } else {
        Err(GgufError::OverLimit { what, limit })
    }
}

#[derive(Clone, Copy)]
pub struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    /// `count` must have passed a limit, so that it fits a 32-bit `usize`.
    pub fn take(&mut self, count: u64) -> Result<&'a [u8], Stop> {
        self.0.split_off(..count as usize).ok_or(Stop::NeedMore)
    }

    fn unsigned(&mut self, count: u64) -> Result<u64, Stop> {
        Ok(self
            .take(count)?
            .iter()
            .rev()
            .fold(0, |value, byte| value << 8 | u64::from(*byte)))
    }

    pub fn u32(&mut self) -> Result<u32, Stop> {
        Ok(self.unsigned(4)? as u32)
    }

    pub fn u64(&mut self) -> Result<u64, Stop> {
        self.unsigned(8)
    }

    pub fn text(&mut self, length: u64) -> Result<String, Stop> {
        Ok(String::from_utf8_lossy(self.take(length)?).into_owned())
    }

    pub fn name(&mut self, limit: u64, what: &'static str) -> Result<String, Stop> {
        let length = within(self.u64()?, limit, what)?;
        self.text(length)
    }

    pub fn integer(&mut self, kind: u32) -> Result<i64, Stop> {
        let bits = self.unsigned(scalar_bytes(kind)?)?;
        Ok(match kind {
            1 => (bits as i8).into(),
            3 => (bits as i16).into(),
            5 => (bits as i32).into(),
            _ => bits as i64,
        })
    }

    pub fn scalar(&mut self, kind: u32) -> Result<Value, Stop> {
        Ok(match kind {
            F32 => Value::Float(f32::from_bits(self.u32()?)),
            F64 => Value::Float(f64::from_bits(self.u64()?) as f32),
            _ => Value::Int(self.integer(kind)?),
        })
    }

    /// Passes over up to `count` whole strings and returns how many. Nearly all of a real header goes through here.
    pub fn skip_strings(&mut self, count: u64) -> u64 {
        let (mut rest, mut skipped) = (self.0, 0);
        while skipped < count {
            let [a, b, c, d, 0, 0, 0, 0, text @ ..] = rest else {
                break;
            };
            let length =
                *a as usize | (*b as usize) << 8 | (*c as usize) << 16 | (*d as usize) << 24;
            if length > text.len() {
                break;
            }
            rest = &text[length..];
            skipped += 1;
        }
        self.0 = rest;
        skipped
    }
}
