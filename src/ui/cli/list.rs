use std::process::ExitCode;

use anstyle::Style;

use super::output::{ACCENT, BAD, BOLD, DIM, GOOD, NOTICE, Output, table};
use crate::agents;
use crate::model::SessionId;
use crate::ops::tasks::{self, Scope, Summary};
use crate::report::Result;
use crate::report::text::one_line;

const CELL_CHARS: usize = 72;

/// List the open tasks, with their unread notes and holders
#[derive(clap::Args)]
#[command(after_help = "Examples:
  taskpost list
  taskpost list --all --json")]
pub struct Args {
    /// List finished tasks too
    #[arg(long, short)]
    all: bool,
}

pub fn run(args: Args, output: &Output) -> Result<ExitCode> {
    let caller = agents::caller()?;
    let scope = if args.all { Scope::All } else { Scope::Open };
    let tasks = tasks::list(&caller.state, caller.project()?, scope)?;
    if tasks.is_empty() {
        output.say("there are no open tasks; `taskpost new TITLE` makes one");
    }
    Ok(output.show(&tasks, |tasks| render(tasks)))
}

pub fn render<'a>(tasks: impl IntoIterator<Item = &'a Summary>) -> String {
    match tasks.into_iter().map(row).collect::<String>() {
        rows if rows.is_empty() => rows,
        rows => table(&format!("{DIM}TASK\tSTATUS\tUNREAD\tHOLDER\tTITLE{DIM:#}\n{rows}")),
    }
}

fn row(task: &Summary) -> String {
    let cell = |style: Style, text: Option<&str>| match text {
        Some(text) => format!("{style}{}{style:#}", one_line(text, CELL_CHARS)),
        None => format!("{DIM}-{DIM:#}"),
    };
    let plain = if task.archived { DIM } else { Style::new() };
    let mut title = cell(plain, Some(&task.title));
    if !task.labels.is_empty() {
        title += &format!("  {}", cell(ACCENT, Some(&format!("[{}]", task.labels.join(", ")))));
    }
    if let Some(problem) = &task.problem {
        title += &format!("  {BAD}({}){BAD:#}", one_line(problem, 2 * CELL_CHARS));
    }
    let cells = [
        cell(BOLD, Some(&task.id.marker())),
        cell(plain, task.status.as_deref()),
        cell(NOTICE, (task.unread > 0).then(|| task.unread.to_string()).as_deref()),
        cell(GOOD, task.holder.as_ref().map(SessionId::as_str)),
        title,
    ];
    cells.join("\t") + "\n"
}
