//! `headroom scan`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use comfy_table::Cell;
use glob::Pattern;
use headroom::engine::CachePair;
use headroom::export::{DEFAULT_PROGRAM, Job, llama_swap_fleet};
use headroom::gguf::group_shards;
use headroom::hub::is_projector_name;
use headroom::model::Projector;
use headroom::plan::{BestPick, Column, Row, best_of_each_model, best_pick, compare};
use headroom::report::{comparison_csv, comparison_json, comparison_markdown, json_text};
use headroom::{Header, Machine, Model, merge_shards};

use crate::load::{self, Remote};
use crate::options::{MachineOptions, WishOptions};
use crate::{Answer, hardware, run, terminal};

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
    machine: MachineOptions,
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
        return Ok(load::in_parallel(&files, |file| {
            (file.path.clone(), remote.header(file))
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
            load::local_header(path).with_context(|| path.clone()),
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

fn table(machine: &Machine, rows: &[Row], best: Option<&BestPick>) -> String {
    let mut table = terminal::table(&[&[""], &Column::ALL.map(Column::title)[..]].concat());
    for (index, row) in rows.iter().enumerate() {
        let cell = |column| match (column, &row.outcome) {
            (Column::Verdict, Ok(outcome)) => terminal::verdict_cell(outcome.plan.verdict),
            _ => Cell::new(terminal::plain(&row.text(column))),
        };
        let mark = Cell::new(if best.is_some_and(|best| best.row == index) {
            "*"
        } else {
            ""
        });
        table.add_row(std::iter::once(mark).chain(Column::ALL.map(cell)));
    }
    let pick = best.map_or("Nothing here fits.".into(), |best| {
        format!(
            "* Best pick: {} with {}. {}",
            terminal::plain(&rows[best.row].name),
            rows[best.row].cache,
            best.reason
        )
    });
    format!(
        "{}, {} of RAM. Speeds are estimates.\n\n{}\n{pick}\n",
        machine.name(),
        machine.ram,
        terminal::render(&table)
    )
}

pub fn run(args: &Args) -> Result<Answer> {
    let engine = args.machine.engine;
    let mut wishes = args.wishes.wishes(engine)?;
    // Those flags would win in every row, whatever pair the row names.
    let sets_cache = wishes.sets("--cache-type-k") || wishes.sets("--cache-type-v");
    ensure!(
        !sets_cache,
        "give the cache types with --configs K/V, not after --"
    );
    let pairs = match (&args.configs, wishes.cache_type_k.or(wishes.cache_type_v)) {
        (Some(list), _) => {
            CachePair::parse_list(list, engine).map_err(|why| anyhow!("--configs: {why}"))?
        }
        (None, Some(k)) => vec![CachePair {
            k,
            v: wishes.cache_type_v.unwrap_or(k),
        }],
        (None, None) => engine.build().useful_pairs.to_vec(),
    };
    let machine = match args.machine.named()? {
        Some(machine) => machine,
        None => run::machine_now(&args.machine, &hardware::this_machine()?, &mut wishes)?,
    };
    let mut skipped = Vec::new();
    let models = models(read_headers(args, &mut skipped)?, &mut skipped);
    if models.is_empty() {
        bail!(
            "{}: there is no GGUF model to compare. {}",
            args.source,
            skipped.join(" ")
        );
    }
    skipped
        .iter()
        .for_each(|why| terminal::tell(&format!("skipped {why}")));

    let rows =
        load::in_parallel(&models, |model| compare(model, &machine, &wishes, &pairs)).concat();
    let best = best_pick(&rows, wishes.context);
    let mut json = comparison_json(&rows, best.as_ref());
    json["machine"] = machine.name().into();
    json["skipped"] = skipped.clone().into();
    let text = match args.format {
        Format::Table => table(&machine, &rows, best.as_ref()),
        Format::Markdown => comparison_markdown(&rows, best.as_ref()),
        Format::Csv => comparison_csv(&rows, best.as_ref()),
        Format::Json => json_text(&json),
        Format::LlamaSwap => {
            let plans = best_of_each_model(&rows, wishes.context).into_iter();
            llama_swap_fleet(
                &plans
                    .map(|plan| Job::new(plan, DEFAULT_PROGRAM, None))
                    .collect::<Vec<_>>(),
            )
        }
    };
    Ok(Answer {
        text,
        json,
        fits: best.is_some(),
    })
}
