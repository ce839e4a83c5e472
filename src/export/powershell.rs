//! A command for PowerShell, from Windows PowerShell 5.1 on.

use super::{Job, quoted_flags};
use crate::diagnostic::ExportProblem;
use crate::launch::{Syntax, powershell_literal};

/// Without it, version 5.1 reads a script in the system's ANSI code page.
const BYTE_ORDER_MARK: char = '\u{feff}';

/// Before 7.3, PowerShell garbles some words on their way to a program.
fn needs_new_powershell(job: &Job) -> bool {
    job.launch.argv().iter().any(|word| {
        word.is_empty() || word.contains('"') || (word.contains(' ') && word.ends_with('\\'))
    })
}

pub(super) fn line(job: &Job) -> Result<String, ExportProblem> {
    if needs_new_powershell(job) {
        return Err(ExportProblem::OldPowerShell);
    }
    command(job, "; ", " ")
}

pub(super) fn script(job: &Job) -> Result<String, ExportProblem> {
    let requirement = if needs_new_powershell(job) {
        "#Requires -Version 7.3\n"
    } else {
        ""
    };
    let command = command(job, "\n", " `\n  ")?;
    Ok(format!("{BYTE_ORDER_MARK}{requirement}{command}\n"))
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
        let value = powershell_literal(value);
        text += &format!("$env:{name} = {value}{after_variable}");
    }
    format!("{text}& {}", job.program_text(Syntax::PowerShell))
}

fn command(job: &Job, after_variable: &str, between_flags: &str) -> Result<String, ExportProblem> {
    // Even in quotes, this word makes PowerShell pass the rest of the command unquoted.
    if job.launch.argv().iter().any(|word| word == "--%") {
        return Err(ExportProblem::StopParsingToken);
    }
    let mut parts = vec![lead(job, after_variable)];
    parts.extend(quoted_flags(&job.launch.flags(), Syntax::PowerShell));
    Ok(parts.join(between_flags))
}
