use std::process::ExitCode;

use super::output::Output;
use super::target::TargetArg;
use crate::ops::steering;
use crate::report::Result;

/// Pause an agent's tool calls, its subagents' too, until you resume (people only)
///
/// A call that is already running finishes.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  taskpost pause 12")]
pub struct Args {
    #[command(flatten)]
    target: TargetArg,
}

pub fn run(args: Args, output: &Output) -> Result<ExitCode> {
    args.target.run(output, "PAUSE_ERROR", steering::pause)
}
