//! Showing a task's notes with the state and staleness of each. Showing does not acknowledge them.

use std::path::PathBuf;

use serde::Serialize;

use super::note_state::{NoteState, NoteStates};
use super::replies::answered_by;
use crate::model::inbox::Note;
use crate::model::{NoteId, TaskId};
use crate::ops::staleness::{Checker, Staleness};
use crate::report::Result;
use crate::sessions::State;
use crate::store::{Project, TaskFile};

#[derive(Clone, Debug, Serialize)]
pub struct Shown {
    pub task: TaskId,
    pub title: String,
    pub path: PathBuf,
    pub unread: usize,
    /// In inbox order.
    pub notes: Vec<ShownNote>,
    /// The line numbers of inbox blocks that are not valid, and are therefore ignored.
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
    let states = NoteStates::of(state, project, &file.id)?;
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
    // The staleness checks share one time limit, so the newest notes are checked first.
    let mut notes: Vec<_> = inbox.notes().rev().filter_map(shown).collect();
    notes.reverse();
    Ok(Shown {
        task: file.id.clone(),
        title,
        path: file.relative_path.clone(),
        unread: inbox.unread().count(),
        notes,
        malformed_lines: inbox.malformed().iter().map(|block| block.line).collect(),
    })
}
