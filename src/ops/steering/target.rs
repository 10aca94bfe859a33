//! What a person points at, and the session or the waiting place that it means.

use std::path::PathBuf;
use std::str::FromStr;

use super::error::SteerError;
use crate::model::TaskId;
use crate::mux::{PaneId, Server};
use crate::ops::caller::Caller;
use crate::ops::holders::{self, task_of};
use crate::ops::vacancy::Vacancy;
use crate::report::{Error, Result};
use crate::sessions::{Lock, Session, registry};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    Task(TaskId),
    /// On the caller's own tmux server.
    Pane(PaneId),
    /// `.`: the session that the caller runs in.
    Calling,
}

impl FromStr for Target {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text {
            "." => Ok(Self::Calling),
            pane if pane.starts_with('%') => Ok(Self::Pane(pane.parse()?)),
            task => {
                task.parse().map(Self::Task).map_err(|_| SteerError::BadTarget(task.into()).into())
            }
        }
    }
}

/// A target that is locked, so that it stays what it is while it is written to.
pub enum Addressee {
    Session {
        session: Box<Session>,
        lock: Lock,
        /// Where letters go if the session dies.
        fallback: Option<PathBuf>,
    },
    Vacant {
        task: TaskId,
        why: Vacancy,
        fallback: PathBuf,
        _state_lock: Lock,
    },
}

impl Addressee {
    /// Refuses anyone but a person.
    pub fn find(caller: &Caller, target: &Target) -> Result<Self> {
        caller.must_be_a_person()?;
        let session = match target {
            Target::Task(task) => return Self::of_task(caller, task),
            Target::Pane(id) => {
                registry::under(&caller.state, &Server::current().pane_process(id)?)?
                    .ok_or_else(|| SteerError::NoSessionInPane(id.clone()))?
            }
            Target::Calling => caller.session.clone().ok_or(SteerError::NotInSession)?,
        };
        // Noted now, since after a power cut nothing else may tell which task this was.
        let fallback = session.project().and_then(|project| {
            Some(caller.state.task_mailbox(&project, &task_of(&session, &project)?))
        });
        Self::lock(session, fallback)
    }

    fn of_task(caller: &Caller, task: &TaskId) -> Result<Self> {
        let (state, project) = (&caller.state, caller.project()?);
        let fallback = state.task_mailbox(project, task);
        // Without the remote, the last fetched locks must do: a person's words can wait here.
        if let Ok(lookup) = holders::holder(state, project, task)
            && let Ok(session) = lookup.into_session()
            && let Ok(addressee) = Self::lock(session, Some(fallback.clone()))
        {
            return Ok(addressee);
        }
        project.task(task)?;
        // Asked again under the lock, so that nobody takes the task just before words are left.
        let state_lock = registry::lock_and_remove_dead(state)?;
        match holders::holder_here(state, project, task)?.into_session() {
            Ok(session) => Self::lock(session, Some(fallback)),
            Err(why) => {
                Ok(Self::Vacant { task: task.clone(), why, fallback, _state_lock: state_lock })
            }
        }
    }

    fn lock(mut session: Session, fallback: Option<PathBuf>) -> Result<Self> {
        Ok(Self::Session { lock: session.lock()?, session: Box::new(session), fallback })
    }

    /// For what only a running session can do.
    pub fn into_session(self) -> Result<(Session, Lock)> {
        match self {
            Self::Session { session, lock, .. } => Ok((*session, lock)),
            Self::Vacant { task, why, .. } => Err(SteerError::NoSession { task, why }.into()),
        }
    }
}
