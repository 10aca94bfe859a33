//! Why a task cannot be claimed or released.

use crate::model::{SessionId, TaskId};
use crate::report::Explain;

#[derive(Debug, thiserror::Error)]
pub enum ClaimError {
    #[error("task {task} is held by {holder}")]
    Held { task: TaskId, holder: SessionId },
    #[error("nobody has claimed task {0}")]
    NotClaimed(TaskId),
}

impl Explain for ClaimError {
    fn reason(&self) -> String {
        match self {
            Self::Held { holder, .. } => format!("held-by:{holder}"),
            Self::NotClaimed(task) => format!("not-claimed:{task}"),
        }
    }

    fn hint(&self) -> Option<String> {
        Some(match self {
            Self::Held { task, .. } => {
                format!("a person can take task {task} over by adding --force")
            }
            Self::NotClaimed(_) => "`taskpost status` shows who holds what".into(),
        })
    }
}
