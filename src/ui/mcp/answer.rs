//! What the answers of several tools share.

use crate::report::Warning;
use crate::report::text::printable;

/// The type that a count has in a schema. For `usize`, schemars 1.2.3 adds the format `uint`, which
/// clients warn about.
pub type Count = i64;

#[derive(serde::Serialize, schemars::JsonSchema)]
pub struct Done {
    /// The line that the taskpost command would print.
    pub result: String,
    /// What else you should know.
    pub advice: Vec<String>,
}

/// A warning with its hint, as the model reads it.
pub fn advice(warning: Warning) -> String {
    printable(&warning.to_string()).into()
}
