//! A file's facts in a link: its metadata without the tokenizer, and its tensors by role, with runs of equal layers.

use std::collections::BTreeMap;

use super::text::{escape, read_runs, unescape, write_runs};
use crate::diagnostic::LinkError;
use crate::engine::TensorType;
use crate::gguf::{APPROXIMATE_KEY, Header, Tensor, Value, file_name, first_repeated_name, limits};
use crate::hub::RepositoryFile;
use crate::link::{MAX_FILES, MAX_KEYS, MAX_TENSORS};
use crate::scenario::File;
use crate::units::Bytes;

const GENERAL_KEYS: [&str; 5] = [
    APPROXIMATE_KEY,
    "general.architecture",
    "general.name",
    "general.type",
    "general.file_type",
];
/// Stands for the block's number in a tensor's name.
const BLOCK: &str = "blk.#.";

/// A file's lines in a link. Its folder is left out, unless that is a repository's.
pub fn write_file(path: &str, header: &Header, origin: Option<&RepositoryFile>) -> String {
    let place = match origin {
        Some(file) => [&file.path, &file.repository, &file.revision]
            .map(|word| escape(word))
            .join(" "),
        None => escape(file_name(path)),
    };
    let mut text = format!("F {} {} {place}\n", header.file_size.0, header.missing.0);
    let prefix = format!(
        "{}.",
        header
            .metadata
            .text("general.architecture")
            .unwrap_or_default()
    );
    for (key, value) in header.metadata.iter() {
        if GENERAL_KEYS.contains(&key.as_str()) || key.starts_with(&prefix) {
            text += &format!("K {} {}\n", escape(key), write_value(value));
        }
    }
    text + &write_tensors(&header.tensors)
}

/// A single slash is a repository's name.
fn is_path(text: &str) -> bool {
    text.starts_with(['/', '~', '.']) || text.contains('\\') || text.matches('/').count() > 1
}

fn write_value(value: &Value) -> String {
    match value {
        Value::Int(number) => format!("i{number}"),
        Value::Float(number) => format!("f{}", number.to_bits()),
        // Some converters put the folder that they read from into the name.
        Value::Text(text) if is_path(text) => {
            format!("s{}", escape(file_name(text.trim_end_matches(['/', '\\']))))
        }
        Value::Text(text) => format!("s{}", escape(text)),
        Value::Ints(numbers) => format!(
            "a{}",
            numbers
                .iter()
                .map(i64::to_string)
                .collect::<Vec<_>>()
                .join(",")
        ),
        Value::Skipped => "-".into(),
    }
}

fn read_value(word: &str) -> Option<Value> {
    let (kind, rest) = word
        .split_at_checked(1)
        .filter(|_| word.len() <= 32 << 10)?;
    Some(match kind {
        "i" => Value::Int(rest.parse().ok()?),
        "f" => Value::Float(f32::from_bits(rest.parse().ok()?)),
        "s" => Value::Text(unescape(rest)),
        "a" => Value::Ints(
            rest.split_terminator(',')
                .map(|number| number.parse().ok())
                .collect::<Option<_>>()?,
        ),
        _ => Value::Skipped,
    })
}

fn write_tensors(tensors: &[Tensor]) -> String {
    let mut roles: BTreeMap<String, Vec<u16>> = BTreeMap::new();
    for tensor in tensors {
        let in_block = tensor.name.split_once("blk.").and_then(|(before, rest)| {
            let (number, after) = rest.split_once('.')?;
            let block = number
                .parse::<u16>()
                .ok()
                .filter(|block| block.to_string() == number)?;
            Some((format!("{}{BLOCK}{}", escape(before), escape(after)), block))
        });
        let rank = 4 - tensor.shape[1..]
            .iter()
            .rev()
            .take_while(|length| **length == 1)
            .count();
        let shape: Vec<String> = tensor.shape[..rank].iter().map(u64::to_string).collect();
        let kind = tensor
            .kind
            .map_or_else(|| tensor.size.0.to_string(), |kind| kind.name.into());
        let (name, block) = in_block.map_or_else(
            || (escape(&tensor.name), None),
            |(name, block)| (name, Some(block)),
        );
        let line = format!("T {name} {} {kind}", shape.join("x"));
        roles.entry(line).or_default().extend(block);
    }
    let mut text = String::new();
    for (line, mut blocks) in roles {
        blocks.sort_unstable();
        text += format!("{line} {}", write_runs(&blocks)).trim_end();
        text += "\n";
    }
    text
}

