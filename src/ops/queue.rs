//! The live step: pointing a task's holder at a note that is already committed.

use std::sync::Arc;

use super::holders::{self, ResolveError};
use super::vacancy::Vacancy;
use crate::model::{NoteId, SessionId};
use crate::report::{Error, IoError, Line, Result, Warning};
use crate::sessions::{Journal, Stage, State, fault_log};
use crate::store::{Project, TaskFile};

/// None of these is a failure of the note, or a reason to send it again.
#[derive(Clone, Debug)]
pub enum Live {
    Queued { session: SessionId, note: NoteId, wake: Waking },
    Nobody(Vacancy),
    Failed(Arc<Error>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Waking {
    NotAsked,
    Rung,
    Impossible,
    OverBudget,
}

impl Waking {
    /// Why an urgent note will not start a turn.
    pub fn obstacle(self) -> Option<&'static str> {
        match self {
            Self::NotAsked | Self::Rung => None,
            Self::Impossible => Some(
                "this agent cannot be woken, so if it is idle the note waits for its next prompt",
            ),
            Self::OverBudget => Some(
                "the session has used up its budget of wakes, so the note waits for its next turn",
            ),
        }
    }
}

impl Live {
    pub fn line(&self) -> Line {
        match self {
            Self::Queued { session, note, .. } => {
                Line::new("LIVE_QUEUED").field("session", session).field("id", note)
            }
            Self::Nobody(vacancy) => vacancy.line(),
            Self::Failed(error) => Line::error("LIVE_ERROR", error),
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
pub fn queue(state: &State, project: &Project, file: &TaskFile, id: &NoteId, urgent: bool) -> Live {
    try_queue(state, project, file, id, urgent).unwrap_or_else(|error| Live::Failed(error.into()))
}

fn try_queue(
    state: &State,
    project: &Project,
    file: &TaskFile,
    id: &NoteId,
    urgent: bool,
) -> Result<Live> {
    // While this is held, the task cannot change hands and the session cannot be retired.
    let settled = state.lock_for_reading()?;
    let mut session = match holders::holder_here(state, project, &file.id)?.into_session() {
        Ok(session) => session,
        Err(vacancy) => return Ok(Live::Nobody(vacancy)),
    };
    let lock = session.lock()?;
    if session.enqueue(&lock, file, id, urgent)?
        && let Err(error) =
            Journal::of(state, project, &file.id).record(Stage::Queued, &session.id(), [id])
    {
        fault_log::record(state, "send", &error);
    }
    drop((lock, settled));
    let wake = match urgent {
        false => Waking::NotAsked,
        true if !session.record.memory.has_wakes_left() => Waking::OverBudget,
        true if session.ring().unwrap_or(false) => Waking::Rung,
        true => Waking::Impossible,
    };
    Ok(Live::Queued { session: session.id(), note: id.clone(), wake })
}
