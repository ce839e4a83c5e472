//! What is shown, in words and figures. The page and the tool both print these types, so they cannot disagree.

mod advice;
mod check;
mod commands;
mod comparison;
mod comparison_files;
mod figures;
mod fit;
mod inspection;
mod launch;
mod machine;
mod memory;
mod mended;
mod model;
mod outcome;
mod reasons;
mod speed;
mod together;
mod trade_offs;

pub use advice::{Suggestion, suggestions};
pub use check::{CheckReport, CheckedLaunch};
pub use commands::{Commands, Export, LabelledLine};
pub use comparison::{Comparison, ComparisonLine, ComparisonTable, Pick, column_title};
pub use comparison_files::ComparisonFormat;
pub use figures::Figures;
pub use fit::{FitRow, LargestContexts, RowFigures, fit_rows};
pub use inspection::Inspection;
pub use launch::{LaunchReport, Reason};
pub use machine::{HardwareFigures, MachineLabel, PasteReport, card_in_browser};
pub use memory::{Breakdown, BreakdownLine, Lane, Part, VramBar};
pub use mended::Mended;
pub use model::{FileOption, ModelCard};
pub use outcome::{Grade, Outcome};
pub use speed::{SpeedRange, SpeedReport};
pub use together::Together;
pub use trade_offs::{Chart, GridCell, GridRow, Series, SeriesKind, TradeOffs};
