//! The server's options that take no memory, and where things are on the user's own disk.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

use crate::launch::Flag;

/// `None` leaves an option to the plan's default, or to llama-server's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ServerChoices {
    pub alias: Option<String>,
    pub host: Option<String>,
    pub port: Option<u32>,
    pub timeout: Option<u32>,
    pub serves_metrics: bool,
    pub priority: Option<u32>,
    pub poll: Option<u32>,
    pub temperature: Option<f64>,
    pub top_p: Option<f64>,
    pub top_k: Option<u32>,
    pub min_p: Option<f64>,
    pub turns_thinking_off: bool,
}

/// What never enters a link: paths, and the hub that gets the token.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Local {
    /// Where the models are.
    pub folder: Option<String>,
    /// The path of llama-server.
    pub program: Option<String>,
    pub key_file: Option<String>,
    pub endpoint: Option<String>,
}

fn flag(name: &str, value: &Option<impl Display>) -> Option<Flag> {
    value.as_ref().map(|value| Flag::with(name, value))
}

impl ServerChoices {
    pub(super) fn flags(&self, local: &Local) -> Vec<Flag> {
        let flags = [
            flag("--alias", &self.alias),
            flag("--host", &self.host),
            flag("--port", &self.port),
            flag("--api-key-file", &local.key_file),
            flag("--timeout", &self.timeout),
            self.serves_metrics.then(|| Flag::switch("--metrics")),
            flag("--prio", &self.priority),
            flag("--poll", &self.poll),
            flag("--temp", &self.temperature),
            flag("--top-p", &self.top_p),
            flag("--top-k", &self.top_k),
            flag("--min-p", &self.min_p),
            flag("--reasoning", &self.turns_thinking_off.then_some("off")),
        ];
        flags.into_iter().flatten().collect()
    }
}

impl Local {
    /// Where a file is on the user's disk, given its path below the folder of models.
    pub fn path_of(&self, path: &str) -> String {
        match self.folder.as_deref() {
            None => path.into(),
            Some(folder) if folder.contains('\\') => {
                format!(
                    "{}\\{}",
                    folder.trim_end_matches('\\'),
                    path.replace('/', "\\")
                )
            }
            Some(folder) => format!("{}/{path}", folder.trim_end_matches('/')),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Local;

    #[test]
    fn a_path_takes_the_separator_of_its_folder() {
        let in_folder = |folder: &str| {
            Local {
                folder: Some(folder.into()),
                ..Local::default()
            }
            .path_of("a/m.gguf")
        };
        assert_eq!(in_folder("~/models/"), "~/models/a/m.gguf");
        assert_eq!(in_folder(r"D:\models\"), r"D:\models\a\m.gguf");
    }
}