fn read_tensors(words: &[&str], tensors: &mut Vec<Tensor>, room: usize) -> Option<()> {
    let [name, shape, kind, runs @ ..] = words else {
        return None;
    };
    let dimensions: Vec<u64> = shape
        .split('x')
        .take(5)
        .map(|length| length.parse().ok())
        .collect::<Option<_>>()?;
    let shape = Tensor::checked_shape(&dimensions).ok()?;
    let (kind, size) = match TensorType::named(kind) {
        Some(kind) => (Some(kind), Tensor::size_as(shape, kind)?),
        None => (None, kind.parse().ok()?),
    };
    let mut push = |name: &str| {
        let is_allowed =
            tensors.len() < room && name.len() <= 256 && size <= limits::MAX_FILE_BYTES;
        is_allowed.then(|| {
            tensors.push(Tensor {
                name: unescape(name),
                shape,
                kind,
                size: Bytes(size),
            })
        })
    };
    let Some(runs) = runs.first() else {
        return push(name);
    };
    for run in read_runs(runs) {
        run?.try_for_each(|block| push(&name.replace(BLOCK, &format!("blk.{block}."))))?;
    }
    Some(())
}

fn read_file_line(words: &[&str]) -> Option<File> {
    let [size, missing, path, origin @ ..] = words else {
        return None;
    };
    let header = Header {
        file_size: Bytes(size.parse().ok()?),
        missing: Bytes(missing.parse().ok()?),
        ..Header::default()
    };
    let path = Some(unescape(path)).filter(|path| path.len() <= 1024)?;
    let stays_in_folder =
        !path.starts_with(['/', '\\', '~']) && !path.split(['/', '\\']).any(|part| part == "..");
    let origin = match origin {
        [repository, revision]
            if stays_in_folder && RepositoryFile::is_repository_name(repository) =>
        {
            Some(RepositoryFile {
                repository: (*repository).into(),
                revision: unescape(revision),
                path: path.clone(),
            })
        }
        _ => None,
    };
    Some(File {
        path: if origin.is_some() {
            path
        } else {
            file_name(&path).into()
        },
        header,
        origin,
    })
}

pub fn read_files(text: &str) -> Result<Vec<File>, LinkError> {
    let mut files: Vec<File> = Vec::new();
    let (mut tensors_left, mut keys) = (MAX_TENSORS, 0..MAX_KEYS);
    for line in text.lines() {
        let words: Vec<&str> = line.splitn(8, ' ').collect();
        let is_full = files.len() == MAX_FILES;
        match (&words[..], files.last_mut()) {
            (["F", ..], _) if is_full => return Err(LinkError::OverLimit("500 files")),
            (["F", rest @ ..], _) => files.push(read_file_line(rest).ok_or(LinkError::Damaged)?),
            (["K", key, value], Some(file)) => {
                keys.next()
                    .filter(|_| file.header.metadata.iter().count() < limits::MAX_KEYS as usize)
                    .ok_or(LinkError::OverLimit(
                        "4,096 keys to a file and 100,000 in all",
                    ))?;
                file.header
                    .metadata
                    .insert(unescape(key), read_value(value).ok_or(LinkError::Damaged)?);
            }
            (["T", rest @ ..], Some(file)) => {
                let (before, tensors) = (file.header.tensors.len(), &mut file.header.tensors);
                let room = (before + tensors_left).min(limits::MAX_TENSORS as usize);
                let too_many = LinkError::OverLimit("65,536 tensors to a file and 500,000 in all");
                let outcome = read_tensors(rest, tensors, room);
                outcome.ok_or(if tensors.len() == room {
                    too_many
                } else {
                    LinkError::Damaged
                })?;
                tensors_left -= tensors.len() - before;
            }
            (["S", ..], _) => {}
            _ => return Err(LinkError::Damaged),
        }
    }
    match files
        .iter()
        .any(|file| first_repeated_name(&file.header.tensors).is_some())
    {
        true => Err(LinkError::Damaged),
        false => Ok(files),
    }
}
