//! What is shown, in words and figures.

mod json;
mod table;

pub use json::{json_text, plan_json, summary_json};
pub use table::{comparison_csv, comparison_json, comparison_markdown};
