//! What the answers of several tools share.

use crate::report::Warning;
use crate::report::text::printable;

/// How a number is described in a schema. Clients warn of the formats of unsigned types.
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
