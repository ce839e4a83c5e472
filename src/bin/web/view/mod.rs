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

use crate::dom::{Node, unchanged};
use crate::page::Page;

pub const SECTIONS: &[fn(Page) -> Node] = &[
    model::section,
    |page| at_rest(page, summary::section),
    settings::section,
    |page| at_rest(page, settings::more),
    |page| at_rest(page, machine::fold),
    |page| at_rest(page, launch_options::fold),
    |page| at_rest(page, comparison::section),
    fit_table::section,
    |page| at_rest(page, cards::picker),
    |page| at_rest(page, commands::section),
    |page| at_rest(page, notes::advice),
    |page| at_rest(page, breakdown::section),
    grid::section,
    chart::section,
    |page| at_rest(page, exports::section),
    |page| at_rest(page, check::section),
];

/// While the slider moves, the frame's time goes to the table.
fn at_rest(page: Page, section: fn(Page) -> Node) -> Node {
    if page.sliding.get() > 0 {
        unchanged()
    } else {
        section(page)
    }
}
