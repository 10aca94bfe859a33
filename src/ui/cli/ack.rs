use std::process::ExitCode;

use super::output::Output;
use crate::agents;
use crate::ops::address::Address;
use crate::ops::notes::ack::{Notes, acknowledge};
use crate::ops::notes::receipt;
use crate::report::Result;

/// Acknowledge notes, so that they are no longer unread
///
/// A receipt is committed to the task's inbox. TASK defaults to the caller's own task. An agent
/// can acknowledge only its own task's notes.
#[derive(clap::Args)]
#[command(override_usage = "taskpost ack [TASK] <ID>...\n       taskpost ack [TASK] --all")]
#[command(after_help = "Examples:\n  taskpost ack 6b86b273\n  taskpost ack 12 --all")]
pub struct Args {
    /// The task, if not your own; then each note's id, or its first four or more hex digits
    #[arg(value_name = "ID", required_unless_present = "all")]
    words: Vec<String>,

    /// Acknowledge every unread note; for an agent, every one that it was shown
    #[arg(long)]
    all: bool,
}

pub fn run(args: Args, output: &Output) -> Result<ExitCode> {
    let outcome = args.split().and_then(|(address, notes)| {
        let caller = agents::caller()?;
        acknowledge(&caller, address.map(|it| it.task(&caller)).transpose()?, &notes)
    });
    output.line(&receipt::line(&outcome));
    outcome?.warnings().for_each(|warning| output.warn(&warning));
    Ok(ExitCode::SUCCESS)
}

impl Args {
    /// Splits the arguments into the optional task and the notes to acknowledge.
    fn split(self) -> Result<(Option<Address>, Notes)> {
        /// The length of a note's short id. Such an id can be all digits, like a task id, so a
        /// number of this length is taken for a note.
        const SHORT_ID: usize = 8;
        let mut words = self.words;
        if self.all {
            let task = (!words.is_empty()).then(|| words.join(" ").parse()).transpose()?;
            return Ok((task, Notes::AllUnread));
        }
        let could_be_task =
            |word: &&String| word.len() < SHORT_ID || word.contains(['t', '_', '-']);
        let task = words
            .first()
            .filter(|_| words.len() > 1)
            .filter(could_be_task)
            .and_then(|word| word.parse().ok());
        words.drain(..task.iter().count());
        Ok((task, Notes::Named(words)))
    }
}
