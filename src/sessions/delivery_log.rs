//! What was seen to happen: each note's live steps, and faults that a hook kept from its agent.

use std::fmt::Display;
use std::fs;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::state::{State, append};
use crate::model::{NoteId, TaskId};
use crate::report::{IoContext, IoError};
use crate::store::Project;
use crate::sys::fs::if_found;

/// Past this the fault log starts afresh, so a hook that fails on every call fills no disk.
const FAULT_LOG_LIMIT: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stage {
    Queued,
    Injected,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sighting {
    pub at: Timestamp,
    pub note: NoteId,
    pub stage: Stage,
    pub session: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fault {
    pub at: Timestamp,
    /// The agent whose hook it was, or the chore.
    pub source: String,
    pub message: String,
}

/// The live steps of one task's notes.
pub struct Journal {
    path: PathBuf,
}

impl Journal {
    pub fn of(state: &State, project: &Project, task: &TaskId) -> Self {
        Self { path: state.project(project).join("journal").join(task.to_string()) }
    }

    pub fn record<'a>(
        &self,
        stage: Stage,
        session: &str,
        notes: impl IntoIterator<Item = &'a NoteId>,
    ) -> Result<(), IoError> {
        let at = Timestamp::now();
        let line = |note: &NoteId| {
            line(&Sighting { at, note: note.clone(), stage, session: session.into() })
        };
        match notes.into_iter().map(line).collect::<String>() {
            lines if lines.is_empty() => Ok(()),
            lines => append(&self.path, &lines),
        }
    }

    pub fn move_to(&self, other: &Self) -> Result<(), IoError> {
        if_found(fs::rename(&self.path, &other.path)).map(drop).context("move", &self.path)
    }

    /// Oldest first.
    pub fn sightings(&self) -> Result<Vec<Sighting>, IoError> {
        read_lines(self.path.clone())
    }
}

/// Logs a fault. If even that fails, there is nobody left to tell.
pub fn fault(state: &State, source: &str, message: &dyn Display) {
    let path = fault_log(state);
    if path.metadata().is_ok_and(|log| log.len() > FAULT_LOG_LIMIT) {
        let _ = fs::rename(&path, path.with_extension("old"));
    }
    let fault = Fault { at: Timestamp::now(), source: source.into(), message: message.to_string() };
    let _ = append(&path, &line(&fault));
}

/// Oldest first.
pub fn faults(state: &State) -> Result<Vec<Fault>, IoError> {
    read_lines(fault_log(state))
}

pub fn fault_log(state: &State) -> PathBuf {
    state.root().join("faults.log")
}

fn line(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default() + "\n"
}

/// Passes over a line that a full disk cut short.
fn read_lines<T: serde::de::DeserializeOwned>(path: PathBuf) -> Result<Vec<T>, IoError> {
    let bytes = if_found(fs::read(&path)).context("read", path)?.unwrap_or_default();
    Ok(bytes
        .split(|&byte| byte == b'\n')
        .filter_map(|line| serde_json::from_slice(line).ok())
        .collect())
}
