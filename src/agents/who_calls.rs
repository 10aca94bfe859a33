//! Working out who started this program: a person or an agent's tool call, and in which session.

use serde_json::{Map, Value};

use super::adapter::Adapter;
use super::supported::{ADAPTERS, adapter_for};
use crate::mux::Server;
use crate::ops::caller::{Caller, TASK_VARIABLE};
use crate::report::Result;
use crate::sessions::{Session, State};
use crate::sys::env;
use crate::sys::process::{Process, is_job_of_a_shell};

/// Identifies the caller of this command. A command that runs inside a session counts as the
/// agent's tool call, unless the adapter is sure that a person typed it.
pub fn caller() -> Result<Caller> {
    let mut caller = identify()?;
    caller.is_off_screen = |session| {
        adapter_for(session.record.agent.as_str()).is_ok_and(|it| it.is_off_screen(session))
    };
    Ok(caller)
}

fn identify() -> Result<Caller> {
    let state = State::locate()?;
    let lineage = ancestors();
    let above = session_above(&state, &lineage);
    if above.is_none()
        && let Some(server) = agents_tmux_server(&lineage).filter(|_| is_at_keyboard())
    {
        let mut caller = Caller::new(state, None, None);
        caller.task_variable.take_if(|own| server.variable(TASK_VARIABLE).as_ref() == Some(own));
        return Ok(caller);
    }
    // Local state that cannot be read must not stop a note, so the caller then has no session.
    let session =
        find_session(above, &lineage, |adapter| adapter.calling_session(&state)).ok().flatten();
    let typed = |session: &&Session| {
        adapter_for(session.record.agent.as_str()).is_ok_and(|it| it.is_typed_by_person())
    };
    let inside = session.as_ref().filter(|session| !typed(session));
    let sign = tool_call_evidence().or_else(|| Some(format!("it runs inside {}", inside?.id())));
    Ok(Caller::new(state, session, sign))
}

/// The session that made a call to the MCP server. `meta` is the call's `_meta` field.
pub fn mcp_session(state: &State, meta: &Map<String, Value>) -> Result<Option<Session>> {
    let lineage = ancestors();
    find_session(session_above(state, &lineage), &lineage, |adapter| {
        adapter.mcp_session(state, meta)
    })
}

/// The session above this process, or the one that an adapter names if there is none above or the
/// named one's process is no further away.
fn find_session(
    above: Option<Session>,
    lineage: &[Process],
    ask: impl Fn(&dyn Adapter) -> Result<Option<Session>>,
) -> Result<Option<Session>> {
    let named = ADAPTERS.iter().find_map(|adapter| ask(*adapter).transpose()).transpose();
    let Some(above) = above else { return named };
    let is_nearer = |named: &Session| {
        let distance = |of: &Session| lineage.iter().position(|it| it == of.key.process());
        distance(named).is_some_and(|near| Some(near) <= distance(&above))
    };
    Ok(Some(named.ok().flatten().filter(is_nearer).unwrap_or(above)))
}

/// The tmux server in which this runs, if an agent's tool call started it. Every pane of such a
/// server inherits the agent's variables, which then say nothing about who is typing there.
fn agents_tmux_server(lineage: &[Process]) -> Option<&Process> {
    let signs: Vec<_> =
        ADAPTERS.iter().filter_map(|adapter| adapter.tool_call_evidence()).collect();
    let pid = Server::current_pid().filter(|_| !signs.is_empty())?;
    let server = lineage.iter().find(|process| process.pid == pid)?;
    signs.iter().all(|name| server.variable(name) == env::text(name)).then_some(server)
}

/// Whether a person is likely to have started this program in tmux: an interactive shell ran it, or
/// somebody is attached to the server. A command that an agent gives to `tmux new-session -d` has
/// neither.
fn is_at_keyboard() -> bool {
    is_job_of_a_shell() || Server::current().has_client()
}

/// The nearest session among this process's ancestors. The search stops at a daemon that serves
/// many sessions, because the session above it is merely the one that started the daemon.
fn session_above(state: &State, lineage: &[Process]) -> Option<Session> {
    let is_shared = |process| ADAPTERS.iter().any(|adapter| adapter.serves_many(process));
    let own = lineage.iter().position(is_shared).unwrap_or(lineage.len());
    Session::nearest(state, &lineage[..own])
}

/// The processes above this one, nearest first.
fn ancestors() -> Vec<Process> {
    Process::caller().map(|caller| caller.lineage()).unwrap_or_default()
}

/// The evidence, worded for an error message, that this process runs inside some agent's tool call.
pub fn tool_call_evidence() -> Option<String> {
    ADAPTERS
        .iter()
        .find_map(|adapter| adapter.tool_call_evidence())
        .map(|name| format!("{name} is set"))
}
