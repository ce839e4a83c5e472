//! Settings, read: the wishes and the machines that they stand for.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

use super::rows::read_rows;
use super::{Cpu, Key, Settings};
use crate::engine::{CachePair, CacheType, Engine};
use crate::hardware::{Machine, System, expected_read_gb_s};
use crate::launch::{Flag, LoadMode, MAX_SLOTS};
use crate::plan::Wishes;
use crate::units::{Bytes, parse_count, parse_decimal};

const MAX_TEXT_BYTES: usize = 1024;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Choices {
    pub wishes: Wishes,
    /// The rows of the fit table; there is at least one.
    pub machines: Vec<Machine>,
    pub cpu: Cpu,
    /// The cache types of a comparison.
    pub pairs: Vec<CachePair>,
    /// The settings that could not be read, for which their defaults stand.
    pub problems: Vec<(Key, String)>,
}

struct Reader<'a> {
    settings: &'a Settings,
    problems: Vec<(Key, String)>,
    flags: Vec<Flag>,
}

fn parsed<T: FromStr<Err: Display>>(text: &str) -> Result<T, String> {
    text.parse().map_err(|error: T::Err| error.to_string())
}

fn count_in(text: &str, range: RangeInclusive<u32>) -> Result<u32, String> {
    let count = parse_count(text).ok().filter(|count| range.contains(count));
    count.ok_or_else(|| {
        format!(
            "it takes a whole number from {} to {}",
            range.start(),
            range.end()
        )
    })
}

fn decimal_up_to(text: &str, most: u32) -> Result<String, String> {
    let is_valid = parse_decimal(text).is_ok_and(|value| value <= most.into());
    let is_plain = text
        .bytes()
        .all(|byte| byte.is_ascii_digit() || b".,".contains(&byte));
    (is_valid && is_plain)
        .then(|| text.replace(',', "."))
        .ok_or_else(|| format!("it takes a number from 0 to {most}"))
}

fn plain_text(text: &str) -> Result<String, String> {
    (text.len() <= MAX_TEXT_BYTES)
        .then(|| text.into())
        .ok_or_else(|| format!("it is over {MAX_TEXT_BYTES} characters"))
}

