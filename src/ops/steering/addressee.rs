//! Resolving the task or pane that a person names to a session, or to the mailbox of a task that
//! has no session.

use std::path::PathBuf;

use super::error::SteerError;
use crate::model::TaskId;
use crate::ops::address::{Address, finished_warning};
use crate::ops::caller::Caller;
use crate::ops::holders::{self, task_of};
use crate::ops::vacancy::Vacancy;
use crate::report::{Result, Warning};
use crate::sessions::{Lock, Session, ending};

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
        warning: Option<Warning>,
        _state_lock: Lock,
    },
}

impl Addressee {
    /// Resolves and locks `target`. Refuses any caller but a person.
    pub fn find(caller: &Caller, address: &Address) -> Result<Self> {
        caller.must_be_a_person()?;
        let session = match address {
            Address::Task(task) => return Self::of_task(caller, task),
            Address::Session(address) => address.find(caller)?,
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
        let warning = finished_warning(&project.task(task)?);
        // Look again under the state's lock. Otherwise a session could take the task just before
        // the message is left in the task's mailbox, and would miss it.
        let state_lock = ending::lock_and_remove_dead(state)?;
        match holders::holder_here(state, project, task)?.into_session() {
            Ok(session) => Self::lock(session, Some(fallback)),
            Err(why) => Ok(Self::Vacant {
                task: task.clone(),
                why,
                fallback,
                warning,
                _state_lock: state_lock,
            }),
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
