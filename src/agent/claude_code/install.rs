//! What Claude Code needs: a hook for each event that the gate hears of.

use serde_json::json;

use super::HOOK_TIMEOUT;
use crate::agent::install::{Plan, Site};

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

pub fn plan(site: &Site) -> Plan {
    let folder = site.folder("CLAUDE_CONFIG_DIR", ".claude");
    let settings = folder.join("settings.json");
    EVENTS.into_iter().fold(Plan::new("claude", &folder), |plan, event| {
        // With `args`, no shell stands between Claude Code and the hook.
        let mut hook = json!({"type": "command", "command": site.hook, "args": ["claude-code"]});
        match event {
            "PreToolUse" => hook["timeout"] = HOOK_TIMEOUT.as_secs().into(),
            "FileChanged" => {
                hook["asyncRewake"] = true.into();
                // Without these two, a wake reads as a failed Stop hook.
                hook["rewakeSummary"] = "Note from taskpost".into();
                hook["rewakeMessage"] = "taskpost:".into();
            }
            _ => {}
        }
        plan.json_item(&settings, &["hooks", event], json!({"hooks": [hook]}))
    })
}
