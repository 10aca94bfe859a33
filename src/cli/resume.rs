use std::process::ExitCode;

use super::Output;
use super::target::TargetArg;
use crate::error::Result;
use crate::steer;

/// Let a paused agent's tool calls run (people only)
#[derive(clap::Args)]
#[command(after_help = "Example:\n  taskpost resume 12")]
pub struct Args {
    #[command(flatten)]
    target: TargetArg,
}

pub fn run(args: Args, output: &Output) -> Result<ExitCode> {
    args.target.steer(output, "RESUME_ERROR", steer::resume)
}
