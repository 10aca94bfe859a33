//! Queuing a note that is already committed to the session that holds its task.

use std::sync::Arc;

use super::holders::{self, ResolveError};
use super::vacancy::Vacancy;
use crate::model::{NoteId, SessionId, TaskId};
use crate::report::{Error, IoError, Result, ResultLine, Warning};
use crate::sessions::{DeliveryLog, Mail, Session, Stage, State, fault_log};
use crate::store::{Project, TaskFile};

/// The result of trying to queue a note. The note is stored in every case, so no outcome is a
/// reason to send it again.
#[derive(Clone, Debug)]
pub enum QueueOutcome {
    Queued { session: SessionId, note: NoteId, wake: WakeOutcome },
    Nobody(Vacancy),
    Failed(Arc<Error>),
}

/// Whether an urgent note led to a wake, which starts a turn in an idle session.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WakeOutcome {
    /// The note is not urgent.
    NotAsked,
    Sent,
    /// The session has no way to be woken, or the attempt failed.
    Impossible,
    /// The session has used up the wakes that notes may cause.
    OverBudget,
}

impl WakeOutcome {
    /// Wakes the session for a note, if the note is urgent.
    pub fn attempt(session: &Session, urgent: bool) -> Self {
        match urgent {
            false => Self::NotAsked,
            true if !session.record.memory.has_wakes_left() => Self::OverBudget,
            true if session.wake().unwrap_or(false) => Self::Sent,
            true => Self::Impossible,
        }
    }

    /// Why an urgent note will not start a turn.
    pub fn obstacle(self) -> Option<&'static str> {
        match self {
            Self::NotAsked | Self::Sent => None,
            Self::Impossible => Some(
                "this agent cannot be woken, so if it is idle the note waits for its next prompt",
            ),
            Self::OverBudget => Some(
                "the session has used up its budget of wakes, so the note waits for its next turn",
            ),
        }
    }
}

impl QueueOutcome {
    pub fn line(&self) -> ResultLine {
        match self {
            Self::Queued { session, note, .. } => {
                ResultLine::new("LIVE_QUEUED").field("session", session).field("id", note)
            }
            Self::Nobody(vacancy) => vacancy.line(),
            Self::Failed(error) => ResultLine::error("LIVE_ERROR", error),
        }
    }

    /// What the sender should know, and what could be done about it.
    pub fn warning(&self) -> Option<Warning> {
        let waits = "waits in the inbox; do not send it again";
        Some(match self {
            Self::Queued { wake, .. } => Warning::new(wake.obstacle()?),
            Self::Nobody(vacancy) => Warning {
                text: format!("{}, so the note {waits}", vacancy.sentence()),
                hint: vacancy.hint().map(String::from),
            },
            Self::Failed(error) => {
                let is_sandboxed = matches!(error.downcast_ref(), Some(ResolveError::Hidden(_)))
                    || error.downcast_ref().is_some_and(IoError::is_forbidden);
                let later = "from a sandbox, send later notes with taskpost's MCP tool `send`";
                let hint = if is_sandboxed { Some(later.into()) } else { error.hint() };
                Warning { text: format!("{error}, so the note is not queued and {waits}"), hint }
            }
        })
    }
}

/// Queues a note to the task's holder as this machine knows it. It uses no network, and queuing
/// the same note again changes nothing.
pub fn queue(
    state: &State,
    project: &Project,
    file: &TaskFile,
    id: &NoteId,
    urgent: bool,
) -> QueueOutcome {
    try_queue(state, project, file, id, urgent)
        .unwrap_or_else(|error| QueueOutcome::Failed(error.into()))
}

fn try_queue(
    state: &State,
    project: &Project,
    file: &TaskFile,
    id: &NoteId,
    urgent: bool,
) -> Result<QueueOutcome> {
    // Until this lock is released, the task cannot change hands and its session cannot be removed.
    // Otherwise the note could be queued to a session that is no longer the holder.
    let state_lock = state.lock_for_reading()?;
    let mut session = match holders::holder_here(state, project, &file.id)?.into_session() {
        Ok(session) => session,
        Err(vacancy) => return Ok(QueueOutcome::Nobody(vacancy)),
    };
    let lock = session.lock()?;
    if session.enqueue(&lock, file, id, urgent)?
        && let Err(error) =
            DeliveryLog::of(state, project, &file.id).record(Stage::Queued, &session.id(), [id])
    {
        fault_log::record(state, "send", &error);
    }
    drop((lock, state_lock));
    let wake = WakeOutcome::attempt(&session, urgent);
    Ok(QueueOutcome::Queued { session: session.id(), note: id.clone(), wake })
}

/// Takes notes out of the mailbox of their task's holder, which has read them in another way.
pub fn withdraw(state: &State, project: &Project, task: &TaskId, ids: &[NoteId]) -> Result<()> {
    let Ok(mut session) = holders::holder_here(state, project, task)?.into_session() else {
        return Ok(());
    };
    let (_lock, mailbox) = (session.lock()?, session.mailbox());
    for entry in mailbox.entries()? {
        if matches!(&entry, Mail::Note(queued) if queued.task == *task && ids.contains(&queued.id))
        {
            mailbox.remove(&entry)?;
        }
    }
    Ok(())
}
