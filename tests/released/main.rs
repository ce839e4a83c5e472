//! What the releases at 0a797a5 and 35ad791 promised. These tests pin interfaces, not figures, and are never edited to pass.

mod library;
mod links;
#[cfg(all(unix, feature = "cli"))]
mod tool;

use std::path::{Path, PathBuf};

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}
