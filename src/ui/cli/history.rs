use std::fmt::Write;
use std::process::ExitCode;

use super::output::{BOLD, DIM, Output, table};
use crate::agents;
use crate::ops::address::task_at;
use crate::ops::drafting::{History, Version};
use crate::report::Result;
use crate::report::text::{ago, counted, one_line, printable};

const TITLE_WIDTH: usize = 28;
const AUTHOR_WIDTH: usize = 12;
const CAUSE_WIDTH: usize = 28;

/// List the versions of a task's title and text, or print one
///
/// Versions come from git and follow the task through renames. A note makes no new version.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  taskpost history 12
  diff <(taskpost history 12 2) <(taskpost history 12 3)")]
pub struct Args {
    /// The task
    task: String,

    /// Print this version's text
    version: Option<String>,
}

pub fn run(args: Args, output: &Output) -> Result<ExitCode> {
    let caller = agents::caller()?;
    let history = History::of(caller.project()?, &task_at(&caller, &args.task)?)?;
    Ok(match args.version {
        Some(typed) => output.show(history.find(&typed)?, |version| {
            format!("{}\n", printable(&version.content.body()))
        }),
        None => output.show(history.versions(), render),
    })
}

fn render(versions: &[Version]) -> String {
    let mut rows = format!("{DIM}VERSION\tWHEN\tWHO\tTITLE\tSIZE\tHOW{DIM:#}\n");
    for Version { number, cause, commit, content } in versions {
        let current = if *number == versions.len() { " (now)" } else { "" };
        let when = commit.as_ref().map_or_else(|| "-".into(), |commit| ago(commit.time));
        let who = one_line(commit.as_ref().map_or("-", |commit| &commit.author), AUTHOR_WIDTH);
        let title = one_line(&content.title(), TITLE_WIDTH);
        let size = counted(content.body().lines().count(), "line");
        let how = one_line(&cause.to_string(), CAUSE_WIDTH);
        let _ = writeln!(
            rows,
            "{BOLD}{number}{BOLD:#}{current}\t{when}\t{who}\t{title}\t{size}\t{how}"
        );
    }
    table(&rows)
}
