//! How far each note of a task has got: stored, queued, injected or acknowledged.

use std::collections::{HashMap, HashSet};
use std::fmt;

use serde::Serialize;

use crate::model::inbox::Inbox;
use crate::model::{NoteId, TaskId};
use crate::ops::holders;
use crate::report::Result;
use crate::sessions::{DeliveryLog, Mail, Session, Stage, State};
use crate::store::Project;

/// How far a note is known to have got.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum NoteState {
    Stored,
    Queued,
    Injected,
    Acknowledged,
}

impl fmt::Display for NoteState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Stored => "stored",
            Self::Queued => "queued",
            Self::Injected => "injected",
            Self::Acknowledged => "acknowledged",
        })
    }
}

/// What local state knows of one task's notes.
pub struct NoteStates {
    injected: HashSet<NoteId>,
    /// The notes that are in the live holder's mailbox, each with whether it is urgent.
    pub queued: HashMap<NoteId, bool>,
    /// The live holder's session.
    pub session: Option<Session>,
}

impl NoteStates {
    pub fn of(state: &State, project: &Project, task: &TaskId) -> Result<Self> {
        let events = DeliveryLog::of(state, project, task).events()?.into_iter();
        let injected =
            events.filter(|seen| seen.stage == Stage::Injected).map(|seen| seen.note).collect();
        // If the holder cannot be seen, as in a sandbox, no note is reported as queued.
        let lookup = holders::holder_here(state, project, task).ok();
        let session = lookup.and_then(|lookup| lookup.into_session().ok());
        let mut queued = HashMap::new();
        for entry in session
            .as_ref()
            .map(|session| session.mailbox().entries())
            .transpose()?
            .into_iter()
            .flatten()
        {
            if let Mail::Note(note) = entry {
                queued.insert(note.id, note.urgent);
            }
        }
        Ok(Self { injected, queued, session })
    }

    pub fn get(&self, inbox: &Inbox, note: &NoteId) -> NoteState {
        if inbox.receipt_for(note).is_some() {
            NoteState::Acknowledged
        } else if self.queued.contains_key(note) {
            NoteState::Queued
        } else if self.injected.contains(note) {
            NoteState::Injected
        } else {
            NoteState::Stored
        }
    }
}
