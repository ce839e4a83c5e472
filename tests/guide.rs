//! The guide's tables that come from the code. `UPDATE_GUIDE=1 cargo test --test guide` writes them anew.

mod common;

use std::collections::BTreeSet;
use std::fs;

use headroom::model::{Architecture, Support};
use headroom::{CacheType, Engine};

/// The page holds `table` between `<!-- name -->` and `<!-- end of name -->`.
fn assert_holds(page: &str, name: &str, table: &str) {
    let path = common::in_repository(page);
    let text = fs::read_to_string(&path).unwrap();
    let (start, end) = (
        format!("<!-- {name} -->"),
        format!("<!-- end of {name} -->"),
    );
    let expected = format!(
        "{}{start}\n\n{table}\n{}",
        &text[..text.find(&start).unwrap()],
        &text[text.find(&end).unwrap()..]
    );
    if std::env::var_os("UPDATE_GUIDE").is_some() {
        fs::write(path, &expected).unwrap();
    }
    assert!(
        text == expected,
        "{page} was out of date. With UPDATE_GUIDE=1 set, this test writes:\n{table}"
    );
}

fn with_support(support: Support) -> BTreeSet<&'static str> {
    Architecture::names()
        .filter(|name| Architecture::find(name).unwrap().support == support)
        .collect()
}

#[test]
fn the_cache_types_are_the_engines() {
    let mut table = format!(
        "| Type | {} |\n|---|{}\n",
        Engine::ALL.map(|engine| format!("`{engine}`")).join(" | "),
        "---:|".repeat(4)
    );
    for kind in CacheType::ALL {
        let bits = |engine| {
            if kind.exists_in(engine) {
                kind.block(engine).bits_per_value().to_string()
            } else {
                "–".into()
            }
        };
        table += &format!("| {kind} | {} |\n", Engine::ALL.map(bits).join(" | "));
    }
    assert_holds("docs/cache-types.md", "cache types", &table);
}

#[test]
fn the_architectures_are_listed_by_class() {
    let classes = [
        ("Checked", Support::Checked),
        ("General rules", Support::General),
        ("Not modelled", Support::Unmodelled),
    ];
    let paragraphs = classes.map(|(title, support)| {
        let names = Vec::from_iter(with_support(support));
        let lines: Vec<String> = names.chunks(8).map(|line| line.join(", ")).collect();
        format!("**{title} ({}):**\n{}\n", names.len(), lines.join(",\n"))
    });
    assert_holds("docs/accuracy.md", "architectures", &paragraphs.join("\n"));
}
