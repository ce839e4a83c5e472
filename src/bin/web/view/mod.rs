//! The page's sections, top to bottom. Each is drawn again when a signal that it reads changes.

mod breakdown;
mod cards;
mod chart;
mod check;
mod commands;
mod comparison;
mod cpu;
mod exports;
mod fields;
mod fit_table;
mod grid;
mod launch_options;
mod machine;
mod model;
mod notes;
mod parts;
mod settings;
mod strip;
mod summary;

use crate::dom::Node;
use crate::page::Page;

pub const SECTIONS: &[fn(Page) -> Node] = &[
    model::section,
    summary::section,
    settings::section,
    settings::more,
    machine::fold,
    launch_options::fold,
    comparison::section,
    fit_table::section,
    cards::picker,
    commands::section,
    notes::advice,
    breakdown::section,
    grid::section,
    chart::section,
    exports::section,
    check::section,
];
