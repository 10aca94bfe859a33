//! Claude Code's background jobs, which run in workers of one shared daemon.
//!
//! In Claude Code 2.1.358, `←` and `/bg` move a conversation into a job under a new id, and its
//! `SessionStart` hook calls that a fork. Only the job's state file tells it from a real fork.

use std::path::PathBuf;

use serde::Deserialize;

use crate::model::ConversationId;
use crate::ops::delivery::{Beginning, Hosting};
use crate::sessions::files::read_json;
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

/// `source` is that of a `SessionStart` hook, and empty for any other hook.
pub fn hosting_and_beginning(
    process: &Process,
    source: &str,
    conversation: Option<&ConversationId>,
) -> (Hosting, Beginning) {
    let beginning = Beginning::of_source(source);
    let Some(folder) = job_folder(process) else { return (Hosting::Own, beginning) };
    let beginning = match beginning {
        Beginning::Fork => {
            let state: Option<JobState> = read_json(&folder.join("state.json")).ok().flatten();
            state
                .and_then(|it| it.moved_from_session_id)
                .map_or(Beginning::Fork, Beginning::MovedFrom)
        }
        // The daemon stops the worker of an idle job, and resumes the job in another when needed.
        Beginning::Resumed => {
            conversation.cloned().map_or(Beginning::Ordinary, Beginning::MovedFrom)
        }
        other => other,
    };
    (Hosting::Worker, beginning)
}
