//! `headroom search`

use anyhow::{Context, Result};
use headroom::hub;
use headroom::units::grouped;
use serde_json::json;

use crate::answer::Answer;
use crate::io::ToolIo;
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// A model's name, such as gpt-oss-120b
    #[arg(required = true)]
    name: Vec<String>,
}

pub fn run(args: &Args) -> Result<Answer> {
    let words = hub::search_words(&args.name.join(" "))
        .context("give a model's name, without an owner, a folder or .gguf")?;
    let found = ToolIo::default().reading(async |reader| reader.search(&words).await)?;
    let mut table = terminal::table(&["Repository", "Downloads"]);
    let mut rows = Vec::new();
    for repository in &found {
        table.add_row([repository.id.clone(), grouped(repository.downloads)]);
        rows.push(json!({"repository": repository.id, "downloads": repository.downloads}));
    }
    let hint = "Compare the files of one with `headroom scan REPOSITORY`.";
    let text = format!("{}\n{hint}\n", terminal::render(&table));
    Answer::new(text, json!({"rows": rows}), true)
}
