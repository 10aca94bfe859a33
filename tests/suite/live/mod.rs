//! Sessions, claims, delivery and steering, with stand-ins that feed the real hook.

mod claims;
mod crashes;
mod delivery;
mod hook;
mod resolver;
mod sending;
mod steering;
mod waking;

use serde_json::{Value, json};

use crate::rig::{Place, Ran, Repo, StandIn, World};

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
