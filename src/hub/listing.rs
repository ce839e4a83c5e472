//! From a source to its files.

use jzon::JsonValue;

use super::source::decoded;
use super::{Body, Http, Hub, HubError, RepositoryFile, Source, origin_of};
use crate::gguf::{FileGroup, ShardName, file_name, group_shards, is_model_file_name};

const MAX_PAGES: usize = 200;
const MAX_PAGE_BYTES: usize = 8 << 20;
/// What llama.cpp's `-hf` takes when no quantization is named.
const USUAL_QUANTIZATION: &str = "Q4_K_M";

#[derive(Clone, Debug, PartialEq)]
pub struct RemoteFile {
    /// Within the repository, or just the name.
    pub path: String,
    pub url: String,
    pub size: Option<u64>,
    pub origin: Option<RepositoryFile>,
}

impl RemoteFile {
    fn in_repository(hub: &Hub, place: &RepositoryFile, path: String, size: Option<u64>) -> Self {
        let origin = RepositoryFile {
            path: path.clone(),
            ..place.clone()
        };
        Self {
            path,
            url: origin.url(&hub.endpoint),
            size,
            origin: Some(origin),
        }
    }
}

pub fn is_projector_name(path: &str) -> bool {
    file_name(path).to_ascii_lowercase().contains("mmproj")
}

fn stem(path: &str) -> &str {
    let name = file_name(path);
    ShardName::parse(name).map_or(
        name.rsplit_once('.').map_or(name, |(stem, _)| stem),
        |shard| shard.prefix,
    )
}

fn has_quantization(path: &str, tag: &str) -> bool {
    let (stem, tag) = (stem(path).to_ascii_lowercase(), tag.to_ascii_lowercase());
    let rest = stem.strip_suffix(tag.trim_end_matches(".gguf"));
    rest.is_some_and(|rest| rest.is_empty() || rest.ends_with(['-', '.', '_']))
}

/// The GGUF files that a source stands for: every shard, and for a repository its projectors too.
pub async fn list(
    http: &impl Http,
    hub: &Hub,
    source: &Source,
) -> Result<Vec<RemoteFile>, HubError> {
    match source {
        Source::File(file) => {
            let parts = ShardName::siblings(&file.path).into_iter();
            Ok(parts
                .map(|path| RemoteFile::in_repository(hub, file, path, None))
                .collect())
        }
        Source::Url(url) => {
            let (address, query) = url.split_at(url.find(['?', '#']).unwrap_or(url.len()));
            let file = |part: String| RemoteFile {
                path: file_name(&decoded(file_name(&part))).into(),
                url: part + query,
                size: None,
                origin: None,
            };
            Ok(ShardName::siblings(address).into_iter().map(file).collect())
        }
        Source::Folder {
            folder,
            quantization,
        } => {
            let all = list_folder(http, hub, folder).await?;
            let is_wanted = |path: &str| {
                quantization
                    .as_ref()
                    .is_none_or(|tag| has_quantization(path, tag))
            };
            let is_model = |file: &&RemoteFile| !is_projector_name(&file.path);
            match all
                .iter()
                .filter(is_model)
                .map(|file| is_wanted(&file.path))
                .max()
            {
                Some(true) => Ok(all
                    .into_iter()
                    .filter(|file| is_wanted(&file.path) || !is_model(&file))
                    .collect()),
                Some(false) => Err(which_model(&model_groups(&all))),
                None => Err(HubError::NoModels),
            }
        }
    }
}

async fn list_folder(
    http: &impl Http,
    hub: &Hub,
    folder: &RepositoryFile,
) -> Result<Vec<RemoteFile>, HubError> {
    let mut files = Vec::new();
    let mut url = folder.listing_url(&hub.endpoint);
    for _ in 0..MAX_PAGES {
        let request = hub.request(&url, None);
        let sent_token = request.authorization.is_some();
        let (reply, mut body) = http.get(request).await?;
        if reply.status != 200 {
            return Err(HubError::of_status(&reply, sent_token));
        }
        let mut page = Vec::new();
        while let Some(bytes) = body.next_bytes().await? {
            page.extend(bytes);
            if page.len() > MAX_PAGE_BYTES {
                return Err(HubError::BadReply(
                    "a page of the list of files is over 8 MiB",
                ));
            }
        }
        let Ok(JsonValue::Array(entries)) = jzon::parse(&String::from_utf8_lossy(&page)) else {
            return Err(HubError::BadReply("it is no list of files"));
        };
        for entry in entries
            .iter()
            .filter(|entry| entry["type"].as_str() != Some("directory"))
        {
            let path = entry["path"].as_str().filter(|path| {
                is_model_file_name(path) && !path.split('/').any(|part| part == "..")
            });
            files.extend(path.map(|path| {
                RemoteFile::in_repository(hub, folder, path.into(), entry["size"].as_u64())
            }));
        }
        match next_page(&reply.link) {
            Some(next) if next.starts_with('/') => {
                url = format!("{}{next}", origin_of(&url).unwrap_or_default())
            }
            Some(next) => url = next.into(),
            None => return Ok(files),
        }
    }
    Err(HubError::BadReply("the list of files has over 200 pages"))
}

fn next_page(link: &str) -> Option<&str> {
    let links = link.split('<').filter_map(|entry| entry.split_once('>'));
    links
        .into_iter()
        .find(|(_, relation)| relation.contains("next"))
        .map(|(url, _)| url)
}

fn model_groups(files: &[RemoteFile]) -> Vec<FileGroup> {
    let mut groups = group_shards(
        &files
            .iter()
            .map(|file| file.path.as_str())
            .collect::<Vec<_>>(),
    );
    groups.retain(|group| !is_projector_name(&group.path));
    groups
}

fn which_model(groups: &[FileGroup]) -> HubError {
    HubError::WhichModel(
        groups
            .iter()
            .take(40)
            .map(|group| stem(&group.path))
            .collect::<Vec<_>>()
            .join(", "),
    )
}

/// The one model to take from a source's files: the only one, or the plainest name of the quantization.
pub fn choose_model(files: &[RemoteFile], source: &Source) -> Result<FileGroup, HubError> {
    let Source::Folder { quantization, .. } = source else {
        return Ok(FileGroup {
            path: files[0].path.clone(),
            files: (0..files.len()).collect(),
        });
    };
    let groups = model_groups(files);
    let tag = quantization.as_deref().unwrap_or(USUAL_QUANTIZATION);
    let matching = groups
        .iter()
        .filter(|group| groups.len() == 1 || has_quantization(&group.path, tag));
    matching
        .min_by_key(|group| stem(&group.path).len())
        .cloned()
        .ok_or_else(|| which_model(&groups))
}
