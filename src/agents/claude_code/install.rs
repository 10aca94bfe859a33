//! What is installed for Claude Code: a hook for each event that taskpost handles, the skill, and a
//! plugin that contains the mod (`mod.js`) and the MCP server.

use std::time::Duration;

use serde_json::{Value, json};

use crate::agents::skill;
use crate::install::{Locations, Plan};

const MOD: &str = include_str!("mod.js");

/// The permission rule for every tool of the plugin's MCP server.
const MCP_TOOLS: &str = "mcp__plugin_taskpost_taskpost";

/// The argument that makes a hook only check whether its session needs a wake.
pub const WAKE_CHECK: &str = "wake-check";

const EVENTS: [&str; 10] = [
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolBatch",
    "PermissionRequest",
    "Stop",
    "StopFailure",
    "SessionEnd",
    "CwdChanged",
    "FileChanged",
];

pub fn plan(locations: &Locations) -> Plan {
    let folder = locations.folder("CLAUDE_CONFIG_DIR", ".claude");
    let settings = folder.join("settings.json");
    // Claude Code 2.1.358 loads a plugin from the skills folder with no marketplace and no prompt.
    let plugin = folder.join("skills/taskpost");
    let manifest = json!({
        "name": "taskpost",
        "version": env!("CARGO_PKG_VERSION"),
        "description": "Notes between tasks, and /note, /guide, /pause and /unpause",
        "mcpServers": {"taskpost": {"command": locations.taskpost, "args": ["mcp"]}},
    });
    // With `args`, Claude Code 2.1.358 runs the hook directly instead of through a shell.
    let hook = |args: &[&str]| json!({"type": "command", "command": locations.hook, "args": args});
    // A conversation that has just moved may need a turn, and does not watch its bell yet.
    let after_move =
        json!({"matcher": "fork", "hooks": [able_to_wake(hook(&["claude-code", WAKE_CHECK]))]});
    let plugin_hooks = json!({"modules": ["./mod.js"], "hooks": {"SessionStart": [after_move]}});
    let project_skill =
        locations.project.iter().map(|project| project.join(".claude").join(skill::PATH));
    let plan = Plan::new("claude", &folder)
        .file(plugin.join(".claude-plugin/plugin.json"), format!("{manifest:#}\n"))
        .file(plugin.join("hooks/hooks.json"), format!("{plugin_hooks:#}\n"))
        .file(
            plugin.join("hooks/mod.js"),
            MOD.replace("\"{{hook}}\"", &json!(locations.hook).to_string()),
        )
        .skill(folder.join(skill::PATH), skill::TEXT, project_skill)
        .json_item(&settings, &["permissions", "allow"], MCP_TOOLS.into());
    EVENTS.into_iter().fold(plan, |plan, event| {
        let mut hook = hook(&["claude-code"]);
        match event {
            "PreToolUse" => hook["timeout"] = HOOK_TIMEOUT.as_secs().into(),
            "FileChanged" => hook = able_to_wake(hook),
            _ => {}
        }
        plan.json_item(&settings, &["hooks", event], json!({"hooks": [hook]}))
    })
}

fn able_to_wake(mut hook: Value) -> Value {
    hook["asyncRewake"] = true.into();
    // Without these two labels, Claude Code 2.1.358 presents a wake as a failed `Stop` hook.
    hook["rewakeSummary"] = "Note from taskpost".into();
    hook["rewakeMessage"] = "taskpost:".into();
    hook
}

/// The timeout of the `PreToolUse` hook, which keeps running for as long as a pause lasts. It is
/// long because Claude Code 2.1.358 runs the tool call when the hook times out.
pub const HOOK_TIMEOUT: Duration = Duration::from_secs(86_400);
