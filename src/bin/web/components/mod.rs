//! The pieces that the views are made of.

mod code;
mod fields;
mod guide;
mod machine_table;
mod memory;
mod status;

pub use code::{CodeBlock, CopyButton};
pub use fields::{Field, Labelled, Menu, Refusals, Switch, labelled_as};
pub use guide::{GuideLink, Help};
pub use machine_table::MachineTable;
pub use memory::{BreakdownTable, Legend, Scroller};
pub use status::{GradeBadge, Messages};
