//! What a word on the command line means on this disk.

use std::path::Path;

use headroom::calculator::Location;
use headroom::gguf::is_model_file_name;
use headroom::hub::{self, Hub, Source};
use headroom::launch::Word;

/// No shell has expanded the home folder in a command that came as one word.
pub fn in_home(path: &str) -> String {
    match (Word::path(path), std::env::home_dir()) {
        (Word::InHome(rest), Some(home)) => format!("{}{rest}", home.display()),
        _ => path.to_owned(),
    }
}

/// What looks meant as a path is local even if it is mistyped, so that it is not sent to the hub as a repository's name.
pub fn location(text: &str) -> Location {
    let text = in_home(text);
    let is_in_local_folder = |(folder, _)| is_model_file_name(&text) && Path::new(folder).is_dir();
    let is_path =
        text.starts_with(['.', '/', '~']) || text.split_once('/').is_none_or(is_in_local_folder);
    let is_remote = || Hub::new("", "").is_ok_and(|hub| Source::parse(&text, &hub).is_ok());
    if is_path || Path::new(&text).exists() || !is_remote() {
        Location::Local(text)
    } else {
        Location::Remote(text)
    }
}

/// For a name that is not a file. It is not searched for unasked, as it may be a mistyped path.
pub fn search_hint(text: &str) -> String {
    match hub::search_words(text) {
        Some(words) if !Path::new(text).exists() => {
            format!(". To find it on Hugging Face: headroom search {words}")
        }
        _ => String::new(),
    }
}
