//! What is installed for Codex: hooks, which a person must then trust, the skill, and the MCP
//! server, which runs outside Codex's sandbox and so can commit notes.

use std::time::Duration;

use serde_json::{Value, json};

use super::host::NAME;
use super::rpc::Client;
use crate::agents::skill;
use crate::install::{Locations, Plan};
use crate::report::Result;

/// `SessionEnd` is left out. Codex 0.177.4 sends it about a minute late, and also sends it for a
/// thread whose pane is still running.
const EVENTS: [&str; 7] = [
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "PermissionRequest",
    "Stop",
    "Interrupt",
];

/// The longest timeout that Codex 0.177.4 allows for an `Interrupt` hook.
const INTERRUPT_SECONDS: u32 = 3;

/// The variables that Codex must pass on to the MCP server, since Codex 0.177.4 strips a server's
/// environment. The server needs them to find the same state and tasks as the hooks, and to push.
const SERVER_VARIABLES: [&str; 10] = [
    "TASKPOST_STATE_DIR",
    "XDG_STATE_HOME",
    "XDG_CONFIG_HOME",
    "TASK_DIR",
    "ARCHIVED_DIR",
    "AITASKS_LOCK_DIR",
    "AITASKS_TMUX_SOCKET",
    "TMUX_TMPDIR",
    "GIT_CONFIG_GLOBAL",
    "SSH_AUTH_SOCK",
];

pub fn plan(locations: &Locations) -> Plan {
    let folder = locations.folder("CODEX_HOME", ".codex");
    let hooks = folder.join("hooks.json");
    let server = json!({
        "command": locations.taskpost,
        "args": ["mcp"],
        "env_vars": SERVER_VARIABLES,
        "default_tools_approval_mode": "approve",
    });
    let namesakes = skill::namesakes(locations, &[".agents"], &[".agents", ".codex"]);
    let add = |plan: Plan, event| {
        plan.json_item(&hooks, &["hooks", event], json!({ "hooks": [handler(locations, event)] }))
    };
    (EVENTS.into_iter().fold(Plan::new(NAME, &folder), add))
        .toml_table(folder.join("config.toml"), &["mcp_servers", "taskpost"], server)
        .skill(folder.join(skill::PATH), skill::TEXT, namesakes)
        .manual_step(
            "Codex skips hooks until you trust them: start `codex` and accept taskpost's on the \
             review screen, or later under /hooks",
        )
}

/// The hook's definition for one event. Codex 0.177.4 ties trust to the exact definition, so any
/// change here makes every user review the hooks again.
fn handler(locations: &Locations, event: &str) -> Value {
    let mut handler = json!({ "type": "command", "command": command(locations) });
    match event {
        "PreToolUse" => {
            handler["timeout"] = HOOK_TIMEOUT.as_secs().into();
            // A steer is added to context that may already be at the limit, beyond which
            // Codex 0.177.4 cuts out the middle. Zero lifts the limit.
            handler["additionalContextLimit"] = 0.into();
        }
        "Interrupt" => handler["timeout"] = INTERRUPT_SECONDS.into(),
        _ => {}
    }
    handler
}

/// The hook's shell command. It needs no guard against a missing program: the shell then exits with
/// status 127, which Codex 0.177.4 shows but does not act on.
fn command(locations: &Locations) -> String {
    shlex::try_join([locations.hook.as_str(), NAME]).expect("a path holds no NUL")
}

/// Asks Codex whether all of taskpost's hooks are enabled and trusted.
pub fn trusts_hooks(locations: &Locations) -> Result<bool> {
    let listing = Client::ask_new_server("hooks/list", json!({ "cwds": [locations.home] }))?;
    let command = command(locations);
    let runs = |hook: &&Value| {
        hook["command"] == command
            && hook["enabled"] == true
            && matches!(hook["trustStatus"].as_str(), Some("trusted" | "managed"))
    };
    let hooks = listing["data"][0]["hooks"].as_array().into_iter().flatten();
    Ok(hooks.filter(runs).count() >= EVENTS.len())
}

/// The timeout of the `PreToolUse` hook, which keeps running for as long as a pause lasts. It is
/// long because Codex 0.177.4 runs the tool call when the hook times out.
pub const HOOK_TIMEOUT: Duration = Duration::from_secs(365 * 86_400);
