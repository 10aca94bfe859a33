use std::process::ExitCode;

use super::output::Output;
use crate::agents;
use crate::ops::address::task_at;
use crate::ops::claims;
use crate::report::Result;

/// End the claim on a task
#[derive(clap::Args)]
#[command(after_help = "Example:\n  taskpost release 12")]
pub struct Args {
    /// The task, such as 12 or 12_3
    task: String,
}

pub fn run(args: Args, output: &Output) -> Result<ExitCode> {
    let released = || {
        let caller = agents::caller()?;
        claims::release(&caller, &task_at(&caller, &args.task)?)
    };
    Ok(output.result("CLAIM_ERROR", released()))
}
