//! `headroom scan`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use comfy_table::Cell;
use glob::Pattern;
use headroom::engine::CachePair;
use headroom::gguf::group_shards;
use headroom::hub::{is_projector_name, is_sidecar_name};
use headroom::model::Projector;
use headroom::plan::compare;
use headroom::report::{Comparison, ComparisonFormat, ComparisonTable, MachineLabel, column_title};
use headroom::scenario::{Column, Selection};
use headroom::{Header, Model, merge_shards};
use strum::VariantArray;

use crate::answer::Answer;
use crate::load::{self, Remote};
use crate::options::{MachineOptions, WishOptions};
use crate::terminal;
use crate::this_machine::ThisMachine;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Table,
    #[value(alias = "md")]
    Markdown,
    Csv,
    Json,
    LlamaSwap,
}

#[derive(clap::Args)]
pub struct Args {
    /// A folder, searched with its subfolders, or a repository
    source: String,
    /// Leave out the files and folders whose name, or path below the folder, matches
    #[arg(long, value_name = "GLOB", value_parser = |glob: &str| Pattern::new(glob.trim_start_matches("./").trim_end_matches('/')))]
    exclude: Vec<Pattern>,
    /// The cache types to compare [default: the engine's useful pairs]
    #[arg(long, value_name = "K/V,K/V")]
    configs: Option<String>,
    #[arg(long, value_enum, ignore_case = true, default_value = "table")]
    format: Format,
    #[command(flatten)]
    pub machine: MachineOptions,
    #[command(flatten)]
    wishes: WishOptions,
}

fn is_excluded(path: &Path, patterns: &[Pattern]) -> bool {
    let names = path.iter().map(Path::new);
    path.ancestors()
        .chain(names)
        .any(|part| patterns.iter().any(|pattern| pattern.matches_path(part)))
}

/// Each GGUF's path with its header, and what could not be listed.
fn read_headers(args: &Args, skipped: &mut Vec<String>) -> Result<Vec<(String, Result<Header>)>> {
    if let Some(remote) = Remote::named(&args.source)? {
        let mut files = remote.files().with_context(|| args.source.clone())?;
        files.retain(|file| {
            !is_excluded(Path::new(&file.path), &args.exclude) && !is_projector_name(&file.path)
        });
        if !files.iter().all(|file| is_sidecar_name(&file.path)) {
            files.retain(|file| !is_sidecar_name(&file.path));
        }
        return Ok(load::in_parallel(&files, |file| {
            (
                file.path.clone(),
                remote
                    .header(file)
                    .and_then(|header| load::part(&file.path, header)),
            )
        }));
    }
    ensure!(
        Path::new(&args.source).exists(),
        "{}: there is no such folder, and it is no repository",
        args.source
    );
    // llama-swap starts servers from its own folder.
    let root: PathBuf = std::path::absolute(&args.source)?;
    let is_wanted = |entry: &walkdir::DirEntry| {
        !is_excluded(
            entry.path().strip_prefix(&root).unwrap_or(&root),
            &args.exclude,
        )
    };
    let mut paths = Vec::new();
    for entry in walkdir::WalkDir::new(&root)
        .follow_links(true)
        .into_iter()
        .filter_entry(is_wanted)
    {
        match entry {
            Ok(entry)
                if entry.file_type().is_file()
                    && headroom::gguf::is_model_file_name(&entry.file_name().to_string_lossy()) =>
            {
                paths.push(entry.path().to_string_lossy().into_owned());
            }
            Ok(_) => {}
            Err(error) => skipped.push(error.to_string()),
        }
    }
    Ok(load::in_parallel(&paths, |path| {
        (
            path.clone(),
            load::local_header(path)
                .and_then(|header| load::part(path, header))
                .with_context(|| path.clone()),
        )
    }))
}

