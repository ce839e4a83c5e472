//! Ollama keeps a model as a blob named by its hash, and its name as the path of a manifest.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::ensure;
use headroom::calculator::LocalFile;
use headroom::diagnostic::{Diagnostic, FileProblem};
use headroom::scenario::Unread;
use serde::Deserialize;

const MODEL_LAYER: &str = "application/vnd.ollama.image.model";
/// What `ollama list` leaves out of a name.
const USUAL_PREFIXES: [&str; 2] = ["registry.ollama.ai/", "library/"];
const MAX_MANIFEST_BYTES: u64 = 1 << 20;

#[derive(Deserialize)]
struct Manifest {
    layers: Option<Vec<Layer>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Layer {
    media_type: String,
    digest: String,
}

pub fn is_store(folder: &Path) -> bool {
    folder.join("manifests").is_dir() && folder.join("blobs").is_dir()
}

/// `registry.ollama.ai/library/qwen3/8b` is `qwen3:8b`.
fn name_of(manifest: &Path) -> Option<String> {
    let parts: Vec<_> = manifest.iter().map(|part| part.to_string_lossy()).collect();
    let (tag, model) = parts.split_last()?;
    let mut name = &*format!("{}:{tag}", model.join("/"));
    for prefix in USUAL_PREFIXES {
        name = name.strip_prefix(prefix).unwrap_or(name);
    }
    Some(name.into())
}

/// `None` for a model that runs in Ollama's cloud, and has no weights here.
fn blob_of(store: &Path, manifest: &Path) -> anyhow::Result<Option<PathBuf>> {
    let size = manifest.metadata()?.len();
    ensure!(size <= MAX_MANIFEST_BYTES, "it is over 1 MiB");
    let Manifest { layers } = serde_json::from_slice(&std::fs::read(manifest)?)?;
    let mut layers = layers.into_iter().flatten();
    let Some(Layer { digest, .. }) = layers.find(|layer| layer.media_type == MODEL_LAYER) else {
        return Ok(None);
    };
    let is_of_hash = |c: char| c.is_ascii_alphanumeric() || c == ':';
    ensure!(digest.chars().all(is_of_hash), "its digest is not a hash");
    Ok(Some(store.join("blobs").join(digest.replace(':', "-"))))
}

/// Each model's blob, with its name. Of several names for one blob, the first counts.
pub fn models(store: &Path) -> Vec<Result<LocalFile, Unread>> {
    let (manifests, mut names, mut models) = (store.join("manifests"), BTreeMap::new(), Vec::new());
    let entries = walkdir::WalkDir::new(&manifests).sort_by_file_name();
    for entry in entries.into_iter().flatten() {
        if !entry.file_type().is_file() || entry.file_name().to_string_lossy().starts_with('.') {
            continue;
        }
        let relative = entry.path().strip_prefix(&manifests).ok();
        let name = relative.and_then(name_of).unwrap_or_default();
        match blob_of(store, entry.path()) {
            Ok(Some(blob)) => {
                let path = blob.to_string_lossy().into_owned();
                names.entry(path).or_insert(Some(name));
            }
            Ok(None) => {}
            Err(why) => models.push(Err(Unread {
                problem: Diagnostic::about(&name, FileProblem::BadManifest(why.to_string())),
                path: name,
            })),
        }
    }
    for (path, name) in names {
        models.push(Ok(LocalFile { path, name }));
    }
    models
}
