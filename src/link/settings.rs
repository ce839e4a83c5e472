//! The page's settings, kept as the text that the user typed, so that a mistake loses nothing.

use super::text::{escape, unescape};
use crate::pasted::{Command, MAX_COMMAND_BYTES};

/// Where a setting is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// In the link.
    Link,
    /// In the link, and in the browser for the next visit.
    Machine,
    /// In the browser only: paths, and the hub that gets the token.
    Local,
}

impl Scope {
    pub fn is_shared(self) -> bool {
        self != Self::Local
    }

    pub fn is_saved(self) -> bool {
        self != Self::Link
    }
}

macro_rules! keys {
    ($($key:ident: $name:literal = $default:literal in $scope:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Key { $($key,)* }

        const KEYS: &[(Key, &str, &str, Scope)] = &[$((Key::$key, $name, $default, Scope::$scope),)*];
    };
}

// The names are part of the link format. A name never changes its meaning, and neither does its empty value.
keys! {
    Model: "model" = "" in Link,
    Example: "example" = "" in Link,
    Projector: "projector" = "" in Link,
    Draft: "draft" = "" in Link,
    Context: "ctx" = "128000" in Link,
    Extend: "extend" = "" in Link,
    CacheK: "ctk" = "" in Link,
    CacheV: "ctv" = "" in Link,
    Flash: "fa" = "" in Link,
    Batch: "batch" = "2048/512" in Link,
    Slots: "slots" = "1" in Link,
    SplitSlots: "split-slots" = "" in Link,
    FullWindow: "swa-full" = "" in Link,
    Load: "load" = "mmap" in Link,
    Mtp: "mtp" = "" in Link,
    KeepProjector: "keep-projector" = "" in Link,
    Alias: "alias" = "" in Link,
    Host: "host" = "127.0.0.1" in Link,
    Port: "port" = "8080" in Link,
    Timeout: "timeout" = "" in Link,
    Metrics: "metrics" = "" in Link,
    Priority: "prio" = "" in Link,
    Poll: "poll" = "" in Link,
    Temperature: "temp" = "" in Link,
    TopP: "top-p" = "" in Link,
    TopK: "top-k" = "" in Link,
    MinP: "min-p" = "" in Link,
    NoThinking: "no-thinking" = "" in Link,
    Command: "command" = "" in Link,
    Pairs: "pairs" = "" in Link,
    Sort: "sort" = "" in Link,
    Export: "export" = "sh" in Link,
    Engine: "engine" = "current" in Machine,
    Rows: "rows" = "rtx-2080-ti,gtx-1080-ti,rtx-a1000-6gb-laptop,rtx-4090,rtx-5090" in Machine,
    Row: "row" = "" in Machine,
    Ram: "ram" = "32" in Machine,
    System: "system" = "linux" in Machine,
    Reserve: "reserve" = "" in Machine,
    RamSpeed: "ram-kind" = "" in Machine,
    RamChannels: "ram-channels" = "2" in Machine,
    RamBandwidth: "ram-gbs" = "" in Machine,
    Cpu: "cpu" = "" in Machine,
    Cores: "cores" = "8" in Machine,
    PastedCores: "pasted-cores" = "" in Machine,
    Folder: "folder" = "" in Local,
    Program: "program" = "" in Local,
    KeyFile: "key-file" = "" in Local,
    Endpoint: "endpoint" = "" in Local,
}

impl Key {
    pub fn all() -> impl Iterator<Item = Self> {
        KEYS.iter().map(|entry| entry.0)
    }

    pub fn name(self) -> &'static str {
        KEYS[self as usize].1
    }

    pub fn default_value(self) -> &'static str {
        KEYS[self as usize].2
    }

    pub fn scope(self) -> Scope {
        KEYS[self as usize].3
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Settings(Vec<String>);

impl Default for Settings {
    fn default() -> Self {
        Self(Key::all().map(|key| key.default_value().into()).collect())
    }
}

impl Settings {
    pub fn get(&self, key: Key) -> &str {
        &self.0[key as usize]
    }

    pub fn set(&mut self, key: Key, value: &str) {
        self.0[key as usize] = value.into();
    }

    /// Lines of `S name value`. Defaults are written too, so that a later default cannot change a link.
    pub fn write(&self, is_wanted: fn(Scope) -> bool) -> String {
        let line = |key: Key| {
            let value = match key {
                Key::Command => Command::read(self.get(key))
                    .map(|command| command.shareable())
                    .unwrap_or_default(),
                _ => self.get(key).into(),
            };
            let is_written =
                is_wanted(key.scope()) && !(value.is_empty() && key.default_value().is_empty());
            is_written.then(|| format!("S {} {}\n", key.name(), escape(&value)))
        };
        Key::all().filter_map(line).collect()
    }

    /// Takes the lines that it knows. A later version's settings are passed over.
    pub fn read(&mut self, text: &str, is_wanted: fn(Scope) -> bool) {
        let lines = text
            .lines()
            .filter(|line| line.len() <= 3 * MAX_COMMAND_BYTES);
        for (name, value) in lines.filter_map(|line| line.strip_prefix("S ")?.split_once(' ')) {
            if let Some(key) = Key::all().find(|key| key.name() == name && is_wanted(key.scope())) {
                self.set(key, &unescape(value));
            }
        }
    }
}
