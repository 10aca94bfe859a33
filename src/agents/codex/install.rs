//! What Codex needs: hooks, which a person must then trust, and the MCP server for its sandbox.

use std::time::Duration;

use serde_json::{Value, json};

use super::host::NAME;
use super::rpc::Client;
use crate::agents::skill;
use crate::install::{Locations, Plan};
use crate::report::Result;

/// `SessionEnd` is left out. It comes a minute late, and for threads whose pane lives on.
const EVENTS: [&str; 7] = [
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "PermissionRequest",
    "Stop",
    "Interrupt",
];

/// The most that Codex gives an `Interrupt` hook.
const INTERRUPT_SECONDS: u32 = 3;

/// Codex starts a server without these. With them it finds what the hooks find, and can push.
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
        .step(
            "Codex skips hooks until you trust them: start `codex` and accept taskpost's on the \
             review screen, or later under /hooks",
        )
}

/// Trust is given to this exact definition, so any change here costs every user a review.
fn handler(locations: &Locations, event: &str) -> Value {
    let mut handler = json!({ "type": "command", "command": command(locations) });
    match event {
        "PreToolUse" => {
            handler["timeout"] = HOOK_TIMEOUT.as_secs().into();
            // A user note comes on top of a full context, whose middle Codex would cut out.
            handler["additionalContextLimit"] = 0.into();
        }
        "Interrupt" => handler["timeout"] = INTERRUPT_SECONDS.into(),
        _ => {}
    }
    handler
}

/// If the program is gone the shell's status is 127, which Codex shows and does not act on.
fn command(locations: &Locations) -> String {
    shlex::try_join([locations.hook.as_str(), NAME]).expect("a path holds no NUL")
}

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

/// When a hook times out, its tool call runs.
pub const HOOK_TIMEOUT: Duration = Duration::from_secs(365 * 86_400);
