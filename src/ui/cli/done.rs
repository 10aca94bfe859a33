use std::process::ExitCode;

use super::output::Output;
use super::task_args::report;
use crate::agents;
use crate::model::TaskId;
use crate::ops::address::task_at;
use crate::ops::tasks::{self, Finished};
use crate::report::text::counted;
use crate::report::{Result, Warning};

/// Finish a task: mark it Done, archive it and end its claim
#[derive(clap::Args)]
#[command(after_help = "Example:\n  taskpost done 12")]
pub struct Args {
    /// The task, such as 12 or 12_3
    task: String,
}

pub fn run(args: Args, output: &Output) -> Result<ExitCode> {
    let finish = || {
        let caller = agents::caller()?;
        tasks::done(&caller, &task_at(&caller, &args.task)?)
    };
    let Finished { saved, unread, open_children, still_claimed } = match finish() {
        Ok(finished) => finished,
        Err(error) => return Ok(output.fail(tasks::ERROR, &error)),
    };
    report(output, "TASK_DONE", &saved);
    let task = &saved.file.id;
    if !saved.changed {
        output.say(format!("task {task} was archived already"));
    }
    if unread > 0 {
        output.warn(
            &Warning::new(format!("task {task} has {}", counted(unread, "unread note")))
                .with_hint(format!("`taskpost show {task}` still shows what is unread")),
        );
    }
    if !open_children.is_empty() {
        let children: Vec<_> = open_children.iter().map(TaskId::as_str).collect();
        output.warn(&Warning::new(format!(
            "children of task {task} are still open: {}",
            children.join(", ")
        )));
    }
    if let Some(error) = still_claimed {
        output.warn(&Warning::caused_by("the task's claim could not be ended", &error));
    }
    Ok(ExitCode::SUCCESS)
}
