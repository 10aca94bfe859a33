use std::process::ExitCode;

use super::output::Output;
use crate::agents;
use crate::ops::address::task_at;
use crate::ops::claims::{Claimant, Claimed, claim};
use crate::report::Result;

/// Claim a task, so that its notes are delivered here
///
/// An agent that runs this holds the task. From a plain shell, the task is bound to this worktree,
/// and the next agent to start there holds it.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  taskpost claim 12 && claude
  taskpost claim 12 --pane %3     for an agent that is already running")]
pub struct Args {
    /// The task, such as 12 or 12_3
    task: String,

    /// Give the task to the agent in this tmux pane (people only)
    #[arg(long)]
    pane: Option<String>,

    /// Take the task from a live holder (people only)
    #[arg(long)]
    force: bool,
}

pub fn run(args: Args, output: &Output) -> Result<ExitCode> {
    let claimed = || -> Result<Claimed> {
        let pane = args.pane.as_deref().map(str::parse).transpose()?;
        let caller = agents::caller()?;
        claim(&caller, &task_at(&caller, &args.task)?, pane.as_ref(), args.force)
    };
    let claimed = match claimed() {
        Ok(claimed) => claimed,
        Err(error) => return Ok(output.fail("CLAIM_ERROR", &error)),
    };
    output.line(&claimed.line());
    claimed.warning.iter().for_each(|warning| output.warn(warning));
    match claimed.by {
        Claimant::Session(_) => {}
        Claimant::Pane(id) => {
            output.say(format!("the next agent to run a hook in pane {id} will hold it"))
        }
        Claimant::Worktree(_) => {
            output.say("the next agent to start in this worktree will hold it")
        }
    }
    Ok(ExitCode::SUCCESS)
}