/// Split models count once, and projectors not at all. A bad file loses only its own model.
fn models(files: Vec<(String, Result<Header>)>, skipped: &mut Vec<String>) -> Vec<Model> {
    let groups = group_shards(
        &files
            .iter()
            .map(|(path, _)| path.as_str())
            .collect::<Vec<_>>(),
    );
    let mut headers: Vec<Option<Result<Header>>> =
        files.into_iter().map(|(_, header)| Some(header)).collect();
    let model = |group: headroom::gguf::FileGroup| {
        let parts = group
            .files
            .iter()
            .filter_map(|index| headers[*index].take())
            .collect::<Result<_>>()?;
        let header = merge_shards(&group.path, parts).with_context(|| group.path.clone())?;
        (!Projector::is_one(&header))
            .then(|| Model::new(&group.path, header).context(group.path))
            .transpose()
    };
    let outcomes = groups.into_iter().map(model);
    outcomes
        .filter_map(|outcome| {
            outcome
                .map_err(|error| skipped.push(format!("{error:#}")))
                .ok()?
        })
        .collect()
}

fn table(machine: &MachineLabel, comparison: &ComparisonTable) -> String {
    let titles = Column::VARIANTS.iter().map(|column| column_title(*column));
    let mut table = terminal::table(&[""].into_iter().chain(titles).collect::<Vec<_>>());
    for line in &comparison.lines {
        let mut cells = vec![Cell::new(if line.is_best { "*" } else { "" })];
        for (column, text) in Column::VARIANTS.iter().zip(&line.cells) {
            cells.push(match (column, line.grade) {
                (Column::Verdict, Some(grade)) => terminal::graded(grade, text),
                _ => Cell::new(terminal::plain(text)),
            });
        }
        table.add_row(cells);
    }
    let pick = match &comparison.pick {
        Some(pick) => format!("* {} {}", terminal::plain(&pick.title), pick.reason),
        None => "Nothing here fits.".into(),
    };
    format!(
        "{}, {}. Speeds are estimates.\n\n{}\n{pick}\n",
        machine.name,
        machine.rest,
        terminal::render(&table)
    )
}

pub fn run(args: &Args) -> Result<Answer> {
    let engine = args.machine.engine;
    // Each row has its own pair, which those flags could not win over as the others do.
    let sets_cache = args
        .wishes
        .flags(engine)?
        .iter()
        .any(|flag| matches!(&*flag.name, "--cache-type-k" | "--cache-type-v"));
    ensure!(
        !sets_cache,
        "give the cache types with --configs K/V, not after --"
    );
    let mut scenario = args.wishes.scenario(&args.machine)?;
    let (k, v) = (scenario.launch.cache_type_k, scenario.launch.cache_type_v);
    let pairs = match (&args.configs, k.or(v)) {
        (Some(list), _) => {
            CachePair::parse_list(list, engine).map_err(|why| anyhow!("--configs: {why}"))?
        }
        (None, Some(k)) => vec![CachePair {
            k,
            v: v.unwrap_or(k),
        }],
        (None, None) => scenario.comparison.pairs(engine),
    };
    let mut warnings = Vec::new();
    if !args.machine.names_gpus() {
        warnings = ThisMachine::read()?.move_here(&mut scenario, &args.machine)?;
        terminal::warn(&warnings);
    }
    let mut skipped = Vec::new();
    let models = models(read_headers(args, &mut skipped)?, &mut skipped);
    if models.is_empty() {
        bail!(
            "{}: there is no GGUF model to compare. {}",
            args.source,
            skipped.join(" ")
        );
    }
    for why in &skipped {
        terminal::tell(&format!("skipped {why}"));
    }

    let (machine, wishes) = (scenario.machine(), scenario.wishes());
    let mut comparison = Comparison {
        machine: machine.name(),
        context: wishes.context,
        skipped,
        ..Comparison::default()
    };
    for rows in load::in_parallel(&models, |model| compare(model, &machine, &wishes, &pairs)) {
        comparison.add(rows, Selection::default());
    }
    let write = |format| comparison.write(format, &scenario, None);
    let text = match args.format {
        Format::Table => table(
            &MachineLabel::of(scenario.hardware.chosen()),
            &comparison.table(None, usize::MAX),
        ),
        Format::Markdown => write(ComparisonFormat::Markdown),
        Format::Csv => write(ComparisonFormat::Csv),
        Format::Json => write(ComparisonFormat::Json),
        Format::LlamaSwap => write(ComparisonFormat::LlamaSwap),
    };
    let mut answer = Answer::new(text, comparison.json(None), comparison.best().is_some())?;
    answer.add_warnings(&warnings);
    Ok(answer)
}
