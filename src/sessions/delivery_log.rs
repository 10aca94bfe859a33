//! The log of when each note was queued and injected, and for which session.

use std::fs;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::files::{append, json_line, read_json_lines};
use super::state::State;
use crate::model::{NoteId, SessionId, TaskId};
use crate::report::{IoContext, IoError};
use crate::store::Project;
use crate::sys::fs::if_found;

/// How far a note got: into a session's mailbox, or into the model's context.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stage {
    Queued,
    Injected,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DeliveryEvent {
    pub at: Timestamp,
    pub note: NoteId,
    pub stage: Stage,
    pub session: SessionId,
}

/// The delivery log of one task's notes.
pub struct DeliveryLog {
    path: PathBuf,
}

impl DeliveryLog {
    pub fn of(state: &State, project: &Project, task: &TaskId) -> Self {
        Self { path: state.project(project).join("journal").join(task.to_string()) }
    }

    pub fn record<'a>(
        &self,
        stage: Stage,
        session: &SessionId,
        notes: impl IntoIterator<Item = &'a NoteId>,
    ) -> Result<(), IoError> {
        let at = Timestamp::now();
        let line = |note: &NoteId| {
            json_line(&DeliveryEvent { at, note: note.clone(), stage, session: session.clone() })
        };
        match notes.into_iter().map(line).collect::<String>() {
            lines if lines.is_empty() => Ok(()),
            lines => append(&self.path, &lines),
        }
    }

    /// Renames this log to `other`, for a task that gets a new id.
    pub fn move_to(&self, other: &Self) -> Result<(), IoError> {
        if_found(fs::rename(&self.path, &other.path)).map(drop).context("move", &self.path)
    }

    /// Every event in the log, oldest first.
    pub fn events(&self) -> Result<Vec<DeliveryEvent>, IoError> {
        read_json_lines(self.path.clone())
    }
}
