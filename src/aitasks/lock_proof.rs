//! Verifying, by aitasks' rule, that a note's sender holds the task that it claims to send from.
//!
//! The task's lock must name the caller's anchor, which is the process that stands for the caller's
//! session.

use super::task_locks::{LockHolder, TaskLock, TaskLocks};
use super::tmux_server::tmux_server;
use crate::model::TaskId;
use crate::mux::Server;
use crate::sys::env;
use crate::sys::process::Process;

/// Whether the task's aitasks lock names the caller. The locks are fetched only if the caller has
/// an anchor and the last fetched lock names no living process on this machine. If a lookup fails,
/// the answer is `false`.
pub fn holds_lock(locks: &TaskLocks, task: &TaskId) -> bool {
    let Some(anchor) = anchor() else { return false };
    let holder =
        known_holder(locks, task).or_else(|| locks.fetch(task).ok().flatten().and_then(living));
    holder == Some(anchor)
}

/// Like [`holds_lock`], but never fetches. It is for a sender that must not wait for the network.
pub fn holds_known_lock(locks: &TaskLocks, task: &TaskId) -> bool {
    let could_have_anchor = env::is_set("AIT_AGENT_PID") || env::is_set("TMUX_PANE");
    could_have_anchor && known_holder(locks, task).is_some_and(|holder| anchor() == Some(holder))
}

fn known_holder(locks: &TaskLocks, task: &TaskId) -> Option<Process> {
    locks.cached(task).ok().flatten().and_then(living)
}

fn living(lock: TaskLock) -> Option<Process> {
    if let LockHolder::Alive(process) = lock.holder() { Some(process) } else { None }
}

/// The caller's anchor: the process in `AIT_AGENT_PID` or, failing that, the process of the
/// caller's pane, provided that the pane is on aitasks' tmux server.
fn anchor() -> Option<Process> {
    let named = env::text("AIT_AGENT_PID").and_then(|pid| pid.parse().ok()).filter(|&pid| pid > 1);
    named.and_then(Process::find).or_else(|| {
        let physical = |server: &Server| server.socket.canonicalize().ok();
        let server = Server::from_variable(&env::text("TMUX")?)?;
        (physical(&server)? == physical(&tmux_server())?).then_some(())?;
        Process::find(server.pane(&env::text("TMUX_PANE")?.parse().ok()?).ok()?.pid)
    })
}
