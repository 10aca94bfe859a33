//! Which agents have really run taskpost's hooks, and when. Correct settings alone do not show that.

use std::path::PathBuf;

use jiff::Timestamp;

use super::files::{read_json, replace, to_json};
use super::state::State;
use crate::model::AgentId;
use crate::report::IoError;
use crate::sys::fs::make_private_folder;

/// Notes that an agent's hooks really ran. The caller holds the state's lock.
pub fn record(state: &State, agent: &AgentId) -> Result<(), IoError> {
    let folder = folder(state);
    make_private_folder(&folder)?;
    let path = folder.join(agent.as_str());
    replace(&path, &to_json(&path, &Timestamp::now())?)
}

/// When a session of this agent last made itself known.
pub fn last_seen(state: &State, agent: &AgentId) -> Result<Option<Timestamp>, IoError> {
    read_json(&folder(state).join(agent.as_str()))
}

pub fn any(state: &State) -> bool {
    folder(state).exists()
}

fn folder(state: &State) -> PathBuf {
    state.root().join("seen")
}
