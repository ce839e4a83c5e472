//! What passes between the page and its worker.

use headroom::hub::FoundRepository;
use headroom::report::{
    Calibration, CheckReport, Commands, ComparisonFormat, ComparisonTable, Explanation, Export,
    FitRow, LaunchReport, ModelCard, PasteReport, ShelfChoice, ShelfReport, Suggestion, TradeOffs,
    UpgradeReport,
};
use headroom::scenario::{Arrival, Intent, Scenario, Selection};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub enum Request {
    /// Takes a link's files in place of the library. `paths` are theirs on this disk, which no link carries.
    Open {
        fragment: String,
        paths: Vec<String>,
    },
    /// Some of the files for [`Source::Held`]. They take the place of any from `start` on.
    Hold {
        start: usize,
        files: Vec<LocalFile>,
    },
    Read(ReadOrder),
    Cancel,
    /// Takes the place of any earlier question.
    Ask(Box<Question>),
    /// Text that describes a machine.
    Paste(String),
    /// A benchmark's output or timing lines, of the scenario's chosen launch.
    Measure(String, Box<Scenario>),
    /// Asks for the scenario with the machine and settings of the log that it holds.
    TakeLog(Box<Scenario>),
    WriteComparison(ComparisonFormat, Box<Scenario>),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct LocalFile {
    /// Below the folder that was chosen.
    pub path: String,
    #[serde(with = "serde_wasm_bindgen::preserve")]
    pub file: web_sys::File,
}

#[derive(Serialize, Deserialize)]
pub struct HubAccess {
    pub endpoint: String,
    pub token: String,
}

#[derive(Serialize, Deserialize)]
pub enum Source {
    Held,
    Remote(RemoteSource),
}

#[derive(Serialize, Deserialize)]
pub enum RemoteSource {
    /// A name to search for, a repository or a URL, as it was typed.
    Named { text: String, access: HubAccess },
    /// The shelf's own header stands in if the hub's cannot be read.
    Shelf {
        choice: ShelfChoice,
        access: HubAccess,
    },
    /// Headers without weights, in this folder of the site.
    Examples { folder: String, names: Vec<String> },
}

#[derive(Serialize, Deserialize)]
pub struct ReadOrder {
    pub source: Source,
    pub intent: Intent,
    pub selection: Selection,
}

#[derive(Serialize, Deserialize)]
pub struct Question {
    pub number: u32,
    /// The edition of the library whose files the scenario's selection means.
    pub edition: u32,
    pub scenario: Scenario,
    /// How many lines of the comparison are wanted.
    pub comparison_lines: usize,
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Opened(Result<Box<Opened>, String>),
    Progress(Progress),
    Received(Arrival, Files),
    /// After `Received`, for a name.
    Found(Vec<FoundRepository>),
    /// After `Received`: the same order may succeed in so many seconds.
    MayRetry(u32),
    /// A part of the answer to the question of that number.
    Answer(u32, Box<Part>),
    Pasted(Result<PasteReport, String>),
    Measured(Result<Calibration, String>),
    LogTaken(Box<Scenario>),
    Written(String),
}

/// What the page knows of the library.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Files {
    /// It counts the changes of the library.
    pub edition: u32,
    pub paths: Vec<String>,
    /// The places of the files that are models.
    pub models: Vec<usize>,
    /// Where there may be more files of the one model.
    pub rest_of_repository: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Opened {
    /// `None` for an address without a link.
    pub scenario: Option<Scenario>,
    pub problems: Vec<String>,
    pub files: Files,
}

/// In files. `all` is 0 while they are being listed.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub done: usize,
    pub all: usize,
}

/// In the order in which they arrive.
#[derive(Serialize, Deserialize)]
pub enum Part {
    /// `None` without a model.
    Fit(Option<Box<Fit>>),
    /// At most one of the two: the text is a command or a log.
    Check(Option<Box<CheckReport>>, Option<Box<Explanation>>),
    Export(Option<Export>),
    /// The fragment. With it, all that can be copied is up to date.
    Link(String),
    Advice(Vec<Suggestion>),
    TradeOffs(Option<TradeOffs>),
    Comparison(Compared),
    Shelf(Shelved),
    Upgrades(Upgrades),
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Fit {
    pub model: ModelCard,
    pub rows: Vec<FitRow>,
    /// The chosen machine's, unless llama-server would refuse it.
    pub chosen: Option<ChosenLaunch>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct ChosenLaunch {
    pub report: LaunchReport,
    pub commands: Commands,
    pub bench_line: String,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Compared {
    pub table: ComparisonTable,
    pub is_complete: bool,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Shelved {
    pub report: ShelfReport,
    pub problem: Option<String>,
    pub is_complete: bool,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Upgrades {
    /// `None` if llama-server would refuse the launch.
    pub report: Option<UpgradeReport>,
    pub is_complete: bool,
}
