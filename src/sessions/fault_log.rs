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

/// When the log is larger than this, it is renamed to `faults.old` and a new log begins. Otherwise
/// a hook that fails on every call would fill the disk.
const FAULT_LOG_LIMIT: u64 = 1 << 20;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fault {
    pub at: Timestamp,
    /// The agent whose hook failed, or the name of the background work that failed.
    pub source: String,
    pub message: String,
}

/// Logs a fault. A failure to write the log is ignored, since there is nowhere left to report it.
pub fn record(state: &State, source: &str, message: &dyn Display) {
    let path = path(state);
    if path.metadata().is_ok_and(|log| log.len() > FAULT_LOG_LIMIT) {
        let _ = fs::rename(&path, path.with_extension("old"));
    }
    let fault = Fault { at: Timestamp::now(), source: source.into(), message: message.to_string() };
    let _ = append(&path, &json_line(&fault));
}

/// The faults in the current log, oldest first.
pub fn read(state: &State) -> Result<Vec<Fault>, IoError> {
    read_json_lines(path(state))
}

pub fn path(state: &State) -> PathBuf {
    state.root().join("faults.log")
}

/// Logs `result` if it is an error. This is for work whose failure must not stop the session's
/// hook.
pub fn log_if_failed<T>(state: &State, session: &Session, result: Result<T, impl Display>) {
    if let Err(error) = result {
        record(state, session.record.agent.as_str(), &error);
    }
}
