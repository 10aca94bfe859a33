use std::process::ExitCode;

use super::draft::tell_of;
use super::output::Output;
use crate::agents;
use crate::ops::address::task_at;
use crate::ops::drafting;
use crate::report::Result;

/// Undo a draft, or restore any earlier title and text of a task
///
/// Notes and other front matter stay as they are. The text that is replaced becomes a version
/// itself, uncommitted edits included, so a second `revert` undoes the first.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  taskpost revert 12\n  taskpost revert 12 3")]
pub struct Args {
    /// The task
    task: String,

    /// A number from `taskpost history` [default: what the last draft or revert replaced]
    version: Option<String>,
}

pub fn run(Args { task, version }: Args, output: &Output) -> Result<ExitCode> {
    let revert = || {
        let caller = agents::caller()?;
        drafting::revert(&caller, &task_at(&caller, &task)?, version.as_deref())
    };
    let reverted = match revert() {
        Ok(reverted) => reverted,
        Err(error) => return Ok(output.fail("REVERT_ERROR", &error)),
    };
    output.line(&reverted.line());
    if reverted.change.is_empty() {
        output.say("The task already had that title and text, so nothing changed.");
    }
    tell_of(&reverted.change, &reverted.announced, output);
    Ok(ExitCode::SUCCESS)
}
