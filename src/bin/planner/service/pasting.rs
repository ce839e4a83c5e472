//! Answers to pasted text: a machine, a measurement, a command or a log.

use headroom::Model;
use headroom::link::SharedCommand;
use headroom::pasted::{Log, is_log, read_paste};
use headroom::report::{Calibration, CheckReport, Explanation, PasteReport};
use headroom::scenario::Scenario;
use wasm_split_helpers::wasm_split;

use super::Loaded;
use super::session::Session;
use crate::protocol::messages::{Part, Reply};

#[wasm_split(pasted, fallible)]
pub fn read_machine(text: &str) -> Loaded<Reply> {
    let report = read_paste(text).map(|found| PasteReport::of(&found));
    Ok(Reply::Pasted(report.map_err(|error| error.to_string())))
}

#[wasm_split(pasted, fallible)]
pub fn measure(session: &Session, text: &str, scenario: &Scenario) -> Loaded<Reply> {
    Ok(Reply::Measured(calibrate(session, text, scenario)))
}

fn calibrate(session: &Session, text: &str, scenario: &Scenario) -> Result<Calibration, String> {
    let library = session.library.borrow();
    let subject = library.subject(scenario.selection, &scenario.local);
    let model = subject.ok_or("there is no model")?.model;
    let machine = scenario.machine();
    let plan = headroom::plan(&model, &machine, &scenario.wishes())
        .map_err(|refusal| refusal.to_string())?;
    Calibration::of(text, &model, &machine, &plan)
}

#[wasm_split(pasted, fallible)]
pub fn take_log(scenario: Box<Scenario>) -> Loaded<Reply> {
    let mut taken = scenario;
    if let Ok(log) = Log::read(&taken.command) {
        taken.take_log(&log);
    }
    Ok(Reply::LogTaken(taken))
}

#[wasm_split(pasted, fallible)]
pub fn check(session: &Session, scenario: &Scenario, model: Option<&Model>) -> Loaded<Part> {
    if scenario.command.trim().is_empty() {
        return Ok(Part::Check(None, None));
    }
    let report = match is_log(&scenario.command).then(|| Explanation::of(scenario, model)) {
        Some(Ok(explanation)) => return Ok(Part::Check(None, Some(Box::new(explanation)))),
        Some(Err(why)) => CheckReport {
            error: Some(why),
            ..CheckReport::default()
        },
        None => CheckReport::of(scenario, &session.library.borrow()),
    };
    Ok(Part::Check(Some(Box::new(report)), None))
}

#[wasm_split(pasted, fallible)]
pub fn share(command: &str) -> Loaded<SharedCommand> {
    Ok(SharedCommand::of(command))
}
