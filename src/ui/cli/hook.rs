use std::ffi::OsString;
use std::process::ExitCode;

use super::output::Output;
use crate::agents::run_hook;
use crate::report::Result;

/// Report one step of an agent; its hooks call this
///
/// `taskpost install` sets this up for the agents it knows. Any script can take part as the agent
/// `generic`, for which the hook prints the text for the model, if any. Status 0 means go on.
/// Status 10 means "do not run it" before a tool, and "take another turn with this text" at turn
/// end.
#[derive(clap::Args)]
#[command(after_help = "Generic events: start, prompt, before-tool, after-tool, turn-end, end
  --pid PID     the session's process [default: the caller]
  --tool NAME   the tool that is about to run

Example:
  taskpost hook generic before-tool --pid $$ --tool Bash && make test")]
pub struct Args {
    /// The agent, then its own arguments
    #[arg(value_name = "AGENT", required = true, trailing_var_arg = true)]
    arguments: Vec<OsString>,
}

pub fn run(args: Args, _: &Output) -> Result<ExitCode> {
    Ok(run_hook(args.arguments.into_iter()))
}
