use std::process::ExitCode;

use super::output::Output;
use crate::model::TaskId;
use crate::ops::resolve::{Resolution, resolve};
use crate::ops::vacancy::Vacancy;
use crate::report::{Result, ResultLine};
use crate::store::Project;

/// Every `LIVE_ERROR` ends with this status, as in aitasks.
const COULD_NOT_LOOK: u8 = 2;

/// Find the tmux pane in which a task is being worked on
///
/// Prints LIVE_PANE, LIVE_NONE when nobody is there, or LIVE_ERROR (status 2) when it could not
/// look.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  taskpost resolve 12")]
pub struct Args {
    // `run` checks the number of arguments, not clap, so that a wrong number gets a result line.
    /// The task
    #[arg(value_name = "TASK", allow_hyphen_values = true)]
    arguments: Vec<String>,
}

pub fn run(Args { mut arguments }: Args, output: &Output) -> Result<ExitCode> {
    let json = Output::new(true);
    let output = if arguments.pop_if(|last| last == "--json").is_some() { &json } else { output };
    let refuse = |reason: &str| {
        output.line(&ResultLine::new("LIVE_ERROR").field("reason", reason));
        output.hint("give one task id, such as 12 or 12_3");
        Ok(ExitCode::from(COULD_NOT_LOOK))
    };
    let [typed] = &arguments[..] else { return refuse("usage") };
    let resolution = match typed.parse::<TaskId>() {
        Ok(task) => Project::current().map_or_else(Resolution::Error, |it| resolve(&it, &task)),
        Err(_) if is_deeper_id(typed) => Resolution::None(Vacancy::Unlocked),
        Err(_) => return refuse("bad_task_id"),
    };
    output.line(&resolution.line());
    let Resolution::Error(error) = resolution else { return Ok(ExitCode::SUCCESS) };
    output.explain(&error);
    Ok(ExitCode::from(COULD_NOT_LOOK))
}

/// aitasks' resolver accepts ids such as `1_2_3`, which no task can have. They are therefore
/// reported as `unlocked`, and not as invalid.
fn is_deeper_id(typed: &str) -> bool {
    let mut parts = typed.strip_prefix('t').unwrap_or(typed).split('_');
    parts.all(|part| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit()))
}
