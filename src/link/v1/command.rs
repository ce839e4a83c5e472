//! The checked text, on its way into a link and out of one.

use std::sync::LazyLock;

use regex::Regex;

use crate::diagnostic::ValueProblem;
use crate::pasted::{is_log, shareable};
use crate::scenario::fields::Read;

pub fn write(text: &str) -> Read<String> {
    if is_log(text) {
        return Err(ValueProblem::LogInLink.into());
    }
    Ok(shareable(text)?)
}

/// A link may have been made by hand, and must not bring another program or a path into a command that is then
/// copied. So its text is filtered again, unless it is as harmless as what the releases up to 35ad791 wrote. Those
/// kept more words, such as the alias, and their links must open whole.
pub fn read(text: &str) -> Read<String> {
    static PLAIN_LAUNCH: LazyLock<Regex> = LazyLock::new(|| {
        let literal = r#"([\w.,:/@%+=-]|'[^']*'|"[^"$`\\!]*")+"#;
        let variable = r#""\$(\w+|\{\w+(:\?)?\})""#;
        let private_flag = r"-m|-mm|-md|-hft|--(port|model|mmproj|lora|model-draft|[\w-]*(key|token|file|path|dir|config|code|json|preset)[\w-]*)";
        let name = r"(LLAMA|CUDA|GGML|TURBO)_\w+|\w+_VISIBLE_DEVICES|ZE_AFFINITY_MASK";
        let environment = format!(
            r"(({name})=({literal})? |LLAMA_\w*(KEY|MODEL|MMPROJ|PORT|FILE|PATH|DIR)={variable} )*"
        );
        Regex::new(&format!(
            "^{environment}llama-server( ({private_flag})[ =]{variable}| {literal})*$"
        ))
        .unwrap()
    });
    static PATH: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"[ =]['"]?([/~]|\.\.?[/\\]|\w:[/\\])|://|PATH=[^"]|\p{Cc}"#).unwrap()
    });
    if text
        .lines()
        .all(|line| PLAIN_LAUNCH.is_match(line) && !PATH.is_match(line))
    {
        return Ok(text.into());
    }
    write(text)
}
