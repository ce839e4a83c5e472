//! The parser: a header item by item, from chunks of any size.

use super::cursor::{ARRAY, Cursor, STRING, Stop, U32, is_float, scalar_bytes, within};
use super::limits::*;
use super::sniff::{SNIFF_BYTES, identify};
use super::tensor::{Record, size_tensors};
use super::{GgufError, Header, Metadata, Value};
use crate::units::Bytes;

const MAGIC: &[u8] = b"GGUF";
const ALIGNMENT_KEY: &str = "general.alignment";
const DEFAULT_ALIGNMENT: u64 = 32;

/// Reads a header from consecutive chunks of a file, and holds no more than one chunk at a time.
#[derive(Debug, Default)]
pub struct HeaderReader {
    file_length: Option<u64>,
    /// What has arrived and is not yet read. It starts at `position` in the file.
    pending: Vec<u8>,
    position: u64,
    started: bool,
    bytes_to_skip: u64,
    strings_to_skip: u64,
    keys_left: u64,
    tensors_left: u64,
    metadata: Metadata,
    records: Vec<Record>,
}

impl HeaderReader {
    /// The file's length, where it is known, shows whether the file is complete.
    pub fn new(file_length: Option<u64>) -> Self {
        Self {
            file_length,
            ..Self::default()
        }
    }

    /// Takes the next bytes of the file, and returns the header once it is all there.
    pub fn feed(&mut self, chunk: &[u8]) -> Result<Option<Header>, GgufError> {
        let mut pending = std::mem::take(&mut self.pending);
        pending.extend_from_slice(chunk);
        let mut unread = Cursor(&pending);
        while !self.is_complete() {
            let mut attempt = unread;
            match self.read_item(&mut attempt) {
                Ok(()) => self.position += (unread.0.len() - attempt.0.len()) as u64,
                Err(Stop::Failed(error)) => return Err(error),
                Err(Stop::NeedMore) => {
                    pending.drain(..pending.len() - unread.0.len());
                    self.pending = pending;
                    return Ok(None);
                }
            }
            unread = attempt;
            let least_length = self
                .position
                .saturating_add(self.bytes_to_skip)
                .saturating_add(self.strings_to_skip * 8);
            within(least_length, MAX_HEADER_BYTES, "size in bytes")?;
        }
        self.finish().map(Some)
    }

    /// A good size for the next chunk. Most shards' headers are tiny, and a tokenizer takes megabytes.
    #[doc(hidden)]
    pub fn next_chunk_size(&self) -> usize {
        (4 * self.received()).clamp(FIRST_CHUNK_BYTES, MAX_CHUNK_BYTES) as usize
    }

    /// How many bytes it has been fed.
    #[doc(hidden)]
    pub fn received(&self) -> u64 {
        self.position + self.pending.len() as u64
    }

    /// The error for a file that ended before [`feed`](Self::feed) returned its header.
    pub fn cut_short(&self) -> GgufError {
        if self.started
            || (!self.pending.is_empty() && self.pending.iter().zip(MAGIC).all(|(a, b)| a == b))
        {
            GgufError::CutShort(Bytes(self.received()))
        } else {
            identify(&self.pending)
        }
    }

    fn is_complete(&self) -> bool {
        self.started
            && self.bytes_to_skip | self.strings_to_skip | self.keys_left | self.tensors_left == 0
    }

    /// Reads one item. It changes nothing unless the item is all there.
    fn read_item(&mut self, cursor: &mut Cursor) -> Result<(), Stop> {
        if !self.started {
            self.read_preamble(cursor)?;
        } else if self.bytes_to_skip > 0 {
            self.bytes_to_skip -= cursor
                .take(self.bytes_to_skip.min(cursor.0.len().max(1) as u64))?
                .len() as u64;
        } else if self.strings_to_skip > 0 {
            let mut skipped = cursor.skip_strings(self.strings_to_skip);
            if skipped == 0 {
                (self.bytes_to_skip, skipped) = (cursor.u64()?, 1);
            }
            self.strings_to_skip -= skipped;
        } else if self.keys_left > 0 {
            self.read_key(cursor)?;
            self.keys_left -= 1;
        } else {
            self.records.push(Record::read(cursor)?);
            self.tensors_left -= 1;
        }
        Ok(())
    }

