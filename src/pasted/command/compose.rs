//! The launch of one service of a Compose file.

use yaml_rust2::Yaml;

use super::Command;
use super::container::{Container, Mount, is_llama_image, server_words};
use super::lead::{assignment, has_settings, names_model};
use super::lexer::{Lexer, Token, values};
use super::scope::Scope;
use super::shell::Script;
use super::surroundings::mentions_server;
use super::written::{Frame, Piece, Written, YamlFrame};
use super::yaml::{self, Entry};
use crate::diagnostic::TextProblem;
use crate::launch::{Syntax, is_flag};

/// No variable of the host is known, so `${NAME:-default}` is its default.
fn interpolated(text: &str) -> String {
    Scope::default().expand(text, Syntax::Compose)
}

/// A command is a list of words, or a string that is split like a shell's.
fn words(node: &Yaml) -> Result<Vec<Token>, TextProblem> {
    if let Yaml::String(line) = node {
        let statement = Lexer::new(line, Syntax::Compose, 1).next_statement(&Scope::default())?;
        return Ok(statement.unwrap_or_default().words);
    }
    let token = |text: String| Token::new(&interpolated(&text), &text);
    Ok(yaml::scalars(node).into_iter().map(token).collect())
}

fn container(service: &Yaml) -> Container {
    let text = |node: &Yaml| yaml::scalar(node).map(|text| interpolated(&text));
    let mut container = Container {
        image: text(&service["image"]).unwrap_or_default(),
        variable_files: yaml::scalars(&service["env_file"]),
        ..Container::default()
    };
    for volume in service["volumes"].as_vec().into_iter().flatten() {
        let long_form = || {
            Some(Mount {
                host: text(&volume["source"])?,
                container: text(&volume["target"])?,
            })
        };
        let short_form = text(volume).and_then(|short| Mount::of_volume(&short));
        container.mounts.extend(short_form.or_else(long_form));
    }
    let cdi_devices = yaml::scalars(&service["devices"]).concat();
    if !service["gpus"].is_badvalue()
        || text(&service["runtime"]).is_some()
        || cdi_devices.contains("nvidia")
    {
        container.ask_for_gpus("all");
    }
    for request in [
        &service["deploy"]["resources"]["reservations"]["devices"][0],
        &service["gpus"][0],
    ] {
        let ids = interpolated(&yaml::scalars(&request["device_ids"]).join(","));
        if !ids.is_empty() {
            container.ask_for_gpus(&format!("device={}", ids.replace("nvidia.com/gpu=", "")));
        } else if !request.is_badvalue() {
            container.ask_for_gpus(&text(&request["count"]).unwrap_or_default());
        }
    }
    container
}

/// `None` if the service is another program.
pub fn read(entry: &Entry) -> Result<Option<Command>, TextProblem> {
    let service = &entry.node;
    let container = container(service);
    let variables = yaml::variables(&service["environment"]);
    let mut environment: Vec<String> = variables.iter().map(|it| interpolated(it)).collect();
    environment.retain(|entry| assignment(entry).is_some());
    let (entrypoint, arguments) = (words(&service["entrypoint"])?, words(&service["command"])?);
    let mut all = [entrypoint.as_slice(), &arguments].concat();

    // `sh -c SCRIPT`
    if let Some(script) = all.last()
        && script.value.contains(' ')
        && mentions_server(&script.value)
    {
        let shell = Script::in_environment(environment.iter());
        let mut command = shell.read(&script.value, 1)?.pop();
        if let Some(command) = &mut command {
            command.run_in(Some(container));
        }
        return Ok(command);
    }

    let program_end = (0..all.len())
        .take_while(|at| *at == 0 || !is_flag(&all[*at].value) || *at < entrypoint.len())
        .find_map(|at| Some(at + server_words(&all[at..])?));
    let start = program_end
        .or_else(|| all.iter().position(|word| is_flag(&word.value)))
        .unwrap_or(all.len());
    let argv = values(&all[start..]);
    let is_llama = |word: &Token| word.value.contains("llama") && !word.value.contains("ollama");
    let is_named = all[..start].iter().any(is_llama);
    let is_gguf = |word: &String| word.ends_with(".gguf") || word == "-hf";
    let runs_gguf = names_model(&argv) && argv.iter().any(is_gguf);
    if !(is_llama_image(&container.image) || has_settings(&environment) || is_named || runs_gguf) {
        return Ok(None);
    }

    // Flags that were in the entrypoint move to the command, where the others are.
    let mut node = service.clone();
    let is_word_list = service["command"].as_str().is_none() || start < entrypoint.len();
    for (index, word) in all.iter_mut().enumerate() {
        let key = if index < entrypoint.len() {
            "entrypoint"
        } else {
            "command"
        };
        // A word of a string loses its quotes when it becomes an item of a list.
        if is_word_list && service[key].as_str().is_some() {
            word.text = word.value.replace('$', "$$");
        }
    }
    if let Some(keys) = node.as_mut_hash()
        && start < entrypoint.len()
    {
        let program = all[..start].iter().map(|it| Yaml::String(it.text.clone()));
        let key = Yaml::String("entrypoint".into());
        keys.replace(key, Yaml::Array(program.collect()));
    }
    let mut written = Written::new(Syntax::Compose);
    let lead = &all[entrypoint.len().min(start)..start];
    written.head = lead
        .iter()
        .flat_map(|word| [Piece::Text(" ".into()), Piece::Text(word.text.clone())])
        .skip(1)
        .collect();
    written.has_lead = !lead.is_empty();
    written.words = all[start..].to_vec();
    written.frame = Frame::Yaml(YamlFrame {
        list_key: "services",
        command_key: "command",
        variables_key: "environment",
        name: entry.name.clone(),
        entry: node,
        variables,
        is_word_list,
    });
    let mut command = Command {
        environment,
        argv,
        written,
        ..Command::default()
    };
    command.run_in(Some(container));
    Ok(Some(command))
}
