//! What the page shows, to and from the fragment of its address. `docs/link-format.md` describes the format.

mod choices;
mod cpu;
mod file;
mod rows;
mod settings;
mod text;

pub use choices::Choices;
pub use cpu::Cpu;
pub use file::File;
pub use rows::{MAX_ROWS, NO_GPU, found_row};
pub use settings::{Key, Scope, Settings};

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use miniz_oxide::deflate::compress_to_vec_zlib;
use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_zlib_with_limit};

use crate::pasted::Command;

pub const VERSION: &str = "1";
pub const MAX_LINK_BYTES: usize = 1 << 20;
pub const MAX_INFLATED_BYTES: usize = 8 << 20;
pub const MAX_FILES: usize = 500;
/// Over all files.
pub const MAX_KEYS: usize = 100_000;
/// Over all files, as a few characters can stand for many tensors.
pub const MAX_TENSORS: usize = 500_000;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum LinkError {
    #[error(
        "This link is damaged, most likely cut short when it was copied. Ask for it again, or drop the file here."
    )]
    Damaged,
    #[error("This link is from a newer version of Headroom. Reload the page to update it.")]
    Newer,
    #[error("This link is over the limit of {0}.")]
    OverLimit(&'static str),
}

/// The fragment, without its `#`. `files` is the text of each [`File`], which a caller can keep between changes.
pub fn encode(settings: &Settings, files: &[&str]) -> String {
    let text = settings.write(Scope::is_shared) + &files.concat();
    format!(
        "{VERSION}.{}",
        URL_SAFE_NO_PAD.encode(compress_to_vec_zlib(text.as_bytes(), 9))
    )
}

/// Whether a fragment is meant as a link, rather than as a place on the page.
pub fn is_link(fragment: &str) -> bool {
    fragment
        .trim_start_matches('#')
        .starts_with(|c: char| c.is_ascii_digit())
}

pub fn decode(fragment: &str) -> Result<(Settings, Vec<File>), LinkError> {
    if fragment.len() > MAX_LINK_BYTES {
        return Err(LinkError::OverLimit("1 MiB"));
    }
    // Mail wraps a link, and a sentence ends it with punctuation.
    let fragment = text::unescape(fragment).replace(char::is_whitespace, "");
    let fragment = fragment
        .trim_start_matches('#')
        .trim_end_matches(|c| ".,;:!?)]>\"'=".contains(c));
    let (version, payload) = fragment.split_once('.').ok_or(LinkError::Damaged)?;
    if version != VERSION {
        return Err(if version.parse::<u16>().is_ok_and(|number| number > 1) {
            LinkError::Newer
        } else {
            LinkError::Damaged
        });
    }
    let packed = URL_SAFE_NO_PAD
        .decode(payload)
        .map_err(|_| LinkError::Damaged)?;
    let inflated = decompress_to_vec_zlib_with_limit(&packed, MAX_INFLATED_BYTES).map_err(
        |error| match error.status {
            TINFLStatus::HasMoreOutput => LinkError::OverLimit("8 MiB once unpacked"),
            _ => LinkError::Damaged,
        },
    )?;
    decode_text(std::str::from_utf8(&inflated).map_err(|_| LinkError::Damaged)?)
}

pub fn decode_text(text: &str) -> Result<(Settings, Vec<File>), LinkError> {
    let mut settings = Settings::default();
    settings.read(text, Scope::is_shared);
    // A link that someone made by hand must not bring variables or paths into the commands that the page prints.
    let command = Command::read(settings.get(Key::Command)).map(|command| command.shareable());
    settings.set(Key::Command, &command.unwrap_or_default());
    Ok((settings, file::read_all(text)?))
}
