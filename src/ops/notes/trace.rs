//! Tracing one note: the states that it has reached, and what it is waiting for.

use std::path::PathBuf;

use serde::Serialize;

use super::find;
use super::note_state::{NoteState, NoteStates};
use crate::model::inbox::Note;
use crate::model::{TaskId, timestamp};
use crate::ops::queue::WakeOutcome;
use crate::report::Result;
use crate::sessions::{DeliveryLog, Stage, State, WakeMethod};
use crate::store::Project;

#[derive(Debug, Serialize)]
pub struct Trace {
    pub task: TaskId,
    pub path: PathBuf,
    pub note: Note,
    pub state: NoteState,
    /// Oldest first.
    pub steps: Vec<TraceEntry>,
    /// Why the note has got no further. `None` once it is acknowledged.
    pub waiting: Option<&'static str>,
}

#[derive(Debug, Serialize)]
pub struct TraceEntry {
    pub state: NoteState,
    pub at: String,
    /// The file, the session, or how it was acknowledged.
    pub detail: String,
}

/// Traces the note whose id is `typed`, in any task. The id may be abbreviated.
pub fn trace(state: &State, project: &Project, typed: &str) -> Result<Trace> {
    let (file, note) = find::anywhere(project, typed)?;
    let inbox = file.inbox()?;
    let stored = format!("in {}", file.relative_path.display());
    let mut steps =
        vec![TraceEntry { state: NoteState::Stored, at: note.at.clone(), detail: stored }];
    for seen in DeliveryLog::of(state, project, &file.id)
        .events()?
        .iter()
        .filter(|seen| seen.note == note.id)
    {
        let (state, detail) = match seen.stage {
            Stage::Queued => (NoteState::Queued, format!("for {}", seen.session)),
            Stage::Injected => (NoteState::Injected, format!("into {}", seen.session)),
        };
        steps.push(TraceEntry { state, at: timestamp(seen.at), detail });
    }
    steps.extend(inbox.receipt_for(&note.id).map(|receipt| TraceEntry {
        state: NoteState::Acknowledged,
        at: receipt.at.clone(),
        detail: format!("by {} ({})", receipt.by.marker(), receipt.mode.as_str()),
    }));

    let states = NoteStates::of(state, project, &file.id)?;
    let now = states.get(&inbox, &note.id);
    let urgent = states.queued.get(&note.id) == Some(&true);
    let waiting = match (now, states.session.map(|session| session.record)) {
        (NoteState::Acknowledged, _) => None,
        (NoteState::Queued, Some(record)) if urgent && !record.memory.has_wakes_left() => {
            WakeOutcome::OverBudget.obstacle()
        }
        (NoteState::Queued, Some(record)) if urgent && record.wake == WakeMethod::Never => {
            WakeOutcome::Impossible.obstacle()
        }
        (NoteState::Queued, _) => Some("for the session's next step"),
        (NoteState::Injected, _) => Some("to be acknowledged; until then it is unread"),
        (NoteState::Stored, _) => Some("for the next session to start on the task"),
    };
    Ok(Trace { task: file.id, path: file.relative_path, note, state: now, steps, waiting })
}
