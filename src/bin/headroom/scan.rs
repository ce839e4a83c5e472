//! `headroom scan`

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use comfy_table::Cell;
use glob::Pattern;
use headroom::engine::CachePair;
use headroom::gguf::group_shards;
use headroom::hub::{is_projector_name, is_sidecar_name};
use headroom::model::Projector;
use headroom::plan::compare;
use headroom::report::{Comparison, ComparisonFormat, ComparisonLine, column_title};
use headroom::scenario::{Column, Selection, is_importance_matrix};
use headroom::{Header, Model, merge_shards};

use crate::answer::Answer;
use crate::load::{self, Remote};
use crate::options::{MachineOptions, WishOptions};
use crate::this_machine::ThisMachine;
use crate::{ollama, terminal};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Table,
    #[value(alias = "md")]
    Markdown,
    Csv,
    Json,
    LlamaSwap,
    /// Markdown, of files by machines; with no GPU named, five common cards
    ModelCard,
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
    /// The tokens per second that the pick must reach, at the goal's depth [default: 10]
    #[arg(long, value_name = "N", value_parser = headroom::scenario::read_speed)]
    min_speed: Option<f64>,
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

/// What a search turns up besides the files.
#[derive(Default)]
struct Findings {
    skipped: Vec<String>,
    /// By path, for the files that Ollama has named by their hashes.
    names: BTreeMap<String, String>,
}

/// Each GGUF's path with its header.
fn read_headers(
    args: &Args,
    Findings { skipped, names }: &mut Findings,
) -> Result<Vec<(String, Result<Header>)>> {
    if let Some(remote) = Remote::named(&args.source)? {
        let mut files = remote.files().with_context(|| args.source.clone())?;
        files.retain(|file| {
            !is_excluded(Path::new(&file.path), &args.exclude) && !is_projector_name(&file.path)
        });
        if !files.iter().all(|file| is_sidecar_name(&file.path)) {
            files.retain(|file| !is_sidecar_name(&file.path));
        }
        let headers = load::in_parallel(&files, |file| {
            (
                file.path.clone(),
                remote
                    .header(file)
                    .and_then(|header| load::part(&file.path, header)),
            )
        });
        return match remote.halt.get() {
            Some(error) => Err(error.clone()).context(args.source.clone()),
            None => Ok(headers),
        };
    }
    ensure!(
        Path::new(&args.source).exists(),
        "{}: there is no such folder, and it is no repository{}",
        args.source,
        load::search_hint(&args.source)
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
            Ok(entry) if ollama::is_store(entry.path()) => {
                names.extend(ollama::models(entry.path(), skipped))
            }
            Ok(_) => {}
            Err(error) => skipped.push(error.to_string()),
        }
    }
    if let Some(store) = root
        .parent()
        .filter(|store| root.ends_with("blobs") && ollama::is_store(store))
    {
        names.extend(ollama::models(store, skipped));
    }
    names.retain(|_, name| !is_excluded(Path::new(name), &args.exclude));
    paths.extend(names.keys().cloned());
    Ok(load::in_parallel(&paths, |path| {
        (
            path.clone(),
            load::local_header(path)
                .and_then(|header| load::part(path, header))
                .with_context(|| path.clone()),
        )
    }))
}

/// Split models count once, and projectors and importance matrices not at all. A bad file loses only its own model.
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
        (!Projector::is_one(&header) && !is_importance_matrix(&header))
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

/// A line for each file, with its best pair, unless the user has named the pairs.
fn table(comparison: &Comparison, shows_all_pairs: bool) -> String {
    let shown = comparison.table(None, usize::MAX);
    let titles = ComparisonLine::SHOWN.map(column_title);
    let mut table = terminal::table(&[&[""], &titles[..]].concat());
    let mut command = String::new();
    for file in &shown.files {
        for line in [&file.line]
            .into_iter()
            .chain(file.other_pairs.iter().filter(|_| shows_all_pairs))
        {
            let mut cells = vec![Cell::new(if line.is_best { "*" } else { "" })];
            cells.extend(
                ComparisonLine::SHOWN.map(|column| match (column, line.grade) {
                    (Column::Verdict, Some(grade)) => terminal::graded(grade, line.cell(column)),
                    _ => Cell::new(terminal::plain(line.cell(column))),
                }),
            );
            table.add_row(cells);
            if line.is_best {
                command = terminal::plain(line.cell(Column::Flags));
            }
        }
    }
    let machine = &comparison.machine;
    let mut text = format!(
        "{}, {}. {}\n\n{}\n",
        machine.name,
        machine.rest,
        shown.basis,
        terminal::render(&table)
    );
    let Some(pick) = &shown.pick else {
        return text + "Nothing here fits.\n";
    };
    text += &format!("* {} {}\n", terminal::plain(&pick.title), pick.reason);
    for other in &shown.neighbours {
        text += &format!("  {} {}\n", terminal::plain(&other.title), other.reason);
    }
    format!("{text}\n{command}\n")
}

pub fn run(args: &Args) -> Result<Answer> {
    let engine = args.machine.engine();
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
    scenario.comparison.least_speed = args.min_speed;
    let mut warnings = Vec::new();
    if !args.machine.names_gpus() && !matches!(args.format, Format::ModelCard) {
        warnings = ThisMachine::read(None)?.move_here(&mut scenario, &args.machine)?;
        terminal::warn(&warnings);
    }
    let mut findings = Findings::default();
    let headers = read_headers(args, &mut findings)?;
    let Findings { mut skipped, names } = findings;
    let mut models = models(headers, &mut skipped);
    models.retain(|model| !model.is_mtp_head());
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
    let mut comparison = Comparison::new(&scenario);
    comparison.skipped = skipped;
    for mut rows in load::in_parallel(&models, |model| compare(model, &machine, &wishes, &pairs)) {
        for row in &mut rows {
            if let Some(name) = names.get(&row.path) {
                row.name = name.clone();
            }
        }
        comparison.add(rows, Selection::default());
    }
    let write = |format| comparison.write(format, &scenario, &models, None);
    let text = match args.format {
        Format::Table => table(&comparison, args.configs.is_some()),
        Format::ModelCard => write(ComparisonFormat::ModelCard),
        Format::Markdown => write(ComparisonFormat::Markdown),
        Format::Csv => write(ComparisonFormat::Csv),
        Format::Json => write(ComparisonFormat::Json),
        Format::LlamaSwap => write(ComparisonFormat::LlamaSwap),
    };
    let mut answer = Answer::new(text, comparison.figures(None), comparison.best().is_some())?;
    answer.add_warnings(&warnings);
    Ok(answer)
}
