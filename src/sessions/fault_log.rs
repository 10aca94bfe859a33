//! The log of errors that nobody could be shown, such as those that a hook must keep from its
//! agent. `taskpost doctor` prints the recent ones.

use std::fmt::Display;
use std::fs;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::files::{append, json_line, read_json_lines};
use super::session::Session;
use super::state::State;
use crate::report::IoError;

/// Past this the fault log starts afresh, so a hook that fails on every call fills no disk.
const FAULT_LOG_LIMIT: u64 = 1 << 20;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fault {
    pub at: Timestamp,
    /// The agent whose hook it was, or the chore.
    pub source: String,
    pub message: String,
}

/// Logs a fault. If even that fails, there is nobody left to tell.
pub fn record(state: &State, source: &str, message: &dyn Display) {
    let path = path(state);
    if path.metadata().is_ok_and(|log| log.len() > FAULT_LOG_LIMIT) {
        let _ = fs::rename(&path, path.with_extension("old"));
    }
    let fault = Fault { at: Timestamp::now(), source: source.into(), message: message.to_string() };
    let _ = append(&path, &json_line(&fault));
}

/// Oldest first.
pub fn read(state: &State) -> Result<Vec<Fault>, IoError> {
    read_json_lines(path(state))
}

pub fn path(state: &State) -> PathBuf {
    state.root().join("faults.log")
}

/// Logs the error of a step that must not stop the session's hook.
pub fn log_if_failed<T>(state: &State, session: &Session, result: Result<T, impl Display>) {
    if let Err(error) = result {
        record(state, session.record.agent.as_str(), &error);
    }
}
