use std::process::ExitCode;

use super::output::Output;
use super::target::TargetArg;
use crate::ops::steering;
use crate::report::Result;

/// Give an agent the same prompt whenever its turn ends (people only)
///
/// Each iteration also takes one piece of guidance. The loop ends after --max iterations, at
/// --stop, or when you interrupt the agent.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  taskpost loop 12 --prompt \"fix the next failing test\" --max 10
  taskpost loop 12 --stop")]
pub struct Args {
    #[command(flatten)]
    target: TargetArg,

    /// What each iteration is told
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    #[arg(required_unless_present = "stop")]
    prompt: Option<String>,

    /// How many iterations at most
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    #[arg(required_unless_present = "stop")]
    max: Option<u32>,

    /// Let the running iteration be the last
    #[arg(long, conflicts_with_all = ["prompt", "max"])]
    stop: bool,
}

pub fn run(args: Args, output: &Output) -> Result<ExitCode> {
    args.target.run(output, "LOOP_ERROR", |caller, target| match args.prompt.zip(args.max) {
        Some((prompt, max)) => steering::start_loop(caller, target, &prompt, max),
        None => steering::stop_loop(caller, target),
    })
}
