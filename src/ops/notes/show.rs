//! Showing a task's text, and its notes with the state and staleness of each. Showing does not
//! acknowledge them.

use std::path::PathBuf;

use serde::Serialize;

use super::note_state::{NoteState, NoteStates};
use super::recipient::Recipient;
use super::replies::answered_by;
use crate::model::inbox::Note;
use crate::model::task::{Parts, task_text};
use crate::model::{NoteId, TaskId};
use crate::ops::caller::Caller;
use crate::ops::staleness::{Checker, Staleness};
use crate::report::Result;
use crate::sessions::State;
use crate::store::{Project, TaskFile};

#[derive(Clone, Debug, Serialize)]
pub struct Shown {
    pub task: TaskId,
    pub title: String,
    pub path: PathBuf,
    /// The task's own text, without its front matter and its inbox.
    pub text: String,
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

/// The task's text with its unread notes or, with `all`, the acknowledged ones too.
pub fn show(state: &State, project: &Project, file: &TaskFile, all: bool) -> Result<Shown> {
    let bytes = file.read()?;
    let (title, inbox) = (file.title_in(&bytes, &Parts::of(&bytes)), file.inbox_in(&bytes));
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
        text: String::from_utf8_lossy(&task_text::of(&bytes)).into(),
        unread: inbox.unread().count(),
        notes,
        malformed_lines: inbox.malformed().iter().map(|block| block.line).collect(),
    })
}

/// Records that an agent has been given these notes, if `task` is its own, so that acknowledging
/// all its notes includes them. A failure, as in a sandbox, only means that it must name them.
pub fn record_shown(caller: &Caller, task: &TaskId, notes: &[ShownNote]) {
    if caller.tool_call.is_some()
        && let Ok(Some(recipient)) = Recipient::of(caller, task)
    {
        let _ = recipient.was_shown(notes.iter().map(|shown| &shown.note.id));
    }
}
