//! The table of tensors, and the size of each.

use std::collections::BTreeSet;

use super::GgufError;
use super::cursor::{Cursor, Stop, within};
use super::limits::*;
use crate::engine::TensorType;
use crate::units::Bytes;

/// Below this id, every build agrees on what a type is.
const FIRST_CONTESTED_ID: u32 = 31;

#[derive(Clone, Debug, PartialEq)]
pub struct Tensor {
    pub name: String,
    /// The row length first; unused dimensions are 1.
    pub shape: [u64; 4],
    /// `None` for a type that Headroom does not know, whose size comes from the offsets around it.
    pub kind: Option<&'static TensorType>,
    pub size: Bytes,
}

impl Tensor {
    pub fn values(&self) -> u64 {
        self.shape.iter().product()
    }

    /// Checks a shape from outside, after which products of its dimensions cannot overflow.
    pub fn checked_shape(dimensions: &[u64]) -> Result<[u64; 4], GgufError> {
        within(
            dimensions.len() as u64,
            4,
            "number of dimensions of a tensor",
        )?;
        let mut shape = [1; 4];
        let mut values = 1u64;
        for (slot, &length) in shape.iter_mut().zip(dimensions) {
            *slot = within(length, MAX_DIMENSION, "longest dimension of a tensor")?;
            values = within(
                values.saturating_mul(length.max(1)),
                MAX_TENSOR_VALUES,
                "number of values in a tensor",
            )?;
        }
        Ok(shape)
    }

    pub fn size_as(shape: [u64; 4], kind: &TensorType) -> Option<u64> {
        kind.size(shape[0], shape[1..].iter().product())
    }
}

/// A tensor as the file describes it.
#[derive(Debug)]
pub struct Record {
    name: String,
    shape: [u64; 4],
    type_id: u32,
    offset: u64,
}

impl Record {
    pub fn read(cursor: &mut Cursor) -> Result<Self, Stop> {
        let name = cursor.name(MAX_TENSOR_NAME_BYTES, "longest tensor name")?;
        let rank = within(cursor.u32()?.into(), 4, "number of dimensions of a tensor")?;
        let dimensions = (0..rank)
            .map(|_| cursor.u64())
            .collect::<Result<Vec<_>, _>>()?;
        let (shape, type_id) = (Tensor::checked_shape(&dimensions)?, cursor.u32()?);
        Ok(Self {
            name,
            shape,
            type_id,
            offset: within(cursor.u64()?, MAX_FILE_BYTES, "largest tensor offset")?,
        })
    }

    fn damaged(&self, fault: &str) -> GgufError {
        GgufError::Damaged(format!("the tensor \"{}\" {fault}", self.name))
    }

    /// The type whose size fills `gap`, or any that suits the shape if there is no gap to go by.
    fn known_type(&self, gap: Option<u64>, alignment: u64) -> Option<(&'static TensorType, u64)> {
        TensorType::with_id(self.type_id)
            .filter_map(|kind| Some((kind, Tensor::size_as(self.shape, kind)?)))
            .find(|(_, size)| gap.is_none_or(|gap| size.next_multiple_of(alignment) == gap))
    }
}

pub fn first_repeated_name(tensors: &[Tensor]) -> Option<&str> {
    let mut seen = BTreeSet::new();
    tensors
        .iter()
        .map(|tensor| tensor.name.as_str())
        .find(|name| !seen.insert(*name))
}

/// Sizes every tensor, and returns them with the length of their data.
pub fn size_tensors(
    records: Vec<Record>,
    alignment: u64,
    data_present: Option<u64>,
) -> Result<(Vec<Tensor>, u64), GgufError> {
    let mut tensors: Vec<Tensor> = Vec::new();
    let mut end = 0u64;
    for (index, record) in records.iter().enumerate() {
        if record.offset != end.next_multiple_of(alignment) {
            return Err(record.damaged("does not start where the one before it ends"));
        }
        let gap = records
            .get(index + 1)
            .map(|next| next.offset.saturating_sub(record.offset));
        let (kind, size) = if record.type_id < FIRST_CONTESTED_ID
            && TensorType::with_id(record.type_id).count() > 0
        {
            let (kind, size) = record
                .known_type(None, alignment)
                .ok_or_else(|| record.damaged("has broken rows"))?;
            (Some(kind), size)
        } else if let Some(gap) = gap {
            record
                .known_type(Some(gap), alignment)
                .map_or((None, gap), |(kind, size)| (Some(kind), size))
        } else {
            let twin = records
                .iter()
                .zip(&tensors)
                .find(|(other, _)| other.type_id == record.type_id);
            size_last(
                record,
                twin.map(|(_, tensor)| tensor),
                alignment,
                data_present,
            )?
        };
        end = within(
            record.offset.saturating_add(size),
            MAX_FILE_BYTES,
            "total size of the tensors",
        )?;
        tensors.push(Tensor {
            name: record.name.clone(),
            shape: record.shape,
            kind,
            size: Bytes(size),
        });
    }
    match first_repeated_name(&tensors) {
        Some(name) => Err(GgufError::Damaged(format!(
            "the tensor \"{name}\" stands twice"
        ))),
        None => Ok((tensors, end)),
    }
}

/// No offset follows the last tensor, so a doubtful type goes by an earlier tensor of that type or by the file's end.
fn size_last(
    record: &Record,
    twin: Option<&Tensor>,
    alignment: u64,
    data_present: Option<u64>,
) -> Result<(Option<&'static TensorType>, u64), GgufError> {
    let rest = data_present
        .map(|length| length.saturating_sub(record.offset))
        .filter(|rest| *rest > 0);
    let known = match twin {
        Some(twin) => twin
            .kind
            .and_then(|kind| Some((kind, Tensor::size_as(record.shape, kind)?))),
        None => record
            .known_type(rest, alignment)
            .or_else(|| record.known_type(None, alignment)),
    };
    if let Some((kind, size)) = known {
        return Ok((Some(kind), size));
    }
    let values: u64 = record.shape.iter().product();
    let like_twin = twin.map(|twin| {
        (values as f64 * twin.size.0 as f64 / twin.values().max(1) as f64).ceil() as u64
    });
    let like_base =
        TensorType::base_of(record.type_id).and_then(|base| Tensor::size_as(record.shape, base));
    let size = like_base
        .or(like_twin)
        .or(rest)
        .ok_or_else(|| GgufError::UnknownSize(record.name.clone()))?;
    Ok((None, size))
}
