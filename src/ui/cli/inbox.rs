use std::ffi::OsString;
use std::io::ErrorKind;
use std::process::ExitCode;

use super::options::Misuse;
use super::output::Output;
use crate::model::inbox::Inbox;
use crate::model::{BadTaskId, TaskId};
use crate::ops::notes::other_projects;
use crate::report::{Error, IoError, Result, ResultLine, Warning};
use crate::store::{Project, TaskFinder, TaskMissing};

/// List the unread notes of tasks, one result line each
///
/// For scripts; `taskpost show` prints the notes themselves. Nothing is written.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  taskpost inbox 12 12_3")]
pub struct Args {
    #[arg(value_name = "TASK")]
    tasks: Vec<String>,

    /// The tasks are in this registered aitasks project
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
}

impl Args {
    /// Parses the arguments as aitasks does: any word that is not a known option is a task id.
    pub(super) fn read(words: &[OsString]) -> Result<Self> {
        let mut args = Self { tasks: Vec::new(), project: None };
        let mut words = words.iter().map(|word| word.to_string_lossy().into_owned());
        let no_name =
            || Misuse::new("inbox", "missing-value:--project", "`--project` needs a value");
        while let Some(word) = words.next() {
            match word.as_str() {
                "--json" => {}
                "--project" => args.project = Some(words.next().ok_or_else(no_name)?),
                _ => args.tasks.push(word),
            }
        }
        Ok(args)
    }
}

pub fn run(args: Args, output: &Output) -> Result<ExitCode> {
    let other = args.project.as_deref().map(other_projects::first).transpose()?;
    if args.tasks.is_empty() {
        output.line(&failure("", "no-task-id-given"));
        return Ok(ExitCode::SUCCESS);
    }
    let project = match other.map_or_else(Project::current, Ok) {
        Ok(project) => project,
        Err(error) => {
            output.lines(args.tasks.iter().map(|typed| failure(typed, "task-not-found")));
            return Err(error);
        }
    };
    let mut finder = TaskFinder::new(&project);
    let (mut unknown, mut known) = (Vec::new(), Vec::new());
    for typed in &args.tasks {
        let task = typed.parse::<TaskId>();
        let shown = task.as_ref().map_or(typed.as_str(), TaskId::as_str).to_owned();
        match task.map_err(Error::from).and_then(|task| finder.inbox(&task)) {
            Ok(inbox) => list(&shown, &inbox, &mut known),
            Err(error) => {
                output.warn(&Warning::from(&error));
                match why_unreadable(&error) {
                    Some(why) => known.push(failure(&shown, &why)),
                    None => unknown.push(failure(&shown, "task-not-found")),
                }
            }
        }
    }
    let status = if known.is_empty() { ExitCode::FAILURE } else { ExitCode::SUCCESS };
    output.lines(unknown.into_iter().chain(known));
    Ok(status)
}

fn list(task: &str, inbox: &Inbox, lines: &mut Vec<ResultLine>) {
    let line = |code| ResultLine::new(code).field("task", task);
    for block in inbox.malformed() {
        lines.push(line("INBOX_MALFORMED").field("line", block.line).field("name", &block.name));
    }
    lines.extend(inbox.unread().map(|note| {
        line("INBOX_UNREAD")
            .field("id", &note.id)
            .field("from", &note.from)
            .field("from_verified", if note.verified { "yes" } else { "" })
            .field("at", &note.at)
            .field("base", note.base.as_str())
            .field("dirty", note.dirty.as_deref().unwrap_or_default())
    }));
    if inbox.unread().next().is_none() {
        lines.push(line(if inbox.exists() { "NO_UNREAD" } else { "NO_INBOX" }));
    }
}

/// The reason for `INBOX_ERROR` when a task's file cannot be read, or `None` if there is no such
/// task. For an I/O error it is the name of a Python exception, because aitasks prints that.
fn why_unreadable(error: &Error) -> Option<String> {
    if error.downcast_ref::<TaskMissing>().is_some() || error.downcast_ref::<BadTaskId>().is_some()
    {
        return None;
    }
    Some(match error.downcast_ref::<IoError>().map(|error| error.source.kind()) {
        Some(ErrorKind::PermissionDenied) => "PermissionError".into(),
        Some(_) => "OSError".into(),
        None => error.reason(),
    })
}

fn failure(task: &str, why: &str) -> ResultLine {
    ResultLine::new("INBOX_ERROR").field("task", task).field("reason", why)
}
