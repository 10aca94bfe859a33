//! Sessions, claims, delivery and steering, with stand-ins that feed the real hook.

mod acknowledging;
mod addresses;
mod claims;
mod conversations;
mod crashes;
mod delivery;
mod hand_overs;
mod hook;
mod isolation;
mod outbox;
mod resolver;
mod sending;
mod session_notes;
mod steering;
mod upgrade;
mod waking;

use serde_json::{Value, json};

use crate::rig::{Cmd, Place, Ran, Repo, Running, StandIn, World, wait_until};

/// A repository with the tasks 1, 2 and 3.
pub fn shop() -> Repo {
    shop_in(&World::new(), "shop")
}

pub fn shop_in(world: &World, name: &str) -> Repo {
    world.repo(name).task("1", "cart").task("2", "checkout").task("3", "search").branch_layout()
}

/// An agent that was started for a task, and has run no hook yet.
pub fn started_for(place: impl Place, task: &str) -> StandIn {
    StandIn::start(place.here().env("TASKPOST_TASK", task))
}

/// A generic agent that holds a task, and has been briefed.
pub fn generic_on(place: impl Place, task: &str) -> StandIn {
    let agent = started_for(place, task);
    agent.generic("start").ok().out_has(&format!("you hold task t{task}"));
    agent
}

/// The same for Claude Code.
pub fn claude_on(place: impl Place, task: &str) -> StandIn {
    let agent = started_for(place, task);
    agent.claude("SessionStart", json!({})).ok().out_has(&format!("you hold task t{task}"));
    agent
}

/// Sends a note from task 2, and gives its id.
pub fn send(place: impl Place, task: &str, text: &str) -> String {
    place.taskpost(&["send", task, "--from", "2", "--text", text]).ok().field("NOTE_APPENDED", 0)
}

pub fn trace(place: impl Place, id: &str) -> Value {
    place.taskpost(&["trace", id, "--json"]).ok().json()
}

/// A field of a Claude Code hook's own output; empty if it has none.
pub fn specific(ran: &Ran, field: &str) -> String {
    let reply: Value = serde_json::from_str(&ran.stdout).unwrap_or_default();
    reply["hookSpecificOutput"][field].as_str().unwrap_or_default().into()
}

/// What a Claude Code hook adds to the model's context.
pub fn context(agent: &StandIn, event: &str) -> String {
    specific(&agent.claude(event, json!({})).ok(), "additionalContext")
}

/// Why Claude Code's next call is denied; empty if it may run.
pub fn denial(agent: &StandIn, fields: Value) -> String {
    specific(&agent.claude("PreToolUse", fields).ok(), "permissionDecisionReason")
}

/// Starts a before-tool hook, and returns once it sleeps in the pause.
pub fn paused_call(repo: &Repo, hook: Cmd) -> Running {
    let others = repo.world().paused_calls();
    let running = hook.spawn();
    wait_until("the hook to be paused", || repo.world().paused_calls() > others);
    running
}

/// What `status` calls a generic agent.
pub fn name(agent: &StandIn) -> String {
    format!("generic-{}", agent.pid())
}

pub fn claude_name(agent: &StandIn) -> String {
    format!("claude-code-{}", agent.pid())
}

/// All that a generic agent is told in one turn with one tool call.
pub fn turn(agent: &StandIn) -> String {
    let events = ["prompt", "before-tool", "after-tool", "turn-end"];
    events.map(|event| agent.generic(event).run().stdout).concat()
}

/// A worker of Claude Code's daemon that has begun a job. The job is a fork, or else the
/// conversation of `moved_from` under a new id.
pub fn job(place: impl Place, moved_from: Option<&StandIn>) -> (StandIn, String) {
    let place = place.here();
    let folder = place.world().home().join(taskpost::internals::random_hex(4));
    let state = json!({"movedFromSessionId": moved_from.map(StandIn::session_id)});
    place.write(folder.join("state.json"), state.to_string());
    let worker = StandIn::start(place.env("CLAUDE_JOB_DIR", folder));
    let started = worker.claude("SessionStart", json!({"source": "fork"})).ok();
    (worker, specific(&started, "additionalContext"))
}
