//! Why a session cannot be steered.

use crate::model::TaskId;
use crate::ops::vacancy::Vacancy;
use crate::report::Explain;

#[derive(Debug, thiserror::Error)]
pub enum SteerError {
    #[error("\"{0}\" is not a task id, a session or a pane")]
    BadTarget(String),
    #[error("the text is empty")]
    EmptyText,
    #[error("the text has {0} bytes, and the limit is {TEXT_LIMIT}")]
    TooLong(usize),
    #[error("task {task} has no session: {}", why.sentence())]
    NoSession { task: TaskId, why: Vacancy },
}

impl Explain for SteerError {
    fn reason(&self) -> String {
        match self {
            Self::BadTarget(text) => format!("bad-target:{text}"),
            Self::EmptyText => "missing-text".into(),
            Self::TooLong(bytes) => format!("text-too-large:{bytes}>{TEXT_LIMIT}"),
            Self::NoSession { .. } => "no-session".into(),
        }
    }

    fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::EmptyText => "say what the agent should know",
            Self::TooLong(_) => "put the text in a file, and tell the agent to read that file",
            Self::NoSession { why: Vacancy::NoSessionMatch, .. } => {
                "run `taskpost install`, then restart the agent"
            }
            Self::NoSession { .. } => {
                "name a session as `taskpost status` shows it, or start an agent on the task"
            }
            Self::BadTarget(_) => {
                "name a task (12), a session or a pane (%3); `taskpost status` shows the live ones"
            }
        };
        Some(hint.into())
    }
}

/// The most bytes in a steer, guidance or a loop's prompt. With the wording that taskpost puts
/// around it, a text of this size still fits in what every agent accepts from a hook.
pub const TEXT_LIMIT: usize = 8192;
