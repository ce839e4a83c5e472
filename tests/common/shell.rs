//! Stand-ins for the programs that a command starts.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// Prints each of its arguments, ended by a NUL.
pub const ECHO: &str = r#"printf '%s\0' "$@""#;

pub fn install(folder: &Path, name: &str, script: &str) {
    std::fs::write(folder.join(name), format!("#!/bin/sh\n{script}\n")).unwrap();
    std::fs::set_permissions(folder.join(name), std::fs::Permissions::from_mode(0o755)).unwrap();
}

/// A `PATH` on which the stand-ins in `folder` come first.
pub fn path_with(folder: &Path) -> String {
    format!("{}:{}", folder.display(), std::env::var("PATH").unwrap())
}

/// What [`ECHO`] printed.
pub fn echoed(output: &[u8]) -> Vec<String> {
    std::str::from_utf8(output)
        .unwrap()
        .split_terminator('\0')
        .map(Into::into)
        .collect()
}
