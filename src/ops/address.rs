//! What a command can be aimed at, as every command, MCP tool and board key reads it.

use std::str::FromStr;

use super::caller::Caller;
use super::holders::task_of;
use crate::model::{SessionId, TaskId};
use crate::mux::{PaneId, Server};
use crate::report::{Error, Explain, Result, Warning};
use crate::sessions::{Session, registry};
use crate::store::TaskFile;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Address {
    Task(TaskId),
    Session(SessionAddress),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SessionAddress {
    /// The name that `status` prints.
    Id(SessionId),
    /// A pane on the caller's own tmux server.
    Pane(PaneId),
    /// `.`: the session that the caller runs in.
    Calling,
}

#[derive(Debug, thiserror::Error)]
pub enum AddressError {
    #[error("`{0}` is not a task id, a session or a pane")]
    Unreadable(String),
    #[error("no session named {0} is live")]
    NoSuchSession(SessionId),
    #[error("no agent in pane {0} has run taskpost's hooks")]
    NoSessionInPane(PaneId),
    #[error("pane {0} no longer shows {1}, which runs in the background")]
    OffScreen(PaneId, SessionId),
    #[error("\".\" means the calling session, and this does not run in one")]
    NotInSession,
    #[error("{0} holds no task in this project")]
    NoTask(SessionId),
}

impl Explain for AddressError {
    fn reason(&self) -> String {
        match self {
            Self::Unreadable(text) => format!("bad-task-id:{text}"),
            Self::NoSuchSession(_)
            | Self::NoSessionInPane(_)
            | Self::OffScreen(..)
            | Self::NotInSession => "no-session".into(),
            Self::NoTask(_) => "no-task".into(),
        }
    }

    fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::NoSessionInPane(_) => {
                "name a session from `taskpost status`. If an agent does run in that pane, run `taskpost install` and restart it"
            }
            Self::OffScreen(..) => "name a task or a session that `taskpost status` shows",
            Self::NoTask(_) => "`taskpost status --all` shows its task and its repository",
            Self::Unreadable(_) => {
                "name a task (12, t12 or 12_3), or a session or a pane that `taskpost status` shows; put any text in quotes"
            }
            _ => {
                "name a task (12, t12 or 12_3), or a session or a pane that `taskpost status` shows"
            }
        };
        Some(hint.into())
    }
}

impl FromStr for Address {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let session = match text {
            "." => SessionAddress::Calling,
            _ if text.starts_with('%') => SessionAddress::Pane(text.parse()?),
            _ => match (text.parse(), SessionId::parse(text)) {
                (Ok(task), _) => return Ok(Self::Task(task)),
                (_, Some(id)) => SessionAddress::Id(id),
                _ => return Err(AddressError::Unreadable(text.into()).into()),
            },
        };
        Ok(Self::Session(session))
    }
}

impl Address {
    /// The task itself, or the task that the session holds in the caller's project.
    pub fn task(&self, caller: &Caller) -> Result<TaskId> {
        match self {
            Self::Task(task) => Ok(task.clone()),
            Self::Session(address) => {
                let (session, project) = (address.find(caller)?, caller.project()?);
                let task = session.is_in(project).then(|| task_of(&session, project)).flatten();
                Ok(task.ok_or_else(|| AddressError::NoTask(session.id()))?)
            }
        }
    }
}

impl SessionAddress {
    pub fn find(&self, caller: &Caller) -> Result<Session> {
        Ok(match self {
            Self::Id(id) => registry::with_id(&caller.state, id)?
                .ok_or_else(|| AddressError::NoSuchSession(id.clone()))?,
            Self::Pane(id) => {
                match registry::under(&caller.state, &Server::current().pane_process(id)?)? {
                    Some(session) if (caller.is_off_screen)(&session) => {
                        Err(AddressError::OffScreen(id.clone(), session.id()))?
                    }
                    Some(session) => session,
                    None => Err(AddressError::NoSessionInPane(id.clone()))?,
                }
            }
            Self::Calling => caller.session.clone().ok_or(AddressError::NotInSession)?,
        })
    }
}

/// The task that `typed` stands for.
pub fn task_at(caller: &Caller, typed: &str) -> Result<TaskId> {
    typed.parse::<Address>()?.task(caller)
}

/// What to tell whoever writes to a task that is finished. No agent is likely to start on it again.
pub fn finished_warning(file: &TaskFile) -> Option<Warning> {
    let warning = || Warning::new(format!("task {} is finished", file.id));
    file.archived.then(|| warning().with_hint("`taskpost list` shows the open tasks"))
}
