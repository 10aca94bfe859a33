//! Resolving the task or pane that a person names to a session, or to the mailbox of a task that
//! has no session.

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

/// What a person names on the command line or the board.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    Task(TaskId),
    /// A pane on the caller's own tmux server.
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

/// A resolved target. It carries a lock, so that the session cannot be removed, or the vacant task
/// be claimed, while mail is written to it. `fallback` is the folder of the task's own mailbox,
/// where mail waits for the next holder.
pub enum Addressee {
    Session {
        session: Box<Session>,
        lock: Lock,
        /// Where user messages go if the session ends before it gets them.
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
    /// Resolves and locks `target`. Refuses any caller but a person.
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
        // The fallback is stored in the user message itself. Session records are not synced to
        // disk, so after a power cut nothing else may say which task the message was for.
        let fallback = session.project().and_then(|project| {
            Some(caller.state.task_mailbox(&project, &task_of(&session, &project)?))
        });
        Self::lock(session, fallback)
    }

    fn of_task(caller: &Caller, task: &TaskId) -> Result<Self> {
        let (state, project) = (&caller.state, caller.project()?);
        let fallback = state.task_mailbox(project, task);
        // Errors are ignored here. If the remote cannot be reached, the lookup below uses the task
        // locks as last fetched, and at worst the message waits for the next holder.
        if let Ok(lookup) = holders::holder(state, project, task)
            && let Ok(session) = lookup.into_session()
            && let Ok(addressee) = Self::lock(session, Some(fallback.clone()))
        {
            return Ok(addressee);
        }
        project.task(task)?;
        // Look again under the state's lock. Otherwise a session could take the task just before
        // the message is left in the task's mailbox, and would miss it.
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

    /// The locked session, for actions that need one. Fails if the task has no session.
    pub fn into_session(self) -> Result<(Session, Lock)> {
        match self {
            Self::Session { session, lock, .. } => Ok((*session, lock)),
            Self::Vacant { task, why, .. } => Err(SteerError::NoSession { task, why }.into()),
        }
    }
}
