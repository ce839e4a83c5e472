//! The launch of one model of a llama-swap file.

use yaml_rust2::Yaml;

use super::lead::assignment;
use super::shell::{Script, is_for_windows};
use super::surroundings::mentions_server;
use super::written::{Frame, YamlFrame};
use super::yaml::{self, Entry};
use super::{Command, MAX_COMMAND_BYTES};
use crate::diagnostic::TextProblem;
use crate::launch::Syntax;

/// Macros may use macros, to this depth. That also ends one that names itself.
const MAX_MACRO_DEPTH: usize = 16;

/// A model's own macros win over the file's.
fn with_macros(
    text: &str,
    root: &Yaml,
    entry: &Entry,
    depth: usize,
    budget: &mut usize,
) -> Result<String, TextProblem> {
    if depth > MAX_MACRO_DEPTH {
        return Err(TextProblem::DeepMacros(MAX_MACRO_DEPTH));
    }
    let definition = |name: &str| match name {
        "MODEL_ID" => entry.name.clone(),
        _ => yaml::scalar(&entry.node["macros"][name])
            .or_else(|| yaml::scalar(&root["macros"][name])),
    };
    let mut pieces = text.split("${");
    let mut expanded = pieces.next().unwrap_or_default().to_owned();
    *budget = budget
        .checked_sub(text.len())
        .ok_or(TextProblem::LongCommand(MAX_COMMAND_BYTES))?;
    for piece in pieces {
        let reference = piece.split_once('}');
        match reference.and_then(|(name, rest)| Some((definition(name)?, rest))) {
            Some((value, rest)) => {
                expanded += with_macros(&value, root, entry, depth + 1, budget)?.trim_end();
                expanded += rest;
            }
            None => expanded += &format!("${{{piece}"),
        }
    }
    Ok(expanded)
}

/// `None` if the entry starts another program.
pub fn read(root: &Yaml, entry: &Entry) -> Result<Option<Command>, TextProblem> {
    let mut budget = MAX_COMMAND_BYTES;
    let cmd = yaml::scalars(&entry.node["cmd"]).join(" ");
    let cmd = with_macros(&cmd, root, entry, 0, &mut budget)?;
    let syntax = if is_for_windows(&cmd) {
        Syntax::LlamaSwapOnWindows
    } else {
        Syntax::LlamaSwap
    };
    let variables = yaml::variables(&entry.node["env"]);
    let mut script = Script::new(syntax);
    for variable in &variables {
        let variable = with_macros(variable, root, entry, 0, &mut budget)?;
        if let Some((name, value)) = assignment(&variable) {
            script.export(name, value);
        }
    }
    let may_be_server = mentions_server(&cmd)
        || cmd.trim_start().starts_with(['$', '-'])
        || cmd.contains(".gguf")
        || cmd.contains("-hf ");
    let (Some(mut command), true) = (script.read(&cmd, 1)?.pop(), may_be_server) else {
        return Ok(None);
    };
    if command.written.syntax == syntax {
        command.written.frame = Frame::Yaml(YamlFrame {
            list_key: "models",
            command_key: "cmd",
            variables_key: "env",
            name: entry.name.clone(),
            entry: entry.node.clone(),
            variables,
            is_word_list: false,
        });
    }
    Ok(Some(command))
}
