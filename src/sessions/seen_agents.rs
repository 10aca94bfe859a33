//! A record of which agents have run taskpost's hooks, and when. An agent's settings can look
//! correct even though it never runs the hooks.

use std::path::PathBuf;

use jiff::Timestamp;

use super::files::{read_json, replace_json};
use super::lock::Lock;
use super::state::State;
use crate::model::AgentId;
use crate::report::IoError;
use crate::sys::fs::make_private_folder;

/// Records that a hook of this agent has just registered a new session.
pub fn record(state: &State, agent: &AgentId) -> Result<(), IoError> {
    let folder = folder(state);
    make_private_folder(&folder)?;
    // Sessions that start together would otherwise share one temporary file.
    let _lock = Lock::exclusive(&folder)?;
    let path = folder.join(agent.as_str());
    replace_json(&path, &Timestamp::now())
}

/// When a hook of this agent last registered a new session.
pub fn last_seen(state: &State, agent: &AgentId) -> Result<Option<Timestamp>, IoError> {
    read_json(&folder(state).join(agent.as_str()))
}

/// Whether any agent has ever registered a session.
pub fn any(state: &State) -> bool {
    folder(state).exists()
}

fn folder(state: &State) -> PathBuf {
    state.root().join("seen")
}
