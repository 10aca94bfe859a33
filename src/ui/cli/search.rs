use std::process::ExitCode;

use super::list::render;
use super::output::Output;
use crate::agents;
use crate::ops::tasks;
use crate::report::Result;

/// Find open tasks by their title, labels and text, best first
///
/// A task needs only one of the words. Rare words, and words in a title or label, count for most.
/// Notes in an inbox are not searched.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  taskpost search cart checkout
  taskpost search \"token refresh fails\" --limit 3 --json")]
pub struct Args {
    /// What the task is about
    #[arg(required = true)]
    words: Vec<String>,

    /// Show at most this many tasks
    #[arg(long, short = 'n', default_value_t = 10)]
    limit: usize,
}

pub fn run(args: Args, output: &Output) -> Result<ExitCode> {
    let caller = agents::caller()?;
    let hits = tasks::search(&caller.state, caller.project()?, &args.words.join(" "), args.limit)?;
    if hits.is_empty() {
        output.say("no open task has any of those words");
    }
    Ok(output.show(&hits, |hits| render(hits.iter().map(|hit| &hit.task))))
}
