//! The ways in which people name a remote model.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::http::http_url;
use super::{Hub, HubError};
use crate::gguf::is_model_file_name as is_gguf;

const MAX_SOURCE_BYTES: usize = 8192;
const HUB_HOSTS: [&str; 4] = [
    "huggingface.co/",
    "www.huggingface.co/",
    "hf.co/",
    "www.hf.co/",
];
/// Parts of the hub that hold no model repositories.
const NO_OWNERS: [&str; 6] = [
    "datasets",
    "spaces",
    "kernels",
    "buckets",
    "collections",
    "api",
];
const SEGMENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
const PATH: &AsciiSet = &SEGMENT.remove(b'/');

/// A file, or a folder, of a repository.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct RepositoryFile {
    /// `owner/name`
    pub repository: String,
    pub revision: String,
    pub path: String,
}

impl RepositoryFile {
    pub const MAIN: &str = "main";

    fn revision_and_path(&self) -> String {
        let both = format!(
            "{}/{}",
            utf8_percent_encode(&self.revision, SEGMENT),
            utf8_percent_encode(&self.path, PATH)
        );
        both.trim_end_matches('/').into()
    }

    pub fn url(&self, endpoint: &str) -> String {
        format!(
            "{endpoint}/{}/resolve/{}",
            self.repository,
            self.revision_and_path()
        )
    }

    pub(super) fn listing_url(&self, endpoint: &str) -> String {
        format!(
            "{endpoint}/api/models/{}/tree/{}?recursive=true",
            self.repository,
            self.revision_and_path()
        )
    }

    /// The whole repository at this revision, as [`Source::parse`] reads it.
    pub fn repository_at_revision(&self) -> String {
        match self.revision.as_str() {
            Self::MAIN => self.repository.clone(),
            revision => format!(
                "{}@{}",
                self.repository,
                utf8_percent_encode(revision, SEGMENT)
            ),
        }
    }

    pub fn is_repository_name(text: &str) -> bool {
        let is_name = |name: &str| {
            name.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
                && name
                    .bytes()
                    .all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
        };
        text.split_once('/')
            .is_some_and(|(owner, name)| is_name(owner) && is_name(name))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    /// All files below a folder, or those of one quantization.
    Folder {
        folder: RepositoryFile,
        quantization: Option<String>,
    },
    File(RepositoryFile),
    Url(String),
}

pub(super) fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

impl Source {
    pub fn parse(text: &str, hub: &Hub) -> Result<Self, HubError> {
        let text = text
            .trim()
            .trim_matches(['"', '\'', '<', '>', '`'])
            .trim_start_matches("-hf ")
            .trim();
        let text = Some(text)
            .filter(|text| text.len() <= MAX_SOURCE_BYTES)
            .ok_or(HubError::NotASource)?;
        let after = |prefix: &str, text| -> Option<&str> {
            let (start, rest) = str::split_at_checked(text, prefix.len())?;
            start.eq_ignore_ascii_case(prefix).then_some(rest)
        };
        let bare = text.split_once("://").map_or(text, |(_, rest)| rest);
        let on_hub = HUB_HOSTS.iter().find_map(|host| after(host, bare));
        match on_hub.or_else(|| after(&format!("{}/", hub.endpoint), text)) {
            Some(path) => Self::on_hub(path).or_else(|| Self::at_url(text)),
            None if http_url(text).is_some() => Some(Self::Url(text.into())),
            None => match after("hf://", text) {
                Some(uri) => Self::on_hub(after("models/", uri).unwrap_or(uri)),
                None => Self::on_hub(text),
            },
        }
        .ok_or(HubError::NotASource)
    }

    fn at_url(text: &str) -> Option<Self> {
        http_url(text)
            .filter(|_| is_gguf(text.split('?').next().unwrap_or(text)))
            .map(|_| Self::Url(text.into()))
    }

    /// `owner/repo@revision/path`, as in `parse_hf_uri` of `huggingface_hub`. An `@` further on is part of a name.
    fn at_revision(text: &str) -> Option<Self> {
        let (repository, rest) = text.split_once('@')?;
        let (rest, tag) = rest
            .split_once(':')
            .map_or((rest, String::new()), |(rest, tag)| {
                (rest, format!(":{tag}"))
            });
        Self::on_hub(&format!("{repository}{tag}/tree/{rest}"))
            .filter(|_| !rest.is_empty() && !rest.starts_with('/'))
    }

    fn on_hub(text: &str) -> Option<Self> {
        if text.split_once('@').is_some_and(|(before, _)| {
            before.matches('/').count() == 1 && !before.contains(['?', '#'])
        }) {
            return Self::at_revision(text);
        }
        let text = text.split('#').next()?;
        let (path, query) = text.split_once('?').unwrap_or((text, ""));
        let mut parts = path.trim_end_matches('/').splitn(4, '/');
        let owner = parts.next().filter(|owner| !NO_OWNERS.contains(owner))?;
        let name = parts.next()?.trim_end_matches(".git");
        let (name, quantization) = name
            .split_once(':')
            .map_or((name, None), |(name, tag)| (name, Some(tag.trim())));
        let repository = Some(format!("{owner}/{}", name.trim()))
            .filter(|name| RepositoryFile::is_repository_name(name))?;

        let (revision, mut path) = match (parts.next(), parts.next()) {
            (Some("tree" | "blob" | "resolve" | "raw"), Some(rest)) => {
                // A pull request's revision is the one that has slashes.
                let length = if rest.starts_with("refs/") { 3 } else { 1 };
                let end = rest
                    .match_indices('/')
                    .nth(length - 1)
                    .map_or(rest.len(), |(index, _)| index);
                (
                    decoded(&rest[..end]),
                    decoded(rest[end..].trim_start_matches('/')),
                )
            }
            (Some(first), rest) if is_gguf(rest.unwrap_or(first)) => (
                RepositoryFile::MAIN.into(),
                decoded(
                    &[first]
                        .into_iter()
                        .chain(rest)
                        .collect::<Vec<_>>()
                        .join("/"),
                ),
            ),
            _ => (RepositoryFile::MAIN.into(), String::new()),
        };
        if let Some(shown) = query
            .split('&')
            .find_map(|pair| pair.strip_prefix("show_file_info="))
        {
            path = decoded(shown);
        }
        let file = RepositoryFile {
            repository,
            revision,
            path,
        };
        let quantization = quantization.filter(|tag| !tag.is_empty()).map(Into::into);
        Some(if is_gguf(&file.path) {
            Self::File(file)
        } else {
            Self::Folder {
                folder: file,
                quantization,
            }
        })
        .filter(|_| !is_gguf(name))
    }
}
