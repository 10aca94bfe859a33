use std::process::ExitCode;

use super::editor;
use super::output::Output;
use super::task_args::{TextArgs, report};
use crate::agents;
use crate::ops::address::task_at;
use crate::ops::tasks::{self, Opened};
use crate::report::Result;

/// Change a task's text, in your editor or from --text or --file
///
/// The editor is $VISUAL, else $EDITOR, else vi. It shows the task's own text, without its front
/// matter and inbox. Notes keep arriving while it is open.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  taskpost edit 12
  taskpost edit 12 --file spec.md")]
pub struct Args {
    /// The task, such as 12 or 12_3
    task: String,

    #[command(flatten)]
    text: TextArgs,
}

pub fn run(args: Args, output: &Output) -> Result<ExitCode> {
    let edit = || {
        let caller = agents::caller()?;
        let task = task_at(&caller, &args.task)?;
        let (project, given) = (caller.project()?, args.text.read()?);
        let opened = Opened::read(project, &task)?;
        let save = |text: &[u8]| tasks::edit(project, &opened, text);
        given.map_or_else(|| editor::edit(project, &opened, save), |text| save(&text))
    };
    let saved = match edit() {
        Ok(saved) => saved,
        Err(error) => return Ok(output.fail(tasks::ERROR, &error)),
    };
    report(output, "TASK_EDITED", &saved);
    if !saved.changed {
        output.say("the text is as it was");
    }
    Ok(ExitCode::SUCCESS)
}
