//! A command for PowerShell, from Windows PowerShell 5.1 on.

use super::{Job, quoted_flags};
use crate::launch::{Syntax, powershell_literal};

/// Without it, version 5.1 reads a script in the system's ANSI code page.
const BYTE_ORDER_MARK: char = '\u{feff}';

/// Before 7.3, PowerShell garbles such a word on its way to a program.
fn needs_new_powershell(word: &str) -> bool {
    word.is_empty() || word.contains('"') || (word.contains(' ') && word.ends_with('\\'))
}

pub(super) fn line(job: &Job) -> Result<String, String> {
    if job
        .launch
        .argv()
        .iter()
        .any(|word| needs_new_powershell(word))
    {
        return Err(
            "Windows PowerShell cannot pass an empty value, or one with a double quote. \
                    Use the PowerShell export, which runs in version 7.3 and later."
                .into(),
        );
    }
    command(job, "; ", " ")
}

pub(super) fn script(job: &Job) -> Result<String, String> {
    let needs_new = job
        .launch
        .argv()
        .iter()
        .any(|word| needs_new_powershell(word));
    let requirement = if needs_new {
        "#Requires -Version 7.3\n"
    } else {
        ""
    };
    Ok(format!(
        "{BYTE_ORDER_MARK}{requirement}{}\n",
        command(job, "\n", " `\n  ")?
    ))
}

/// The variables and the program.
pub(super) fn lead(job: &Job, after_variable: &str) -> String {
    let mut text = String::new();
    for (name, value) in job.variables() {
        // An empty value would remove the variable, and so show every GPU.
        let value = if name == "CUDA_VISIBLE_DEVICES" && value.is_empty() {
            "-1"
        } else {
            value
        };
        text += &format!(
            "$env:{name} = {}{after_variable}",
            powershell_literal(value)
        );
    }
    format!("{text}& {}", job.program_text(Syntax::PowerShell))
}

fn command(job: &Job, after_variable: &str, between_flags: &str) -> Result<String, String> {
    // Even in quotes, this word makes PowerShell pass the rest of the command unquoted.
    if job.launch.argv().iter().any(|word| word == "--%") {
        return Err(
            "PowerShell cannot pass the word --%. Rename it, or use another export.".into(),
        );
    }
    let mut parts = vec![lead(job, after_variable)];
    parts.extend(quoted_flags(&job.launch.flags(), Syntax::PowerShell));
    Ok(parts.join(between_flags))
}
