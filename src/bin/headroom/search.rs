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
    for repository in &found {
        table.add_row([repository.id.clone(), grouped(repository.downloads)]);
    }
    let text = format!(
        "{}\nCompare the files of one with `headroom scan REPOSITORY`.\n",
        terminal::render(&table)
    );
    let rows: Vec<_> = found
        .iter()
        .map(|it| json!({"repository": it.id, "downloads": it.downloads}))
        .collect();
    Answer::new(text, json!({"rows": rows}), true)
}
