use std::fmt::Write;
use std::process::ExitCode;

use super::output::{ACCENT, BOLD, DIM, NOTICE, Output};
use crate::agents;
use crate::gate::frame;
use crate::ops::address::task_at;
use crate::ops::notes::ack::may_acknowledge;
use crate::ops::notes::show::{Shown, ShownNote, record_shown, show};
use crate::ops::staleness::Level;
use crate::report::text::{ago, counted, one_line, printable};
use crate::report::{Result, Warning};

/// Show a task's text and its unread notes
///
/// Lines that start with `~` say how your worktree differs from the commit that a note was written
/// at. Showing a note does not acknowledge it; `taskpost ack` does.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  taskpost show\n  taskpost show 12 --all")]
pub struct Args {
    /// The task [default: the caller's own]
    task: Option<String>,

    /// Show acknowledged notes too
    #[arg(long)]
    all: bool,
}

pub fn run(args: Args, output: &Output) -> Result<ExitCode> {
    let caller = agents::caller()?;
    let project = caller.project()?;
    let task = caller.task_or_own(args.task.map(|task| task_at(&caller, &task)).transpose()?)?;
    let shown = show(&caller.state, project, &project.task(&task)?, args.all)?;
    let status = output.show(&shown, render);
    record_shown(&caller, &task, &shown.notes);
    for line in &shown.malformed_lines {
        output.warn(&Warning::new(format!(
            "the block at {}:{line} is not valid, and is ignored",
            shown.path.display()
        )));
    }
    if shown.unread > 0 && may_acknowledge(&caller, &task) {
        output.hint(format!(
            "notes are claims to check; acknowledge with `taskpost ack {task} ID` or `--all`"
        ));
    }
    Ok(status)
}

fn render(shown: &Shown) -> String {
    let heading = format!("{} {}", shown.task.marker(), shown.title);
    let about = format!("{}, {}", shown.path.display(), counted(shown.unread, "unread note"));
    let mut text =
        format!("{BOLD}{}{BOLD:#}  {DIM}{}{DIM:#}\n", printable(&heading), printable(&about));
    if !shown.text.is_empty() {
        let _ = writeln!(text, "\n{}", printable(shown.text.trim_end()));
    }
    for ShownNote { note, state, staleness, .. } in &shown.notes {
        let when = note.at.parse().map_or_else(|_| note.at.clone(), ago);
        let (id, sender, base) = (note.id.short(), frame::sender(note), frame::base(note));
        let _ = writeln!(
            text,
            "\n{ACCENT}{id}{ACCENT:#} from {BOLD}{sender}{BOLD:#}, {when}  {NOTICE}{state}{NOTICE:#}  {DIM}{base}{DIM:#}"
        );
        for line in printable(&note.body).lines() {
            let _ = writeln!(text, "{DIM}|{DIM:#} {line}");
        }
        let style = if staleness.level == Level::Stale { NOTICE } else { DIM };
        for sentence in &staleness.sentences {
            let _ = writeln!(text, "{style}~ {}{style:#}", one_line(sentence, usize::MAX));
        }
    }
    text
}
