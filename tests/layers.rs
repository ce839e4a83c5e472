//! The shape that `docs/architecture.md` describes: which module may use which.

mod common;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex::Regex;

/// Without comments and unit tests.
fn code_in(path: &Path) -> String {
    if path.is_dir() {
        return fs::read_dir(path)
            .unwrap()
            .map(|entry| code_in(&entry.unwrap().path()))
            .collect();
    }
    if path.extension().is_none_or(|extension| extension != "rs") || path.ends_with("tests.rs") {
        return String::new();
    }
    let text = fs::read_to_string(path).unwrap();
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    code.lines()
        .filter(|line| !line.trim_start().starts_with("//"))
        .collect::<Vec<_>>()
        .join("\n")
}

/// The top-level modules that each one names after `crate::`.
fn imports(folder: &str) -> BTreeMap<String, BTreeSet<String>> {
    let named = Regex::new(r"crate::(\w+|\{[^;]*\})").unwrap();
    let mut imports = BTreeMap::new();
    for entry in fs::read_dir(common::in_repository(folder)).unwrap() {
        let path = entry.unwrap().path();
        let code = code_in(&path);
        let lists = named.captures_iter(&code).map(|found| found[1].to_owned());
        let used = lists.flat_map(|list| {
            Vec::from_iter(list.split(['{', '}', ',', ' ', ':']).map(String::from))
        });
        imports.insert(
            path.file_stem().unwrap().to_string_lossy().into_owned(),
            used.collect(),
        );
    }
    imports
}

#[test]
fn a_module_of_the_library_uses_only_those_above_it() {
    let lib = fs::read_to_string(common::in_repository("src/lib.rs")).unwrap();
    let order: Vec<&str> = lib
        .lines()
        .filter_map(|line| line.strip_prefix("pub mod ")?.strip_suffix(';'))
        .collect();
    let imports = imports("src");
    assert!(imports["calculator"].contains("report"));
    for (index, module) in order.iter().enumerate() {
        for below in &order[index + 1..] {
            assert!(!imports[*module].contains(*below), "{module} uses {below}");
        }
    }
}

#[test]
fn no_modules_of_a_program_import_each_other_in_a_circle() {
    for program in ["headroom", "planner", "web"] {
        let mut left = imports(&format!("src/bin/{program}"));
        assert!(
            left.values()
                .any(|used| used.iter().any(|name| left.contains_key(name)))
        );
        while !left.is_empty() {
            let uses_no_other = |name: &&String| {
                left[*name]
                    .iter()
                    .all(|used| used == *name || !left.contains_key(used))
            };
            let free = left.keys().find(uses_no_other).cloned();
            left.remove(
                &free.unwrap_or_else(|| panic!("{program} has a circle among {:?}", left.keys())),
            );
        }
    }
}
