//! Which pane's client a thread of the daemon belongs to. The daemon is asked at each prompt, and
//! the answer is kept in local state for the hooks between.

use std::path::PathBuf;

use listeners::Protocol;
use serde::Deserialize;
use serde_json::json;

use super::host::{Host, NAME, home};
use super::rpc::{Client, RpcError};
use crate::model::ConversationId;
use crate::report::{IoError, Result};
use crate::sessions::files::{read_json, replace, to_json};
use crate::sessions::{Liveness, Lock, ProcessIdentity, Session, State, fault_log, registry};
use crate::sys::fs::{make_private_folder, names_in, remove};
use crate::sys::process::Process;

/// Each client serves this MCP server to its own threads, on a port of its own.
const CLIENT_SERVER: &str = "codex_tui";

/// Safe as a file's name. Codex's ids, of turns too, sort by the time they were made.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct ThreadId(String);

impl TryFrom<String> for ThreadId {
    type Error = &'static str;

    fn try_from(id: String) -> Result<Self, Self::Error> {
        let is_plain = !id.is_empty() && id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        is_plain.then_some(Self(id)).ok_or("not a thread's id")
    }
}

impl ThreadId {
    pub fn conversation(&self) -> ConversationId {
        ConversationId::new(&self.0)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// The living client of a thread. It `may_have_moved` when another pane could have resumed it.
pub fn client(state: &State, thread: &ThreadId, may_have_moved: bool) -> Result<Option<Process>> {
    let known = remembered(state, thread)?.map(|it| it.process).filter(Process::is_alive);
    if known.is_some() && !may_have_moved {
        return Ok(known);
    }
    let found = match Client::to_daemon(&home()).and_then(|mut it| look_up(&mut it, thread)) {
        Ok(found) => found,
        Err(error) if known.is_none() => return Err(error.into()),
        Err(error) => {
            fault_log::record(state, NAME, &error);
            None
        }
    };
    match found {
        Some(found) if known.as_ref() != Some(&found) => {
            remember(state, thread, &ProcessIdentity::of(found.clone()))?;
            Ok(Some(found))
        }
        _ => Ok(known),
    }
}

/// Asks the daemon. With nothing on the thread's port, its pane is gone.
pub fn look_up(daemon: &mut Client, thread: &ThreadId) -> Result<Option<Process>, RpcError> {
    let question = json!({
        "threadId": thread.as_str(),
        "serverName": CLIENT_SERVER,
        "detail": "toolsAndAuthOnly",
    });
    let answer = daemon.call("mcpServerStatus/list", question)?;
    let listener = || {
        let server = answer["data"].as_array()?.iter().find(|it| it["name"] == CLIENT_SERVER)?;
        let port = server["httpOrigin"].as_str()?.rsplit_once(':')?.1.parse().ok()?;
        Process::find(listeners::get_process_by_port(port, Protocol::TCP).ok()?.pid)
    };
    // Any program may have been given the port of a client that ended.
    Ok(listener().filter(|process| Host::of(process.clone()).is_codex()))
}

/// The session that a thread runs in, from local state alone, so that a sandbox can tell too.
pub fn session(state: &State, thread: &str) -> Result<Option<Session>> {
    let Ok(id) = ThreadId::try_from(thread.to_owned()) else { return Ok(None) };
    Ok(match remembered(state, &id)?.filter(|client| client.liveness() != Liveness::Dead) {
        Some(client) => Session::open(state, client)?,
        None => registry::in_conversation(state, &id.conversation())?,
    })
}

pub fn remembered(state: &State, thread: &ThreadId) -> Result<Option<ProcessIdentity>, IoError> {
    read_json(&folder(state).join(thread.as_str()))
}

/// Also forgets the threads of clients that have ended.
fn remember(state: &State, thread: &ThreadId, client: &ProcessIdentity) -> Result<(), IoError> {
    let folder = folder(state);
    make_private_folder(&folder)?;
    let _lock = Lock::exclusive(&folder)?;
    for path in names_in(&folder)?.iter().map(|name| folder.join(name)) {
        let client = read_json::<ProcessIdentity>(&path).ok().flatten();
        if client.is_none_or(|client| client.liveness() == Liveness::Dead) {
            remove(&path)?;
        }
    }
    let path = folder.join(thread.as_str());
    replace(&path, &to_json(&path, client)?)
}

fn folder(state: &State) -> PathBuf {
    state.root().join("codex-threads")
}