impl Reader<'_> {
    /// `None` for an empty setting, or one that cannot be read and has no default.
    fn read<T>(&mut self, key: Key, parse: &dyn Fn(&str) -> Result<T, String>) -> Option<T> {
        let given = Some(self.settings.get(key).trim()).filter(|text| !text.is_empty());
        let value = given.and_then(|text| {
            parse(text)
                .map_err(|why| self.problems.push((key, why)))
                .ok()
        });
        value.or_else(|| parse(Some(key.default_value()).filter(|text| !text.is_empty())?).ok())
    }

    fn is_on(&self, key: Key) -> bool {
        !self.settings.get(key).is_empty()
    }

    fn flag(&mut self, key: Key, name: &str, parse: &dyn Fn(&str) -> Result<String, String>) {
        let value = self.read(key, parse);
        self.flags
            .extend(value.map(|value| Flag::with(name, &value)));
    }

    fn count_flag(&mut self, key: Key, name: &str, range: RangeInclusive<u32>) {
        self.flag(key, name, &|text| {
            count_in(text, range.clone()).map(|count| count.to_string())
        });
    }

    fn switch(&mut self, is_on: bool, name: &str) {
        self.flags.extend(is_on.then(|| Flag::switch(name)));
    }

    fn memory_flags(&mut self) {
        for (name, side) in [("-b", 0), ("-ub", 1)] {
            let part = |text: &str| {
                count_in(text.split('/').nth(side).unwrap_or(text), 1..=1 << 16)
                    .map(|n| n.to_string())
            };
            self.flag(Key::Batch, name, &part);
        }
        let slots = self
            .read(Key::Slots, &|text| count_in(text, 1..=MAX_SLOTS))
            .unwrap_or(1);
        self.flags.push(Flag::with("-np", &slots));
        self.switch(slots > 1 && !self.is_on(Key::SplitSlots), "--kv-unified");
        self.switch(self.is_on(Key::FullWindow), "--swa-full");
        self.flag(Key::Flash, "-fa", &|text| {
            Ok(if text == "off" { "off" } else { "on" }.into())
        });
    }

    fn server_flags(&mut self) {
        self.flag(Key::Alias, "--alias", &plain_text);
        self.flag(Key::Host, "--host", &|text| {
            let is_host = text
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b".:-_".contains(&byte));
            let has_port = text.matches(':').count() == 1;
            if is_host && !has_port {
                plain_text(text)
            } else {
                Err("it takes an address such as 127.0.0.1, without a port".into())
            }
        });
        self.count_flag(Key::Port, "--port", 1..=65_535);
        self.flag(
            Key::KeyFile,
            "--api-key-file",
            &|text| match text.contains(['/', '\\', '.']) {
                true => plain_text(text),
                false => Err(
                    "it takes the path of a file of keys, such as ./keys.txt, never a key".into(),
                ),
            },
        );
        self.count_flag(Key::Timeout, "--timeout", 1..=10_000_000);
        self.switch(self.is_on(Key::Metrics), "--metrics");
        self.count_flag(Key::Priority, "--prio", 0..=3);
        self.count_flag(Key::Poll, "--poll", 0..=100);
        self.flag(Key::Temperature, "--temp", &|text| decimal_up_to(text, 10));
        self.flag(Key::TopP, "--top-p", &|text| decimal_up_to(text, 1));
        self.count_flag(Key::TopK, "--top-k", 0..=1_000_000);
        self.flag(Key::MinP, "--min-p", &|text| decimal_up_to(text, 1));
        self.flag(Key::NoThinking, "--reasoning", &|_| Ok("off".into()));
    }

    fn wishes(&mut self) -> Wishes {
        self.memory_flags();
        self.server_flags();
        let engine: Engine = self.read(Key::Engine, &parsed).unwrap_or_default();
        // A type that was chosen for another engine gives way to this one's default.
        let mut cache_type = |key| {
            self.read::<CacheType>(key, &parsed)
                .filter(|kind| kind.exists_in(engine))
        };
        Wishes {
            engine,
            cache_type_k: cache_type(Key::CacheK),
            cache_type_v: cache_type(Key::CacheV),
            context: self.read(Key::Context, &parsed).unwrap_or_default(),
            extends_context: self.is_on(Key::Extend),
            load_mode: LoadMode::from_key(self.settings.get(Key::Load)).unwrap_or_default(),
            uses_mtp: self.is_on(Key::Mtp),
            keeps_projector_on_gpu: self.is_on(Key::KeepProjector),
            flags: std::mem::take(&mut self.flags),
            environment: Vec::new(),
        }
    }

    fn machines(&mut self) -> Vec<Machine> {
        let system = System::from_key(self.settings.get(Key::System)).unwrap_or_default();
        let ram = self.read(
            Key::Ram,
            &|text| match Bytes::parse_in(text, Bytes::mib(1024)) {
                Ok(ram) if ram > Bytes::mib(4096 << 10) && !text.contains(char::is_alphabetic) => {
                    Err("that many GiB is unlikely; if it is MiB, write the unit".into())
                }
                ram => ram.map_err(|error| error.to_string()),
            },
        );
        let channels = self
            .read(Key::RamChannels, &|text| count_in(text, 1..=32))
            .unwrap_or(2);
        let by_kind = self
            .read(Key::RamSpeed, &|text| {
                count_in(text.rsplit('-').next().unwrap_or(text), 100..=30_000)
            })
            .map(|mts| expected_read_gb_s(mts, channels));
        let measured = self.read(Key::RamBandwidth, &|text| {
            parse_decimal(text)
                .ok()
                .filter(|rate| *rate >= 1.0)
                .ok_or("it takes GB/s, such as 45".into())
        });
        let machine = Machine {
            ram: ram.unwrap_or_default(),
            ram_bandwidth_gb_s: measured.or(by_kind),
            reserve: self.read(Key::Reserve, &parsed),
            system,
            gpus: Vec::new(),
        };
        let rows = self
            .read(Key::Rows, &|text| read_rows(text, system))
            .unwrap_or_else(|| vec![Vec::new()]);
        rows.into_iter()
            .map(|gpus| Machine {
                gpus,
                ..machine.clone()
            })
            .collect()
    }
}

impl Choices {
    pub fn read(settings: &Settings) -> Self {
        let mut reader = Reader {
            settings,
            problems: Vec::new(),
            flags: Vec::new(),
        };
        let (wishes, machines) = (reader.wishes(), reader.machines());
        let cpu = Cpu::read(settings)
            .map_err(|problem| reader.problems.push(problem))
            .unwrap_or_default();
        let pairs = reader.read(Key::Pairs, &|text| {
            CachePair::parse_list(text, wishes.engine)
        });
        let pairs = pairs.unwrap_or_else(|| wishes.engine.build().useful_pairs.to_vec());
        Self {
            wishes,
            machines,
            cpu,
            pairs,
            problems: reader.problems,
        }
    }
}
