//! The ways in which people name a remote model.

use std::sync::LazyLock;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use regex::Regex;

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
        let revision = utf8_percent_encode(&self.revision, SEGMENT);
        let path = utf8_percent_encode(&self.path, PATH);
        format!("{revision}/{path}").trim_end_matches('/').into()
    }

    pub fn url(&self, endpoint: &str) -> String {
        let (repository, path) = (&self.repository, self.revision_and_path());
        format!("{endpoint}/{repository}/resolve/{path}")
    }

    pub(super) fn listing_url(&self, endpoint: &str) -> String {
        let (repository, path) = (&self.repository, self.revision_and_path());
        format!("{endpoint}/api/models/{repository}/tree/{path}?recursive=true")
    }

    /// The whole repository at this revision, as [`Source::parse`] reads it.
    pub fn repository_at_revision(&self) -> String {
        let revision = utf8_percent_encode(&self.revision, SEGMENT);
        match self.revision.as_str() {
            Self::MAIN => self.repository.clone(),
            _ => format!("{}@{revision}", self.repository),
        }
    }

    pub fn is_repository_name(text: &str) -> bool {
        static NAME: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?-u)^\w[\w.-]*/\w[\w.-]*$").unwrap());
        NAME.is_match(text)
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
        if text.len() > MAX_SOURCE_BYTES {
            return Err(HubError::NotASource);
        }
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
        let is_file = http_url(text).is_some() && is_gguf(text.split('?').next()?);
        is_file.then(|| Self::Url(text.into()))
    }

    /// `owner/repo@revision/path`, as in `parse_hf_uri` of `huggingface_hub`. An `@` further on is part of a name.
    fn at_revision(text: &str) -> Option<Self> {
        let (repository, rest) = text.split_once('@')?;
        let (rest, tag) = rest.split_at(rest.find(':').unwrap_or(rest.len()));
        if rest.is_empty() || rest.starts_with('/') {
            return None;
        }
        Self::on_hub(&format!("{repository}{tag}/tree/{rest}"))
    }

    fn on_hub(text: &str) -> Option<Self> {
        if let Some((before, _)) = text.split_once('@')
            && before.matches('/').count() == 1
            && !before.contains(['?', '#'])
        {
            return Self::at_revision(text);
        }
        let text = text.split('#').next()?;
        let (path, query) = text.split_once('?').unwrap_or((text, ""));
        let mut parts = path.trim_end_matches('/').splitn(4, '/');
        let owner = parts.next().filter(|owner| !NO_OWNERS.contains(owner))?;
        let name = parts.next()?.trim_end_matches(".git");
        let (name, tag) = name.split_once(':').unwrap_or((name, ""));
        let repository = format!("{owner}/{}", name.trim());
        if !RepositoryFile::is_repository_name(&repository) || is_gguf(name) {
            return None;
        }

        let (revision, path) = match (parts.next(), parts.next()) {
            (Some("tree" | "blob" | "resolve" | "raw"), Some(rest)) => {
                // A pull request's revision, `refs/pr/1`, is the only one that has slashes.
                let inner_slashes = if rest.starts_with("refs/") { 2 } else { 0 };
                let end = rest.match_indices('/').nth(inner_slashes);
                let (revision, path) = rest.split_at(end.map_or(rest.len(), |(index, _)| index));
                (revision, path.trim_start_matches('/').to_owned())
            }
            (Some(name), None) if is_gguf(name) => (RepositoryFile::MAIN, name.to_owned()),
            (Some(folder), Some(rest)) if is_gguf(rest) => {
                (RepositoryFile::MAIN, format!("{folder}/{rest}"))
            }
            _ => (RepositoryFile::MAIN, String::new()),
        };
        let mut parameters = query.split('&');
        let shown = parameters.find_map(|pair| pair.strip_prefix("show_file_info="));
        let file = RepositoryFile {
            repository,
            revision: decoded(revision),
            path: decoded(shown.unwrap_or(&path)),
        };
        if is_gguf(&file.path) {
            return Some(Self::File(file));
        }
        Some(Self::Folder {
            folder: file,
            quantization: Some(tag.trim().to_owned()).filter(|tag| !tag.is_empty()),
        })
    }
}
