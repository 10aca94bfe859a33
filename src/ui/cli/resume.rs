use std::process::ExitCode;

use super::output::Output;
use super::target::TargetArg;
use crate::ops::steering;
use crate::report::Result;

/// Let a paused agent's tool calls run (people only)
#[derive(clap::Args)]
#[command(after_help = "Example:\n  taskpost resume 12")]
pub struct Args {
    #[command(flatten)]
    target: TargetArg,
}

pub fn run(args: Args, output: &Output) -> Result<ExitCode> {
    args.target.run(output, "RESUME_ERROR", steering::resume)
}
