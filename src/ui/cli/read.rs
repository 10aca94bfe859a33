use std::path::PathBuf;
use std::process::ExitCode;

use super::options::{Misuse, Options};
use super::output::Output;
use crate::model::inbox::ReceiptMode;
use crate::model::{NoteId, TaskId};
use crate::ops::notes::other_projects;
use crate::ops::notes::receipt::{self, Acknowledged};
use crate::ops::queue;
use crate::report::Result;
use crate::sessions::State;
use crate::store::{Project, TaskFinder};

/// Commit a receipt for notes, as `ait note read` does
///
/// `taskpost ack` does the same with less typing.
#[derive(clap::Args)]
#[command(after_help = "Example:
  taskpost read 12 --by 12 --ids 2026-03-02T09:07:13Z.6b86b273ff34fce19d6b804e")]
pub struct Args {
    /// The task whose notes were read
    task: String,

    /// The same task again: only it can acknowledge its notes
    #[arg(long, value_name = "TASK")]
    by: String,

    /// Full note ids, separated by commas
    #[arg(long)]
    ids: String,

    /// `explicit` if a person acknowledged (the default), `auto` for an unattended run
    #[arg(long)]
    mode: Option<String>,

    /// The task is in this registered aitasks project
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
}

impl Args {
    pub(super) fn read(task: Option<String>, mut options: Options) -> Result<Self> {
        let task = task.filter(|task| !task.is_empty());
        let task = task.ok_or_else(|| misuse("missing-target", "name the task"))?;
        options.check()?;
        options.refuse_repeats(&["--project", "--by", "--ids", "--mode"])?;
        Ok(Self {
            task,
            by: options.text("--by").ok_or_else(|| misuse("missing-by", "--by is needed"))?,
            ids: options.text("--ids").ok_or_else(missing_ids)?,
            mode: options.text("--mode"),
            project: options.text("--project"),
        })
    }
}

fn misuse(reason: impl Into<String>, sentence: &str) -> Misuse {
    Misuse::new("read", reason, sentence)
}

fn missing_ids() -> Misuse {
    misuse("missing-ids", "name the notes with --ids")
}

pub fn run(args: Args, output: &Output) -> Result<ExitCode> {
    let (path, acknowledged) = match acknowledge(&args) {
        Ok(acknowledged) => acknowledged,
        Err(error) => {
            output.line(&receipt::error_line(&error));
            return Ok(output.explain(&error));
        }
    };
    output.line(&acknowledged.line_at(&path));
    output.published("the receipt", &acknowledged.synced);
    Ok(ExitCode::SUCCESS)
}

/// Checks the arguments in the same order as aitasks, then commits the receipt. Only the first
/// failure is reported, so another order would print a different result line.
fn acknowledge(args: &Args) -> Result<(PathBuf, Acknowledged)> {
    let mode = args.mode.as_deref().map_or(Ok(ReceiptMode::Explicit), |mode| {
        ReceiptMode::parse(mode)
            .ok_or_else(|| misuse(format!("bad-mode:{mode}"), "--mode is `explicit` or `auto`"))
    })?;
    let task: TaskId = args.task.parse()?;
    let home = Project::current()?;
    let project = args
        .project
        .as_ref()
        .map_or(Ok(home.clone()), |name| other_projects::other(&home, name))?;
    let file = TaskFinder::new(&project).find_writable(&task)?;
    if args.by.parse::<TaskId>()? != task {
        let reason = format!("by-must-be-target:{}", args.by);
        return Err(misuse(reason, "--by must name the task whose notes were read").into());
    }
    if args.ids.is_empty() {
        return Err(missing_ids().into());
    }
    let ids: Vec<NoteId> =
        args.ids.split_terminator(',').map(str::parse).collect::<Result<_, _>>()?;
    let root = if args.project.is_some() { project.root() } else { "".as_ref() };
    let path = root.join(&file.relative_path);
    let acknowledged = receipt::store(&project, file, &ids, mode)?;
    // `read` speaks for the task's holder. If this fails, the holder merely sees a note twice.
    let _ = State::locate().and_then(|state| queue::withdraw(&state, &project, &task, &ids));
    Ok((path, acknowledged.publish(&project)))
}
