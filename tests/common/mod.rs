//! What the integration tests share: the test models, and a writer of GGUF headers.
#![allow(dead_code, reason = "each test crate uses a part")]

pub mod hub;
#[cfg(unix)]
pub mod shell;
pub mod writer;

use std::fs;
use std::path::{Path, PathBuf};

use headroom::calculator::Calculator;
use headroom::gguf::ShardName;
use headroom::hardware::{GpuSpec, System};
use headroom::model::Projector;
use headroom::report::{CheckReport, Checked};
use headroom::scenario::{File, Hardware, Item, Library, MachineChoice, Scenario};
use headroom::{Bytes, Header, Machine, Model, Wishes, merge_shards};
use proptest::test_runner::{Config, RngSeed};

const FOLDERS: [&str; 2] = ["tests/oracle/models", "tests/corpus/models"];

/// Each means something to one of the formats that a name is written into.
pub const AWKWARD_NAMES: [&str; 20] = [
    "two words",
    "it's",
    "say \"hi\"",
    "it’s “fine”",
    "$(echo run)",
    "`echo run`",
    "${PORT} $HOME",
    "100% %h",
    "a #b",
    "a;b",
    "-dash",
    "a\nb",
    "a\\\n# b",
    "a\r\n[b]\nc = d",
    "end\\",
    "a: {b} &c *d |e <f> !g ~",
    "\u{1b}[31m\t",
    "模型\u{2028}\u{85}",
    "_a_ **b** [c](d) &amp;",
    "=1+1",
];

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Models that only the current engine runs, or only beside another.
const FURTHER_FOLDERS: [&str; 4] = [
    "tests/oracle/architectures/models",
    "tests/corpus/looped/models",
    "tests/corpus/sparse/models",
    "tests/corpus/companions/models",
];

/// The header-only file of this name.
pub fn model_path(name: &str) -> PathBuf {
    let mut paths = FOLDERS
        .iter()
        .chain(&FURTHER_FOLDERS)
        .map(|folder| in_repository(folder).join(name));
    paths
        .find(|path| path.exists())
        .unwrap_or_else(|| panic!("there is no test model {name}"))
}

fn part_header(name: &str) -> Header {
    Header::parse(&fs::read(model_path(name)).unwrap()).unwrap()
}

/// With its shards merged, and taken to be complete.
pub fn header(name: &str) -> Header {
    merge_shards(
        name,
        ShardName::siblings(name)
            .iter()
            .map(|part| part_header(part))
            .collect(),
    )
    .unwrap()
}

pub fn model(name: &str) -> Model {
    Model::new(name, header(name)).unwrap()
}

pub fn projector(name: &str) -> Projector {
    Projector::new(name, header(name)).unwrap()
}

/// A calculator with these test models open.
pub fn calculator(names: &[&str]) -> Calculator {
    let item = |name: &&str| {
        Item::new(File {
            path: (*name).into(),
            header: header(name),
            origin: None,
        })
        .unwrap()
    };
    Calculator::new(Library::of(names.iter().map(item).collect()))
}

/// The launches of the scenario's text, with these test models open.
pub fn check_text(scenario: &Scenario, names: &[&str]) -> CheckReport {
    match calculator(names).check_text(scenario) {
        Checked::Launches(report) => *report,
        other => panic!("{other:?}"),
    }
}

/// The names of the files in a folder of the repository, sorted.
pub fn file_names(folder: &str) -> Vec<String> {
    let entries = fs::read_dir(in_repository(folder)).unwrap();
    let mut names: Vec<String> = entries
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

/// Every test model: a split one by its first shard, and no projectors.
pub fn model_names() -> Vec<String> {
    let is_model = |name: &String| {
        !name.starts_with("mmproj") && ShardName::parse(name).is_none_or(|shard| shard.number == 1)
    };
    FOLDERS
        .into_iter()
        .flat_map(file_names)
        .filter(is_model)
        .collect()
}

/// Copies a model's files into `folder` at their full length. The added part is a hole, which takes no disk.
pub fn materialize(name: &str, folder: &Path) -> PathBuf {
    for part in ShardName::siblings(name) {
        fs::write(folder.join(&part), fs::read(model_path(&part)).unwrap()).unwrap();
        let file = fs::File::options()
            .write(true)
            .open(folder.join(&part))
            .unwrap();
        file.set_len(part_header(&part).file_size.0).unwrap();
    }
    folder.join(name)
}

/// These cards, with 32 GiB of RAM.
pub fn machine(cards: &[&str]) -> Machine {
    cards
        .iter()
        .fold(Machine::new(Bytes::mib(32_768)), |machine, card| {
            machine.with_card(card).unwrap()
        })
}

/// The words of a line that needs no quoting.
pub fn words(line: &str) -> Vec<String> {
    line.split_whitespace().map(Into::into).collect()
}

/// The same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

/// One machine, and the settings of someone who has changed nothing.
pub fn default_scenario(gpus: Vec<GpuSpec>, ram_gib: u64, system: System) -> Scenario {
    let machine = MachineChoice {
        ram: Bytes::mib(1024 * ram_gib),
        ..MachineChoice::new(gpus, system)
    };
    Scenario {
        hardware: Hardware::new(vec![machine], 0),
        launch: Wishes::recommended(),
        ..Scenario::default()
    }
}
