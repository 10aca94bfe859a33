//! Finding which client, the Codex process in a pane, shows a thread of the shared daemon.
//!
//! The daemon is asked at each prompt. The answer is kept in local state, so that the hooks between
//! prompts need not ask.

use std::path::PathBuf;

use listeners::Protocol;
use serde::Deserialize;
use serde_json::json;

use super::host::{Host, NAME, home};
use super::rpc::{Client, RpcError};
use crate::model::ConversationId;
use crate::report::{IoError, Result};
use crate::sessions::files::{read_json, replace_json};
use crate::sessions::{
    Liveness, Lock, ProcessIdentity, Session, SessionKey, State, fault_log, registry,
};
use crate::sys::fs::{make_private_folder, names_in, remove};
use crate::sys::process::Process;

/// In Codex 0.177.4 each client runs an MCP server of this name for its own threads, on its own
/// port. The process that listens on that port is therefore the thread's client.
const CLIENT_SERVER: &str = "codex_tui";

/// A thread's id, checked to be safe as a file name. In Codex 0.177.4 the ids of threads and of
/// turns sort by the time at which they were made.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct ThreadId(String);

impl TryFrom<String> for ThreadId {
    type Error = &'static str;

    fn try_from(id: String) -> Result<Self, Self::Error> {
        let is_plain = !id.is_empty() && id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        is_plain.then_some(Self(id)).ok_or("not a valid Codex thread id")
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

/// The running client of a thread, if it has one. Pass `may_have_moved` when another pane could
/// have resumed the thread, to ask the daemon even if a client is remembered.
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

/// Asks the daemon for the port of the thread's client, and returns the process that listens there.
/// Returns `None` if no Codex does, which means that the pane is gone.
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
    // After a client ends, any other program may be given its port.
    Ok(listener().filter(|process| Host::of(process.clone()).is_codex()))
}

/// The session that a thread runs in. This reads only local state, so that it also works inside
/// Codex's sandbox, where the daemon may be out of reach.
pub fn session(state: &State, thread: &str) -> Result<Option<Session>> {
    let Ok(id) = ThreadId::try_from(thread.to_owned()) else { return Ok(None) };
    Ok(match remembered(state, &id)?.filter(|client| client.liveness() != Liveness::Dead) {
        Some(host) => Session::open(state, SessionKey { host, digest: None })?,
        None => registry::in_conversation(state, &id.conversation())?,
    })
}

/// The client that was last recorded for a thread. It may have ended since.
pub fn remembered(state: &State, thread: &ThreadId) -> Result<Option<ProcessIdentity>, IoError> {
    read_json(&folder(state).join(thread.as_str()))
}

/// Records a thread's client, and forgets the threads of clients that have ended.
fn remember(state: &State, thread: &ThreadId, client: &ProcessIdentity) -> Result<(), IoError> {
    let folder = folder(state);
    make_private_folder(&folder)?;
    // Without the lock, the loop could remove an entry that another hook has just written.
    let _lock = Lock::exclusive(&folder)?;
    for path in names_in(&folder)?.iter().map(|name| folder.join(name)) {
        let client = read_json::<ProcessIdentity>(&path).ok().flatten();
        if client.is_none_or(|client| client.liveness() == Liveness::Dead) {
            remove(&path)?;
        }
    }
    let path = folder.join(thread.as_str());
    replace_json(&path, client)
}

fn folder(state: &State) -> PathBuf {
    state.root().join("codex-threads")
}
