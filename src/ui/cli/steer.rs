use std::process::ExitCode;

use super::output::Output;
use super::target::TargetArg;
use crate::ops::steering;
use crate::report::Result;

/// Replace an agent's next tool call with your text (people only)
///
/// The call does not run, nor do the others of the same model reply. If the turn ends first, the
/// steer goes in front of the next prompt. A newer steer replaces one that still waits.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  taskpost steer 12 \"don't modify the schema\"
  taskpost steer %3 use the staging database
  taskpost steer 12 --clear")]
pub struct Args {
    #[command(flatten)]
    target: TargetArg,

    /// The steer
    #[arg(required_unless_present = "clear")]
    text: Vec<String>,

    /// Withdraw the steer that still waits
    #[arg(long, conflicts_with = "text")]
    clear: bool,
}

pub fn run(args: Args, output: &Output) -> Result<ExitCode> {
    args.target.run(output, "STEER_ERROR", |caller, target| match args.clear {
        true => steering::clear_steer(caller, target),
        false => steering::steer(caller, target, &args.text.join(" ")),
    })
}
