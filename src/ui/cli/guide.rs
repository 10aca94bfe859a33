use std::process::ExitCode;

use super::output::Output;
use super::target::TargetArg;
use crate::ops::steering;
use crate::report::Result;

/// Queue guidance for when an agent's turn ends (people only)
///
/// Each piece of guidance gets a turn of its own, in order. An idle agent is woken for it.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  taskpost guide 12 \"then update the changelog\"
  taskpost guide 12 --clear")]
pub struct Args {
    #[command(flatten)]
    target: TargetArg,

    /// The guidance
    #[arg(required_unless_present = "clear")]
    text: Vec<String>,

    /// Withdraw all guidance that still waits
    #[arg(long, conflicts_with = "text")]
    clear: bool,
}

pub fn run(args: Args, output: &Output) -> Result<ExitCode> {
    args.target.run(output, "GUIDE_ERROR", |caller, target| match args.clear {
        true => steering::clear_guidance(caller, target),
        false => steering::guide(caller, target, &args.text.join(" ")),
    })
}
