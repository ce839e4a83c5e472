//! Answers to pasted text: a machine, a measurement, a command or a log.

use headroom::Model;
use headroom::pasted::{Log, is_log, read_paste};
use headroom::report::{Calibration, CheckReport, Explanation, PasteReport};
use headroom::scenario::Scenario;

use super::session::Session;
use crate::protocol::messages::{Part, Reply};

pub fn read_machine(text: &str) -> Reply {
    let report = read_paste(text).map(|found| PasteReport::of(&found));
    Reply::Pasted(report.map_err(|error| error.to_string()))
}

pub fn measure(session: &Session, text: &str, scenario: &Scenario) -> Reply {
    Reply::Measured(calibrate(session, text, scenario))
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

pub fn take_log(scenario: Box<Scenario>) -> Reply {
    let mut taken = scenario;
    if let Ok(log) = Log::read(&taken.command) {
        taken.take_log(&log);
    }
    Reply::LogTaken(taken)
}

pub fn check(session: &Session, scenario: &Scenario, model: Option<&Model>) -> Part {
    if scenario.command.trim().is_empty() {
        return Part::Check(None, None);
    }
    let report = match is_log(&scenario.command).then(|| Explanation::of(scenario, model)) {
        Some(Ok(explanation)) => return Part::Check(None, Some(Box::new(explanation))),
        Some(Err(why)) => CheckReport {
            error: Some(why),
            ..CheckReport::default()
        },
        None => CheckReport::of(scenario, &session.library.borrow()),
    };
    Part::Check(Some(Box::new(report)), None)
}
