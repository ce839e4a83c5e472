//! `headroom check`

use std::path::Path;

use anyhow::{Result, anyhow, bail};
use headroom::gguf::is_model_file_name;
use headroom::pasted::{Command, MAX_TEXT_BYTES};
use headroom::plan::Goal;
use headroom::report::{CheckReport, CheckedLaunch, Figures, LaunchReport, Mended, Together};
use headroom::scenario::{Hardware, LaunchFiles, Scenario};
use serde::Serialize;
use serde_json::{Value, json};

use crate::answer::{Answer, Status};
use crate::launch_files::Finder;
use crate::measured::MeasuredOption;
use crate::options::{MachineOptions, goal};
use crate::{load, print, terminal};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    pub machine: MachineOptions,
    #[command(flatten)]
    measured: MeasuredOption,
    /// Whose turn to time: chat or agent [default: chat]
    #[arg(long, value_parser = goal)]
    goal: Option<Goal>,
    /// llama-server's flags; or, as one word, a whole command, the text of a file that has some, its path, or -
    #[arg(last = true, required = true, value_name = "LLAMA_SERVER_FLAGS")]
    words: Vec<String>,
}

/// One launch on one machine, as JSON.
#[derive(Serialize)]
struct Checked<'a> {
    #[serde(flatten)]
    figures: Figures,
    #[serde(skip_serializing_if = "Option::is_none")]
    mended: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fitted: Option<&'a Figures>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tuned: Option<&'a Figures>,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<&'a str>,
}

/// The launches, and the folder in which their file's relative paths may start.
fn commands(words: &[String]) -> Result<(Vec<Command>, &Path)> {
    let (text, folder) = match words {
        [name] if name == "-" || (Path::new(name).is_file() && !is_model_file_name(name)) => {
            (load::text(name, MAX_TEXT_BYTES)?, Path::new(name).parent())
        }
        [whole] if whole.contains(char::is_whitespace) => (whole.clone(), None),
        _ => return Ok((vec![Command::of_words(words)], Path::new(""))),
    };
    let commands = Command::read_all(&text).map_err(|why| anyhow!(why))?;
    Ok((commands, folder.unwrap_or(Path::new(""))))
}

/// The difference is in comments, so that the whole block can be pasted.
fn mended_text(mended: &Mended) -> String {
    let outcome = mended
        .outcome
        .as_ref()
        .map(|outcome| format!(" ({}; {})", outcome.verdict.key(), outcome.placement));
    let mut lines = vec![format!(
        "# {}{}:",
        mended.title,
        outcome.unwrap_or_default()
    )];
    for change in &mended.changes {
        lines.extend((!change.removed.is_empty()).then(|| format!("#   - {}", change.removed)));
        lines.extend((!change.added.is_empty()).then(|| format!("#   + {}", change.added)));
        lines.push(format!("#     {}", change.reason));
    }
    lines.extend(mended.text.lines().map(str::to_owned));
    lines
        .iter()
        .map(|line| terminal::plain(line) + "\n")
        .collect()
}

/// The launch with the cautions among its warnings, or why there are no figures to give.
fn launch_of(checked: &CheckedLaunch) -> Result<LaunchReport> {
    if let Some(mut report) = checked.launch.clone().filter(|_| checked.faults.is_empty()) {
        let cautions = checked.cautions.iter().cloned();
        report.figures.warnings.splice(0..0, cautions);
        return Ok(report);
    }
    let causes = [checked.faults.as_slice(), &checked.cautions]
        .concat()
        .join(" ");
    let mended = checked
        .mended
        .as_ref()
        .map(|mended| format!("\n{}", mended_text(mended).trim_end()));
    bail!(terminal::plain(&causes) + &mended.unwrap_or_default())
}

fn on_one_machine(checked: &CheckedLaunch, is_named: bool) -> Result<Answer> {
    let report = launch_of(checked)?;
    let fitted = checked.fitted.as_ref();
    let tuned = fitted.and_then(|fitted| fitted.ours.as_ref());
    let mut text = fitted.map_or(String::new(), |fitted| {
        format!("{}\n\nWithout that change:\n", fitted.lead)
    });
    text += &print::launch(checked.name.trim_end_matches(".gguf"), &report);
    text.extend(fitted.map(|fitted| print::proposal(&fitted.launch)));
    text.extend(tuned.map(print::proposal));
    text.extend(
        checked
            .mended
            .as_ref()
            .map(|mended| format!("\n{}", mended_text(mended))),
    );
    let mended = checked.mended.as_ref().map(|mended| {
        let verdict = mended.outcome.as_ref().map(|outcome| outcome.verdict);
        json!({"text": mended.text, "changes": mended.changes, "verdict": verdict})
    });
    let fits = report.figures.fits;
    let json = Checked {
        figures: report.figures,
        mended,
        fitted: fitted.map(|fitted| &fitted.launch.figures),
        tuned: tuned.map(|tuned| &tuned.figures),
        name: is_named.then_some(&checked.name),
    };
    Answer::new(text, json, fits)
}

