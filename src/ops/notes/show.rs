//! A task's notes with what is known of each. Showing a note is not acknowledging it.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::path::PathBuf;

use serde::Serialize;

use super::send::answered_by;
use crate::model::inbox::{Inbox, Note};
use crate::model::{NoteId, TaskId};
use crate::ops::holders;
use crate::ops::staleness::{Checker, Staleness};
use crate::report::Result;
use crate::sessions::delivery_log::{Journal, Stage};
use crate::sessions::{Entry, Session, State};
use crate::store::{Project, TaskFile};

/// Where a note was last seen.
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

#[derive(Clone, Debug, Serialize)]
pub struct Shown {
    pub task: TaskId,
    pub title: String,
    pub path: PathBuf,
    pub unread: usize,
    /// In inbox order.
    pub notes: Vec<ShownNote>,
    /// The lines of blocks that are not valid, and so count for nothing.
    pub malformed_lines: Vec<usize>,
}

#[derive(Clone, Debug, Serialize)]
pub struct ShownNote {
    #[serde(flatten)]
    pub note: Note,
    pub state: NoteState,
    pub reply_to: Option<NoteId>,
    pub staleness: Staleness,
}

/// The unread notes or, with `all`, the acknowledged ones too.
pub fn show(state: &State, project: &Project, file: &TaskFile, all: bool) -> Result<Shown> {
    let (title, inbox) = file.title_and_inbox()?;
    let states = States::of(state, project, &file.id)?;
    let checker = Checker::for_showing(project);
    let shown = |note: &Note| {
        let state = states.get(&inbox, &note.id);
        (all || state != NoteState::Acknowledged).then(|| ShownNote {
            note: note.clone(),
            state,
            reply_to: answered_by(note),
            staleness: checker.check(note),
        })
    };
    // The newest are checked first, in case time runs out.
    let mut notes: Vec<_> = inbox.notes().rev().filter_map(shown).collect();
    notes.reverse();
    Ok(Shown {
        task: file.id.clone(),
        title,
        path: file.shown_path.clone(),
        unread: inbox.unread().count(),
        notes,
        malformed_lines: inbox.malformed().iter().map(|block| block.line).collect(),
    })
}

/// What local state knows of one task's notes.
pub struct States {
    injected: HashSet<NoteId>,
    /// In the live holder's queue now, and whether as urgent.
    pub queued: HashMap<NoteId, bool>,
    pub session: Option<Session>,
}

impl States {
    pub fn of(state: &State, project: &Project, task: &TaskId) -> Result<Self> {
        let sightings = Journal::of(state, project, task).sightings()?.into_iter();
        let injected =
            sightings.filter(|seen| seen.stage == Stage::Injected).map(|seen| seen.note).collect();
        // Where the holder cannot be seen, as in a sandbox, neither can its queue.
        let holder = holders::holder_here(state, project, task).ok().and_then(Result::ok);
        let session = holder.and_then(|holder| holder.session);
        let mut queued = HashMap::new();
        for entry in session
            .as_ref()
            .map(|session| session.mailbox().entries())
            .transpose()?
            .into_iter()
            .flatten()
        {
            if let Entry::Peer(pointer) = entry {
                queued.insert(pointer.id, pointer.urgent);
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
