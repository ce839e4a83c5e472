//! A systemd user unit.

use super::{Job, quoted_flags};
use crate::launch::Syntax;

pub(super) fn unit(job: &Job) -> String {
    // A description has specifiers, and no other escapes.
    let name = job
        .name
        .replace('%', "%%")
        .replace(|c: char| c.is_control() || c == '\\', " ");
    let affinity = job
        .cpu_list
        .as_ref()
        .map_or(String::new(), |list| format!("CPUAffinity={list}\n"));
    let memlock = job
        .lock_limit_kib
        .map_or("infinity".into(), |kib| format!("{kib}K"));
    let variables: String = job
        .launch
        .environment
        .iter()
        .map(|it| format!("{} ", Syntax::Systemd.text(it)))
        .collect();
    // env finds the program on the PATH, and keeps its name clear of ExecStart's prefixes.
    format!(
        "[Unit]\nDescription=llama-server for {name}\n\n\
         [Service]\nExecStart=/usr/bin/env {variables}{} \\\n  {}\n{affinity}LimitMEMLOCK={memlock}\nRestart=on-failure\n\n\
         [Install]\nWantedBy=default.target\n",
        job.program_text(Syntax::Systemd),
        quoted_flags(&job.launch.flags(), Syntax::Systemd).join(" \\\n  "),
    )
}
