//! A file for `llama-server --models-preset`. The format has no quoting, so what it cannot hold is refused.

use super::{Job, Shell, posix, powershell, quoted_flags};
use crate::diagnostic::ExportProblem;
use crate::engine::{Flag, Property};
use crate::launch::{Override, PresetEntry, Word, WrittenFlag};

/// The router passes keys in the order of their names, so several overrides keep theirs only within one value.
fn with_one_override(mut flags: Vec<WrittenFlag>, overrides: &[Override]) -> Vec<WrittenFlag> {
    let is_override = |flag: &WrittenFlag| flag.has(Property::OverridesTensors);
    if let Some(index) = flags.iter().position(is_override)
        && overrides.len() > 1
    {
        let patterns: Vec<String> = overrides.iter().map(Override::as_pattern).collect();
        flags.retain(|flag| !is_override(flag));
        flags.insert(index, Flag::OverrideTensor.with(patterns.join(",")));
    }
    flags
}

/// A key counts once, and `x` and `no-x` are one key.
fn each_once(flags: Vec<WrittenFlag>) -> Result<Vec<WrittenFlag>, ExportProblem> {
    let option = |flag: &WrittenFlag| flag.known.map(Flag::positive).ok_or(flag.spelling.clone());
    let mut once: Vec<WrittenFlag> = Vec::new();
    for flag in flags {
        match once
            .iter_mut()
            .find(|earlier| option(earlier) == option(&flag))
        {
            None => once.push(flag),
            Some(_) if flag.has(Property::Repeats) => {
                return Err(ExportProblem::RepeatedKey(flag.spelling));
            }
            Some(earlier) if flag.has(Property::List) => {
                earlier.values[0] += &format!(",{}", flag.value())
            }
            Some(earlier) => *earlier = flag,
        }
    }
    Ok(once)
}

/// A preset expands no `~`. Its relative paths start where the router does, so that starts in the home folder.
/// Returns whether it has to.
fn make_relative_to_home(
    flags: &mut [WrittenFlag],
    has_remote_draft: bool,
) -> Result<bool, ExportProblem> {
    let (mut is_in_home, mut relative) = (false, None);
    for flag in flags
        .iter_mut()
        .filter(|flag| flag.has(Property::Path) && !(has_remote_draft && flag.is(Flag::ModelDraft)))
    {
        match Word::path(flag.value()) {
            Word::InHome(rest) => {
                flag.values = vec![format!(".{rest}")];
                is_in_home = true;
            }
            Word::Text(path) if !path.starts_with(['/', '\\']) && path.get(1..2) != Some(":") => {
                relative = Some(path.to_owned())
            }
            Word::Text(_) => {}
        }
    }
    match relative {
        Some(path) if is_in_home => Err(ExportProblem::RelativePath(path)),
        _ => Ok(is_in_home),
    }
}

fn line(flag: &WrittenFlag) -> Result<String, ExportProblem> {
    // A fork's own flags are kept as they were pasted.
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
    if !flag.name().bytes().all(is_plain) || flag.values.len() > 1 {
        return Err(ExportProblem::BadKey(flag.name().into()));
    }
    let value = PresetEntry::of_flag(flag).value;
    if value.contains(|c: char| c.is_control() || ";#".contains(c)) || value.trim() != value {
        return Err(ExportProblem::BadValue(flag.shown()));
    }

    let key = flag.name().trim_start_matches('-');
    Ok(format!("{key} = {value}\n"))
}

pub(super) fn file(job: &Job, shell: Shell) -> Result<String, ExportProblem> {
    let is_forbidden = |c: char| c.is_control() || "[]:;#".contains(c);
    if ["", "*", "default"].contains(&job.name.as_str()) || job.name.contains(is_forbidden) {
        return Err(ExportProblem::BadSection(job.name.clone()));
    }
    // The section's name is the first alias.
    let mut flags = with_one_override(job.launch.flags(), &job.launch.overrides);
    flags.retain(|flag| !flag.is(Flag::Alias));
    let other_names: Vec<&str> = job.launch.aliases().skip(1).collect();
    if !other_names.is_empty() {
        flags.push(Flag::Alias.with(other_names.join(",")));
    }
    let is_in_home = make_relative_to_home(&mut flags, job.launch.has(Flag::SpecDraftHf))?;
    let (for_router, flags): (Vec<WrittenFlag>, Vec<WrittenFlag>) = flags
        .into_iter()
        .partition(|flag| flag.has(Property::ForRouter));

    let lead = match shell {
        Shell::Posix => posix::lead(job, ""),
        Shell::PowerShell => powershell::lead(job, "; "),
    };
    let mut router = vec![lead, "--models-preset models.ini --models-max 1".into()];
    router.extend(quoted_flags(&for_router, shell.syntax()));
    let router = router.join(" ").replace(char::is_control, " ");
    let start = if is_in_home {
        "Save this file in your home folder, and start the router with:\n;   cd ~; "
    } else {
        "Start the router with:\n;   "
    };
    let mut text = format!("; {start}{router}\nversion = 1\n\n[{}]\n", job.name);
    for flag in each_once(flags)? {
        text += &line(&flag)?;
    }
    Ok(text)
}
