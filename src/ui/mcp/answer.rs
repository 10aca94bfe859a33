//! What the answers of several tools share.

use crate::report::text::printable;
use crate::report::{Error, Warning};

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

/// An error with its hint. Where the usual hint names a command, this names the tool that does the
/// same, because the command may need approval or fail in a sandbox.
pub fn refusal(error: &Error) -> String {
    let (warning, reason) = (Warning::from(error), error.reason());
    let hint = match reason.split(':').next().unwrap_or_default() {
        "no-task" => "give `task`, or take one with the tool `claim`",
        "task-not-found" => "the tool `find_tasks` finds the open tasks",
        "unknown-note-id" => "the tool `show`, with `all`, gives the ids of a task's notes",
        "missing-target" => "give `to` or `reply_to`",
        "missing-body" => "say in `text` what the reader should know",
        "sender-takes-no-replies" => "use the tool `acknowledge` instead",
        _ => return advice(warning),
    };
    advice(warning.with_hint(hint))
}
