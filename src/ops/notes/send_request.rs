//! What a sender asks for, and the ways in which such a request can be wrong.

use crate::model::inbox::Body;
use crate::model::{NoteId, SessionId, TaskId};
use crate::ops::address::Address;
use crate::report::Explain;

#[derive(Clone, Debug)]
pub struct SendRequest {
    pub to: Recipients,
    /// The sending task. By default, that is the caller's own task.
    pub from: Option<TaskId>,
    pub body: Body,
    pub urgent: bool,
    /// The id of the note that this note answers. It may be abbreviated.
    pub reply_to: Option<String>,
    /// Makes retrying safe; see [`NewNote::key`].
    pub key: Option<String>,
}

#[derive(Clone, Debug)]
pub enum Recipients {
    /// In a reply, an empty list means the sender of the note that is answered.
    Named(Vec<Address>),
    /// Every task with a live holder.
    Live,
    ChildrenOf(TaskId),
}

impl SendRequest {
    pub fn new(to: Vec<Address>, body: Body) -> Self {
        Self {
            to: Recipients::Named(to),
            from: None,
            body,
            urgent: false,
            reply_to: None,
            key: None,
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum SendError {
    #[error("no task was named")]
    NoTarget,
    #[error("{0} cannot send a note to itself")]
    ToOwnSession(SessionId),
    #[error("a broadcast takes no tasks")]
    TasksInBroadcast,
    #[error("there is no other {0}")]
    NobodyToTell(String),
    #[error("note {0} has an unidentified sender, who takes no replies")]
    UnidentifiedSender(NoteId),
    #[error("note {note} came from the project {project}")]
    ForeignSender { note: NoteId, project: String, task: TaskId },
}

impl Explain for SendError {
    fn reason(&self) -> String {
        match self {
            Self::NoTarget => "missing-target".into(),
            Self::ToOwnSession(session) => format!("note-to-self:{session}"),
            Self::TasksInBroadcast => "tasks-not-valid-with-broadcast".into(),
            Self::NobodyToTell(_) => "no-recipients".into(),
            Self::UnidentifiedSender(note) => format!("sender-takes-no-replies:{note}"),
            Self::ForeignSender { project, .. } => format!("sender-in-other-project:{project}"),
        }
    }

    fn hint(&self) -> Option<String> {
        Some(match self {
            Self::NoTarget => {
                "name a task or a session, then the text: taskpost send 12 \"TEXT\"".into()
            }
            Self::ToOwnSession(_) => "`taskpost status` names the other sessions".into(),
            Self::TasksInBroadcast => "leave the tasks out, and put the note in quotes".into(),
            Self::NobodyToTell(_) => {
                "`taskpost list` shows the open tasks and their holders".into()
            }
            Self::UnidentifiedSender(note) => {
                format!("acknowledge it instead: taskpost ack {}", note.short())
            }
            Self::ForeignSender { project, task, .. } => {
                format!(
                    "answer with: taskpost {task} --project {project} --from TASK --text \"TEXT\""
                )
            }
        })
    }
}