    fn read_preamble(&mut self, cursor: &mut Cursor) -> Result<(), Stop> {
        let start = { *cursor }.take(SNIFF_BYTES as u64)?;
        if cursor.take(4)? != MAGIC {
            return Err(identify(start).into());
        }
        match cursor.u32()? {
            2 | 3 => {}
            version if version > 0 && version & 0xffff == 0 => {
                return Err(GgufError::BigEndian.into());
            }
            version => return Err(GgufError::Version(version).into()),
        }
        self.tensors_left = within(cursor.u64()?, MAX_TENSORS, "number of tensors")?;
        self.keys_left = within(cursor.u64()?, MAX_KEYS, "number of keys")?;
        self.started = true;
        Ok(())
    }

    fn read_key(&mut self, cursor: &mut Cursor) -> Result<(), Stop> {
        let key = cursor.name(MAX_KEY_BYTES, "longest key")?;
        if key.is_empty() {
            return Err(GgufError::Damaged("it has a key without a name".into()).into());
        }
        let kind = cursor.u32()?;
        // `gguf_init_from_file` takes no other type of integer here.
        if key == ALIGNMENT_KEY && kind != U32 {
            return Err(GgufError::Damaged(format!("{ALIGNMENT_KEY} is not a u32")).into());
        }
        let value = match kind {
            STRING => match cursor.u64()? {
                length @ ..=MAX_KEPT_TEXT_BYTES => Value::Text(cursor.text(length)?),
                length => {
                    self.bytes_to_skip = length;
                    Value::Skipped
                }
            },
            ARRAY => self.read_array(cursor, &key)?,
            kind => cursor.scalar(kind)?,
        };
        if self.metadata.get(&key).is_some() {
            return Err(GgufError::Damaged(format!("the key \"{key}\" stands twice")).into());
        }
        self.metadata.insert(key, value);
        Ok(())
    }

    fn read_array(&mut self, cursor: &mut Cursor, key: &str) -> Result<Value, Stop> {
        let kind = cursor.u32()?;
        let count = within(cursor.u64()?, MAX_HEADER_BYTES, "longest array")?;
        if kind == STRING {
            self.strings_to_skip = count;
            return Ok(Value::Skipped);
        }
        let bytes = count * scalar_bytes(kind)?;
        if count > MAX_KEPT_ITEMS || is_float(kind) || key.starts_with("tokenizer.") {
            self.bytes_to_skip = bytes;
            return Ok(Value::Skipped);
        }
        let mut items = Cursor(cursor.take(bytes)?);
        Ok(Value::Ints(
            (0..count)
                .map(|_| items.integer(kind))
                .collect::<Result<_, _>>()?,
        ))
    }

    fn finish(&mut self) -> Result<Header, GgufError> {
        let metadata = std::mem::take(&mut self.metadata);
        let alignment = match metadata.get(ALIGNMENT_KEY) {
            None => DEFAULT_ALIGNMENT,
            Some(&Value::Int(value @ 1..=0x8000_0000)) if value.count_ones() == 1 => value as u64,
            Some(_) => {
                return Err(GgufError::Damaged(
                    "general.alignment is not a power of two".into(),
                ));
            }
        };
        let data_start = self.position.next_multiple_of(alignment);
        let data_present = self
            .file_length
            .map(|length| length.saturating_sub(data_start));
        let (tensors, data_length) =
            size_tensors(std::mem::take(&mut self.records), alignment, data_present)?;
        let missing = Bytes(data_length).saturating_sub(Bytes(data_present.unwrap_or(data_length)));
        Ok(Header {
            metadata,
            tensors,
            file_size: Bytes(data_start + data_length),
            missing,
        })
    }
}
