//! `headroom inspect`

use anyhow::Result;
use headroom::Engine;
use headroom::report::Inspection;
use headroom::scenario::Scenario;

use crate::answer::Answer;
use crate::options::ModelOptions;
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// A GGUF file (any shard of a split one), owner/repo[:QUANT], or a URL
    model: String,
    /// The llama.cpp build: current (llama.cpp 1.0), b9222, buun or turboquant
    #[arg(long, default_value_t)]
    engine: Engine,
}

pub fn run(args: &Args) -> Result<Answer> {
    let mut scenario = Scenario::default();
    let calculator = ModelOptions::named(&args.model, None).open(&mut scenario)?;
    let model = calculator.subject(&scenario)?.model;
    let inspection = Inspection::of(&model, args.engine);
    let mut table = terminal::table(&[]);
    table.add_row(["Name".into(), terminal::plain(&inspection.name)]);
    for (label, fact) in model.summary().facts() {
        table.add_row([label.into(), terminal::plain(&fact)]);
    }
    for (pair, size) in &inspection.cache_bytes_per_token {
        table.add_row(["KV cache per token".into(), format!("{size} in {pair}")]);
    }
    let warnings = terminal::list("warning", &inspection.warnings);
    Answer::new(terminal::render(&table) + &warnings, &inspection, true)
}
