//! `docker run`: its variables, its volumes and its GPUs.

use super::lead::{Lead, assignment, has_settings, names_model, program_length, program_name};
use super::lexer::{Token, values};
use super::written::{Piece, Style};
use crate::diagnostic::TextWarning;

/// The long options of `docker run` that take no value.
pub const SWITCHES: [&str; 11] = [
    "--rm",
    "--detach",
    "--interactive",
    "--tty",
    "--privileged",
    "--init",
    "--read-only",
    "--publish-all",
    "--replace",
    "--quiet",
    "--no-healthcheck",
];

/// A folder or file of the host, and where the container sees it.
#[derive(Clone, Debug, PartialEq)]
pub struct Mount {
    pub host: String,
    pub container: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Container {
    pub image: String,
    pub mounts: Vec<Mount>,
    /// As `NVIDIA_VISIBLE_DEVICES` would say it. `None` where no GPU is asked for.
    pub gpus: Option<String>,
    /// Variables that it takes from the shell, by name.
    pub inherited: Vec<String>,
    pub variable_files: Vec<String>,
}

impl Mount {
    /// `HOST:CONTAINER[:OPTIONS]`, where the host's part may have a drive letter.
    pub fn of_volume(text: &str) -> Option<Self> {
        let (host, container) = text.rsplit_once(":/")?;
        Some(Self {
            host: host.to_owned(),
            container: format!("/{}", container.split(':').next()?),
        })
    }

    /// `type=bind,source=HOST,target=CONTAINER`
    fn of_mount(text: &str) -> Option<Self> {
        let field = |names: &[&str]| {
            let mut fields = text.split(',').filter_map(|field| field.split_once('='));
            let (_, value) = fields.find(|(name, _)| names.contains(name))?;
            Some(value.to_owned())
        };
        Some(Self {
            host: field(&["source", "src"])?,
            container: field(&["target", "dst", "destination"])?,
        })
    }
}

pub fn is_llama_image(image: &str) -> bool {
    let image = image.to_ascii_lowercase().replace(['.', '-', '_'], "");
    image.contains("llamacpp") || image.contains("llamaserver")
}

impl Container {
    /// Takes `all`, a count, or `device=0,1`.
    pub fn ask_for_gpus(&mut self, request: &str) {
        let request = request.trim_matches(['"', '\'']);
        let list = if let Some((_, devices)) = request.split_once("device=") {
            devices.to_owned()
        } else if let Ok(count) = request.trim_start_matches("count=").parse::<u8>() {
            Vec::from_iter((0..count).map(|index| index.to_string())).join(",")
        } else {
            "all".to_owned()
        };
        self.gpus = Some(list);
    }

    pub fn warnings(&self) -> Vec<TextWarning> {
        let files = self.variable_files.iter().cloned();
        let mut warnings = Vec::from_iter(files.map(TextWarning::UnseenFile));
        if self.gpus.is_none() && self.image.contains("cuda") {
            warnings.push(TextWarning::NoGpuRequest);
        }
        warnings
    }
}

/// The number of words through the `run` of `docker run`.
pub fn run_command(words: &[Token]) -> Option<usize> {
    let is_docker = |word: &Token| matches!(&*program_name(&word.value), "docker" | "podman");
    let program = words.iter().position(is_docker)?;
    let mut next = words[program..].iter().take(3);
    let verb = next.position(|word| word.value == "run")?;
    Some(program + verb + 1)
}

/// The `full` image starts the server by this option.
pub fn server_words(words: &[Token]) -> Option<usize> {
    match words.first()?.value.as_str() {
        "--server" | "serve" => Some(1),
        _ => program_length(words),
    }
}

/// Extends a lead that ends in `docker run` by the options, the image and the program.
pub fn read_options(lead: &mut Lead, words: &[Token], gap: &dyn Fn(&Token) -> String) {
    let mut container = Container::default();
    let outer = std::mem::take(&mut lead.environment);
    let mut rest = &words[lead.length..];
    while let [option, later @ ..] = rest
        && option.value.starts_with('-')
    {
        let is_switch = SWITCHES.contains(&option.value.as_str())
            || option.value[1..].chars().all(|c| "ditPq".contains(c));
        let (name, value, length) = match (option.value.split_once('='), later.first()) {
            _ if option.value.starts_with("-e") && option.value.len() > 2 => {
                ("-e", option.value[2..].trim_start_matches('='), 1)
            }
            (Some((name, value)), _) => (name, value, 1),
            (None, Some(value)) if !is_switch => (option.value.as_str(), value.value.as_str(), 2),
            (None, _) => (option.value.as_str(), "", 1),
        };
        let text = Vec::from_iter(rest[..length].iter().map(|word| word.text.as_str())).join(" ");
        let mut piece = Piece::Text(text.clone());
        match (name, assignment(value)) {
            ("-e" | "--env", Some((variable, _))) => {
                lead.environment.push(value.to_owned());
                piece = Piece::variable(variable, &text, Style::Docker);
            }
            ("-e" | "--env", None) => {
                let set_in_front = crate::launch::variable(&outer, value);
                lead.environment
                    .extend(set_in_front.map(|it| format!("{value}={it}")));
                container.inherited.push(value.to_owned());
            }
            ("--env-file", _) => container.variable_files.push(value.to_owned()),
            ("-v" | "--volume", _) => container.mounts.extend(Mount::of_volume(value)),
            ("--mount", _) => container.mounts.extend(Mount::of_mount(value)),
            ("--gpus", _) => container.ask_for_gpus(value),
            ("--runtime" | "--device", _) if value.starts_with("nvidia") => {
                container.ask_for_gpus(&value.replace("nvidia.com/gpu=", "device="));
            }
            _ => {}
        }
        lead.pieces.extend([Piece::Text(gap(option)), piece]);
        rest = &rest[length..];
    }
    if let [image, arguments @ ..] = rest {
        container.image.clone_from(&image.value);
        lead.pieces.extend([
            Piece::Text(gap(image)),
            Piece::NewVariables(Style::Docker),
            Piece::Text(image.text.clone()),
        ]);
        let program = server_words(arguments);
        let (program_words, arguments) = arguments.split_at(program.unwrap_or(0));
        for word in program_words {
            lead.pieces.push(Piece::Text(gap(word) + &word.text));
        }
        let argv = values(arguments);
        let runs_gguf = names_model(&argv) && argv.iter().any(|word| word.ends_with(".gguf"));
        lead.starts_server = is_llama_image(&container.image)
            || has_settings(&lead.environment)
            || program.is_some()
            || runs_gguf;
        rest = arguments;
    }
    lead.length = words.len() - rest.len();
    lead.container = Some(container);
}
