//! `headroom inspect`

use anyhow::Result;
use headroom::Engine;
use headroom::memory::bytes_per_token;
use headroom::plan::Note;
use headroom::report::summary_json;

use crate::{Answer, load, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// A GGUF file (any shard of a split one), owner/repo[:QUANT], or a URL
    model: String,
    /// Whose rules: current, b9222, buun or turboquant
    #[arg(long, default_value_t)]
    engine: Engine,
}

pub fn run(args: &Args) -> Result<Answer> {
    let model = load::model(&args.model, None, None)?.model;
    let summary = model.summary();
    let mut json = summary_json(&model);
    let mut table = terminal::table(&[]);
    table.add_row(["Name".into(), terminal::plain(&summary.name)]);
    for (label, fact) in summary.facts() {
        table.add_row([label.into(), terminal::plain(&fact)]);
    }
    for pair in args.engine.build().useful_pairs {
        let size = bytes_per_token(&model, args.engine, *pair);
        table.add_row(["Cache per token".into(), format!("{size} in {pair}")]);
        json["cache_bytes_per_token"][pair.to_string()] = size.0.into();
    }
    let warnings: Vec<String> = Note::about_file(&model, args.engine)
        .into_iter()
        .map(|note| note.text)
        .collect();
    let text =
        terminal::render(&table) + &terminal::list("warning", warnings.iter().map(String::as_str));
    json["warnings"] = warnings.into();
    Ok(Answer {
        text,
        json,
        fits: true,
    })
}
