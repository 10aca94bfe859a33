//! Making, changing, finishing and finding tasks, for a repository that has no aitasks.

mod create;
mod done;
mod edit;
mod init;
mod list;
mod search;

use std::path::Path;

pub use self::create::create;
pub use self::done::{Finished, done};
pub use self::edit::{Opened, edit};
pub use self::init::{Initialized, init};
pub use self::list::{Scope, Summary, list, preview};
pub use self::search::{Hit, search};
use super::sync::{self, Synced};
use crate::model::TaskId;
use crate::model::task::{Parts, keys};
use crate::report::{Error, Explain, Line, Result};
use crate::store::{Project, TaskFile, Writer};

pub const ERROR: &str = "TASK_ERROR";
pub const MAX_TEXT_BYTES: usize = 1 << 20;

#[derive(Debug, thiserror::Error)]
pub enum TaskError {
    #[error("the title is empty")]
    NoTitle,
    #[error("the new text is empty")]
    NoText,
    #[error("the text is over the limit of {} MiB", MAX_TEXT_BYTES >> 20)]
    TextTooLarge,
    #[error("the text is binary, UTF-16 or otherwise not UTF-8")]
    TextNotUtf8,
    #[error("someone else has changed the same lines of task {0} meanwhile")]
    ChangedMeanwhile(TaskId),
    #[error("there is no word to search for")]
    NoWords,
    #[error("task {task} is saved but not committed: {cause}")]
    Uncommitted { task: TaskId, cause: Error },
}

impl Explain for TaskError {
    fn reason(&self) -> String {
        match self {
            Self::NoTitle => "missing-title".into(),
            Self::NoText => "missing-text".into(),
            Self::TextTooLarge => "text-too-large".into(),
            Self::TextNotUtf8 => "text-not-utf8".into(),
            Self::ChangedMeanwhile(task) => format!("changed-meanwhile:{task}"),
            Self::NoWords => "missing-words".into(),
            Self::Uncommitted { task, .. } => format!("not-committed:{task}"),
        }
    }

    fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::NoTitle => "say in a few words what is to be done: taskpost new \"Add a cart\"",
            Self::NoText => "the task is as it was; to finish it, use `taskpost done`",
            Self::TextTooLarge => "keep long logs in a file, and name that file in the task",
            Self::TextNotUtf8 => "save or convert the text as UTF-8",
            Self::ChangedMeanwhile(_) => {
                "look at the task as it is now, and make your change again"
            }
            Self::NoWords => "give words from a task's title, labels or text",
            Self::Uncommitted { cause, .. } => {
                let remedy = cause.hint().map(|hint| format!("{hint}. ")).unwrap_or_default();
                return Some(format!("{remedy}Do not repeat this: the task's next commit has it"));
            }
        };
        Some(hint.into())
    }
}

/// A task whose change is committed.
#[derive(Debug)]
pub struct Saved {
    pub file: TaskFile,
    /// False if it was as asked already.
    pub changed: bool,
    pub synced: Synced,
}

impl Saved {
    /// Ends the writer's turn, and pushes. The task may have another id after that.
    fn published(writer: Writer, project: &Project, file: TaskFile, changed: bool) -> Result<Self> {
        drop(writer);
        let synced = if changed { sync::publish(project) } else { Synced::default() };
        // The push, or that of another process, may have renumbered the task.
        Ok(Self { file: project.follow(&file)?, changed, synced })
    }

    pub fn line(&self, code: &'static str) -> Line {
        Line::new(code).field("task", &self.file.id).field("path", self.file.shown_path.display())
    }
}

fn check_text(text: &[u8]) -> Result<(), TaskError> {
    if text.len() > MAX_TEXT_BYTES {
        return Err(TaskError::TextTooLarge);
    }
    (str::from_utf8(text).is_ok() && !text.contains(&0)).then_some(()).ok_or(TaskError::TextNotUtf8)
}

fn commit(writer: &Writer, task: &TaskId, paths: &[impl AsRef<Path>], subject: &str) -> Result<()> {
    let uncommitted = |cause| TaskError::Uncommitted { task: task.clone(), cause }.into();
    writer.commit(paths, subject).map_err(uncommitted)
}

/// Local time, as aitasks writes it.
fn now() -> String {
    jiff::ZonedDateTime::now().strftime("%Y-%m-%d %H:%M").to_string()
}

fn has_key(file: &[u8], key: &str) -> bool {
    keys::find(&file[Parts::of(file).yaml], key).is_some()
}

/// The file with its `updated_at` renewed, if it has one.
fn touched(file: Vec<u8>) -> Vec<u8> {
    if has_key(&file, "updated_at") { keys::set(&file, "updated_at", &now()) } else { file }
}
