//! Why a task cannot be made, changed or searched for.

use crate::model::TaskId;
use crate::report::{Error, Explain, Result};

/// The code of the result line for a failure.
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
                return Some(format!(
                    "{remedy}Do not repeat this: the task's next commit will include the change"
                ));
            }
        };
        Some(hint.into())
    }
}

/// Refuses a task text that is too large, is not UTF-8, or contains a NUL byte.
pub fn check_text(text: &[u8]) -> Result<(), TaskError> {
    if text.len() > MAX_TEXT_BYTES {
        return Err(TaskError::TextTooLarge);
    }
    (str::from_utf8(text).is_ok() && !text.contains(&0)).then_some(()).ok_or(TaskError::TextNotUtf8)
}
