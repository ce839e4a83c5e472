//! Where Ollama, LM Studio and llama.cpp usually keep their models.

use std::env::{home_dir, var_os};
use std::path::{Path, PathBuf};

use headroom::calculator::Location;
use headroom::gguf::is_model_file_name;
use headroom::hub::is_projector_name;
use headroom::scenario::Library;

use crate::io::ToolIo;

fn variable(name: &str) -> Option<PathBuf> {
    var_os(name).filter(|it| !it.is_empty()).map(PathBuf::from)
}

fn in_home(path: &str) -> Option<PathBuf> {
    Some(home_dir()?.join(path))
}

fn existing(folders: impl IntoIterator<Item = Option<PathBuf>>) -> Vec<String> {
    let found = folders
        .into_iter()
        .flatten()
        .filter(|it| it.read_dir().is_ok());
    let mut all = Vec::from_iter(found.map(|it| it.to_string_lossy().into_owned()));
    all.dedup();
    all
}

/// The second is that of its service on Linux.
fn of_ollama() -> Vec<String> {
    match variable("OLLAMA_MODELS") {
        None => existing([
            in_home(".ollama/models"),
            Some("/usr/share/ollama/.ollama/models".into()),
        ]),
        set => existing([set]),
    }
}

/// Follows `hf-cache.cpp`, and `fs_get_cache_directory` for what older builds have fetched.
fn of_llama_cpp() -> Vec<String> {
    let cache = variable("XDG_CACHE_HOME").or(in_home(".cache"));
    let hub = ["LLAMA_CACHE", "HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"]
        .into_iter()
        .find_map(variable);
    let hub = hub
        .or(variable("HF_HOME").map(|it| it.join("hub")))
        .or(cache.as_ref().map(|it| it.join("huggingface/hub")));
    let own = match std::env::consts::OS {
        "windows" => variable("LOCALAPPDATA"),
        "macos" => in_home("Library/Caches"),
        _ => cache,
    };
    existing([
        hub,
        variable("LLAMA_CACHE").or(own.map(|it| it.join("llama.cpp"))),
    ])
}

pub fn all() -> Vec<String> {
    [
        of_ollama(),
        existing([in_home(".lmstudio/models")]),
        of_llama_cpp(),
    ]
    .concat()
}

/// The model of this name in Ollama's store, with its projector, unless the name is that of a file.
pub fn ollama_model(name: &str) -> Option<Library> {
    if Path::new(name).exists() || is_model_file_name(name) && !name.starts_with("hf.co/") {
        return None;
    }
    let io = ToolIo {
        only_name: Some(name.into()),
        ..ToolIo::default()
    };
    of_ollama().into_iter().find_map(|store| {
        let library = Library::of(
            io.reading(async |reader| reader.read_all(&Location::Local(store)).await)
                .items,
        );
        library.stored(name).is_some().then_some(library)
    })
}

/// LM Studio loads the projector in a model's folder. Of several, the largest is the safe one to count.
pub fn projector_beside(model: &Path) -> Option<String> {
    let folder = std::path::absolute(model).ok()?.parent()?.to_owned();
    if !folder
        .ancestors()
        .any(|it| it.ends_with(".lmstudio/models"))
    {
        return None;
    }
    let paths = folder
        .read_dir()
        .ok()?
        .flatten()
        .map(|it| it.path().to_string_lossy().into_owned());
    let projectors = paths.filter(|it| is_model_file_name(it) && is_projector_name(it));
    projectors.max_by_key(|it| std::fs::metadata(it).map_or(0, |it| it.len()))
}
