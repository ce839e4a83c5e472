//! A comparison in each of its formats.

mod common;
mod wording;

use headroom::Wishes;
use headroom::plan::compare;
use headroom::report::{Comparison, ComparisonFormat};
use headroom::scenario::{Column, Scenario, Selection, Sort};
use pulldown_cmark::{Event, Options, Parser, Tag};
use wording::without_figures;

const NAMES: [&str; 18] = [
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
    "a\r\n[b]\nc = d",
    "a: {b} &c *d |e <f> !g ~",
    "\u{1b}[31m\t",
    "模型\u{2028}\u{85}",
    "_a_ **b** [c](d) &amp;",
    "=1+1",
];

fn comparison_of(name: &str, pairs: usize) -> Comparison {
    let mut model = common::model("Llama-3.2-3B-Q5_K_M.gguf");
    model.path = format!("{name}.gguf");
    let wishes = Wishes::default();
    let mut comparison = Comparison {
        machine: "RTX 4090".into(),
        context: wishes.context,
        ..Comparison::default()
    };
    let pairs = &wishes.engine.build().useful_pairs[..pairs];
    comparison.add(
        compare(&model, &common::machine(&["4090"]), &wishes, pairs),
        Selection::default(),
    );
    comparison
}

fn written(name: &str, format: ComparisonFormat) -> String {
    comparison_of(name, 1).write(format, &Scenario::default(), None)
}

#[test]
fn the_files_follow_the_order_of_the_table() {
    let (comparison, sort) = (
        comparison_of("small", 3),
        Some(Sort {
            column: Column::Cache,
            is_descending: true,
        }),
    );
    insta::assert_snapshot!(without_figures(&comparison.write(
        ComparisonFormat::Markdown,
        &Scenario::default(),
        sort
    )));
    let json = comparison.json(sort);
    assert_eq!(
        (&json["best"]["row"], &json["rows"][2]["cache_type_k"]),
        (&2.into(), &"f16".into())
    );
}

#[test]
fn csv_keeps_each_name_and_starts_no_formula() {
    for name in NAMES.into_iter().chain(["+1", "@a", " =1", "a,b"]) {
        let text = written(name, ComparisonFormat::Csv);
        let records: Vec<std::collections::HashMap<String, String>> =
            csv::Reader::from_reader(text.as_bytes())
                .deserialize()
                .collect::<Result<_, _>>()
                .unwrap();
        let guard = if name.trim_start().starts_with(['=', '+', '-', '@']) {
            "'"
        } else {
            ""
        };
        let cells = ["Model", "Context", "GPU layers", "Flags", "Best pick"]
            .map(|title| records[0][title].as_str());
        assert_eq!(
            (records.len(), cells),
            (
                1,
                [
                    &format!("{guard}{name}"),
                    "128000",
                    "28",
                    "'-ngl 999",
                    "yes"
                ]
            )
        );
    }
}

#[test]
fn markdown_keeps_each_name_in_its_cell() {
    for name in NAMES {
        let text = written(name, ComparisonFormat::Markdown);
        let (table, _) = text.split_once("\n\n").unwrap();
        let mut cells: Vec<String> = Vec::new();
        for event in Parser::new_ext(table, Options::all() - Options::ENABLE_SMART_PUNCTUATION) {
            match event {
                Event::Start(Tag::TableCell) => cells.push(String::new()),
                Event::Text(text) => *cells.last_mut().unwrap() += &text,
                Event::Start(Tag::Table(_) | Tag::TableHead | Tag::TableRow) | Event::End(_) => {}
                markup => panic!("{name:?} became {markup:?}"),
            }
        }
        assert_eq!(
            (cells[13].trim(), &*cells[25]),
            (name.replace(char::is_control, " ").trim(), "-ngl 999")
        );
    }
}
