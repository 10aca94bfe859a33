//! The notes that an agent has read by asking for them, as opposed to having them injected.

use std::collections::HashSet;
use std::path::PathBuf;

use super::files::{append, json_line, read_json_lines};
use super::session::Session;
use super::state::State;
use crate::model::{NoteId, TaskId};
use crate::report::IoError;
use crate::store::Project;

/// A file with a note's id on each line.
pub struct ShownNotes {
    path: PathBuf,
}

impl ShownNotes {
    pub fn of_session(session: &Session) -> Self {
        Self { path: session.folder().join("shown") }
    }

    /// For an agent that works on `task`, but has no session because its hooks do not run.
    pub fn of_task(state: &State, project: &Project, task: &TaskId) -> Self {
        Self { path: state.project(project).join("shown").join(task.to_string()) }
    }

    pub fn ids(&self) -> Result<HashSet<NoteId>, IoError> {
        Ok(read_json_lines(self.path.clone())?.into_iter().collect())
    }

    pub fn add<'a>(&self, notes: impl Iterator<Item = &'a NoteId>) -> Result<(), IoError> {
        let known = self.ids()?;
        let lines: String = notes.filter(|id| !known.contains(id)).map(json_line).collect();
        if lines.is_empty() { Ok(()) } else { append(&self.path, &lines) }
    }
}
