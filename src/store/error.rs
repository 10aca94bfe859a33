//! Why a task cannot be found, read or written.

use std::path::PathBuf;

use crate::model::{MAX_TASK_FILE_BYTES, TaskId};
use crate::report::{Explain, IoError};

/// A task id does not lead to exactly one task file.
#[derive(Debug, thiserror::Error)]
#[error("{}", self.sentence())]
pub struct TaskMissing {
    pub id: TaskId,
    pub(super) why: Why,
}

#[derive(Debug)]
pub enum Why {
    NoTaskData,
    NoFile,
    SeveralFiles(Vec<PathBuf>),
}

impl TaskMissing {
    pub(super) fn new(id: TaskId) -> Self {
        Self { id, why: Why::NoFile }
    }

    fn sentence(&self) -> String {
        let id = &self.id;
        match &self.why {
            Why::NoTaskData => format!("there is no task {id}: this repository has no tasks yet"),
            Why::NoFile => format!("there is no task {id}"),
            Why::SeveralFiles(paths) => {
                let paths: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
                format!("task {id} has more than one file: {}", paths.join(", "))
            }
        }
    }
}

impl Explain for TaskMissing {
    fn reason(&self) -> String {
        format!("task-not-found:{}", self.id)
    }

    fn hint(&self) -> Option<String> {
        let hint = match self.why {
            Why::NoTaskData => "run `taskpost init`; in a clone it picks up the shared tasks",
            Why::NoFile => "`taskpost list` shows the open tasks",
            Why::SeveralFiles(_) => "remove or renumber all but one of them",
        };
        Some(hint.into())
    }
}

/// A file or folder in the task data that taskpost refuses to read or write.
#[derive(Debug, thiserror::Error)]
pub enum UnusableFile {
    #[error("{} is a link, a special file, or outside the task data", .0.display())]
    NotPlain(PathBuf),
    #[error("{} would be over the limit of {} MiB", .0.display(), MAX_TASK_FILE_BYTES >> 20)]
    TooLarge(PathBuf),
    #[error("{} is saved as UTF-16", .0.display())]
    Utf16(PathBuf),
}

impl Explain for UnusableFile {
    fn reason(&self) -> String {
        let reason = match self {
            Self::NotPlain(_) => "task-file-not-plain",
            Self::TooLarge(_) => "task-file-too-large",
            Self::Utf16(_) => "task-file-not-utf8",
        };
        reason.into()
    }

    fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::NotPlain(_) => "put the real file or folder in its place",
            Self::TooLarge(_) => "move old notes or pasted logs to another file",
            Self::Utf16(_) => "save it as UTF-8",
        };
        Some(hint.into())
    }
}

/// Writing a note or a receipt, or its intent, to disk failed.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct AppendFailed(pub IoError);

impl Explain for AppendFailed {
    fn reason(&self) -> String {
        "append-write-failed".into()
    }

    fn hint(&self) -> Option<String> {
        self.0.hint()
    }
}

#[derive(Debug, thiserror::Error)]
#[error("this repository has no tasks yet")]
pub struct NoTaskData;

impl Explain for NoTaskData {
    fn reason(&self) -> String {
        "no-task-data".into()
    }

    fn hint(&self) -> Option<String> {
        Some("run `taskpost init`; in a clone it picks up the shared tasks".into())
    }
}
