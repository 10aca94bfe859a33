//! Claude Code's background jobs, which run in workers of one shared daemon.
//!
//! In Claude Code 2.1.358, `←` and `/bg` move a conversation into a job under a new id, and its
//! `SessionStart` hook calls that a fork. Only the job's state file tells it from a real fork.

use std::path::PathBuf;

use serde::Deserialize;

use crate::model::ConversationId;
use crate::ops::delivery::{Beginning, Hosting};
use crate::sys::env;
use crate::sys::process::Process;

/// What a job's `state.json` says about where its conversation came from.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct JobState {
    moved_from_session_id: Option<ConversationId>,
}

/// The folder of the job that this hook runs in. A Claude Code that a job starts inherits the
/// variable, so it does not count for a process that was started from an agent's tool call.
fn job_folder(process: &Process) -> Option<PathBuf> {
    env::path("CLAUDE_JOB_DIR")
        .filter(|_| process.variable("CLAUDECODE").is_none() || is_worker(process))
}

/// Whether the process is a worker of the daemon, by the title that it gives itself.
fn is_worker(process: &Process) -> bool {
    process.arguments().iter().any(|argument| argument.contains("bg-spare"))
}

pub fn hosting(process: &Process) -> Hosting {
    if job_folder(process).is_some() { Hosting::Worker } else { Hosting::Own }
}

/// `source` is that of a `SessionStart` hook, and empty for any other hook.
pub fn beginning(
    process: &Process,
    source: &str,
    conversation: Option<&ConversationId>,
) -> Beginning {
    match (source, job_folder(process)) {
        ("fork", Some(folder)) => {
            let state = std::fs::read(folder.join("state.json")).unwrap_or_default();
            let state: JobState = serde_json::from_slice(&state).unwrap_or_default();
            state.moved_from_session_id.map_or(Beginning::Fork, Beginning::MovedFrom)
        }
        ("fork", None) => Beginning::Fork,
        // The daemon stops the worker of an idle job, and resumes the job in another when needed.
        ("resume", Some(_)) => {
            conversation.cloned().map_or(Beginning::Ordinary, Beginning::MovedFrom)
        }
        ("resume", None) => Beginning::Resumed,
        _ => Beginning::Ordinary,
    }
}