/// With no card named, the launch is put on each of the common ones.
fn on_each_machine(
    scenario: &Scenario,
    command: &Command,
    files: &Result<LaunchFiles, String>,
) -> Result<Answer> {
    let (mut rows, mut launches, mut fitted) = (Vec::new(), Vec::new(), Vec::new());
    let mut name = String::new();
    for (place, choice) in scenario.hardware.machines().iter().enumerate() {
        let alone = Scenario {
            hardware: Hardware::new(vec![choice.clone()], 0),
            ..scenario.clone()
        };
        let commands = std::slice::from_ref(command);
        let mut report = CheckReport::of_commands(&alone, commands, |_, _| files.clone());
        let checked = report.launches.remove(0);
        let launch = launch_of(&checked)?;
        fitted.extend(
            checked
                .fitted
                .map(|report| (place, launch.machine.clone(), report)),
        );
        launches.push(launch);
        rows.extend(checked.rows);
        name = checked.name;
    }
    let mut answer = print::several(name.trim_end_matches(".gguf"), &rows, &launches)?;
    answer.json["name"] = name.into();
    let mut leads = String::new();
    for (place, machine, report) in fitted {
        leads += &format!("{machine}: {}\n", report.lead);
        answer.json["machines"][place]["fitted"] = json!(report.launch.figures);
    }
    if !leads.is_empty() {
        answer
            .text
            .insert_str(0, &format!("{leads}\nWithout those changes:\n"));
    }
    Ok(answer)
}

/// The top level is the worst launch's, and so is the exit status.
fn of_several(
    answers: Vec<(String, Result<Answer>)>,
    worst: usize,
    together: Option<Together>,
) -> Answer {
    let mut all = Vec::new();
    for (name, outcome) in answers {
        all.push(outcome.unwrap_or_else(|error| Answer {
            text: format!("{}: error: {error:#}\n", terminal::plain(&name)),
            json: json!({"name": name, "error": format!("{error:#}")}),
            status: Status::BadInput,
        }));
    }
    let status = all
        .iter()
        .map(|answer| answer.status)
        .max()
        .unwrap_or(Status::Fits);
    let mut of_that_status = [worst]
        .into_iter()
        .chain(0..all.len())
        .filter(|place| all[*place].status == status);
    let mut json = all[of_that_status.next().unwrap_or(worst)].json.clone();
    json["models"] = all.iter().map(|answer| answer.json.clone()).collect();
    let mut parts: Vec<String> = all.into_iter().map(|answer| answer.text).collect();
    if let Some(together) = together {
        parts.push(terminal::plain(&together.text) + "\n");
        json["together"] = json!(together);
    }
    Answer {
        text: parts.join("\n"),
        json,
        status,
    }
}

pub fn run(args: &Args) -> Result<Answer> {
    let (commands, folder) = commands(&args.words)?;
    let mut scenario = args.machine.scenario()?;
    scenario.launch.goal = args.goal;
    let finder = Finder { folder };
    let find = |command: &Command, launch: &_| {
        finder
            .files(command, launch)
            .map_err(|error| format!("{error:#}"))
    };

    if args.measured.is_given() {
        let (command, engine) = (&commands[0], scenario.launch.engine);
        let runs = command
            .as_cut(engine)
            .unwrap_or_else(|| command.parse(engine));
        let files = finder.files(command, &runs.launch)?;
        args.measured
            .correct_command(&mut scenario, &files, &runs)?;
    }

    let (mut answers, mut report) = (Vec::new(), CheckReport::default());
    if args.machine.names_gpus() {
        report = CheckReport::of_commands(&scenario, &commands, find);
        for checked in &report.launches {
            answers.push((
                checked.name.clone(),
                on_one_machine(checked, commands.len() > 1),
            ));
        }
    } else {
        for (place, command) in commands.iter().enumerate() {
            let files = find(command, &command.parse(scenario.launch.engine).launch);
            let name = command
                .name
                .clone()
                .unwrap_or_else(|| format!("launch {}", place + 1));
            answers.push((name, on_each_machine(&scenario, command, &files)));
        }
    }
    if answers.len() == 1 {
        return answers.remove(0).1;
    }
    Ok(of_several(answers, report.worst, report.together))
}
