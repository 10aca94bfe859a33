//! What Gemini CLI needs: an extension folder, which takes no approval and no edit of its settings.

use std::time::Duration;

use serde_json::{Map, Value, json};

use crate::agents::skill;
use crate::install::{Locations, Plan};

const EVENTS: [&str; 9] = [
    "SessionStart",
    "BeforeAgent",
    "BeforeModel",
    "BeforeTool",
    "AfterTool",
    "Notification",
    "AfterAgent",
    "PreCompress",
    "SessionEnd",
];

/// Gemini takes a command only while it is idle, and has a `/resume` of its own.
const COMMANDS: [(&str, &str, &str); 4] = [
    ("note", "note", "Leave a note for the agent's next prompt"),
    ("guide", "guide", "Queue guidance for when the next turn ends"),
    ("pause", "pause", "Hold the agent's tool calls until /unpause"),
    ("unpause", "resume", "Let paused tool calls go on"),
];

/// An extension may not allow its own tools, so this rule goes among the user's.
const POLICY: &str = r#"# Written by `taskpost install`: its MCP tools run without a prompt.
[[rule]]
mcpName = "taskpost"
toolName = "*"
decision = "allow"
priority = 100
"#;

pub fn plan(locations: &Locations) -> Plan {
    let folder = locations.folder("GEMINI_CLI_HOME", "").join(".gemini");
    let extension = folder.join("extensions/taskpost");
    let manifest = json!({
        "name": "taskpost",
        "version": env!("CARGO_PKG_VERSION"),
        "mcpServers": { "taskpost": { "command": locations.taskpost, "args": ["mcp"] } },
    });
    let plan = Plan::new("gemini", &folder)
        .file(extension.join("gemini-extension.json"), format!("{manifest:#}\n"))
        .file(extension.join("hooks/hooks.json"), format!("{:#}\n", hooks(locations)))
        .file(folder.join("policies/taskpost.toml"), POLICY)
        // Any other skill of that name comes before an extension's, so this one shadows none.
        .skill(extension.join(skill::PATH), skill::TEXT, []);
    COMMANDS.into_iter().fold(plan, |plan, (name, command, description)| {
        let prompt = format!("{COMMAND}{command} {{{{args}}}}");
        let text = format!("description = \"{description}\"\nprompt = \"{prompt}\"\n");
        plan.file(extension.join(format!("commands/{name}.toml")), text)
    })
}

fn hooks(locations: &Locations) -> Value {
    let program = shlex::try_quote(&locations.hook).unwrap_or_default();
    // Gemini denies the call when a hook fails with text on stderr, as a missing program does.
    let command = format!("{program} gemini $PPID 2>/dev/null || true");
    let group = |event: &str| {
        let mut group =
            json!({ "hooks": [{ "name": "taskpost", "type": "command", "command": command }] });
        match event {
            "BeforeTool" => group["hooks"][0]["timeout"] = json!(HOOK_TIMEOUT.as_millis()),
            // The automatic kind is announced before every request, whether or not it follows.
            "PreCompress" => group["matcher"] = "manual".into(),
            _ => {}
        }
        (event.to_owned(), json!([group]))
    };
    json!({ "hooks": EVENTS.into_iter().map(group).collect::<Map<_, _>>() })
}

/// When a hook times out, its tool call runs.
pub const HOOK_TIMEOUT: Duration = Duration::from_secs(86_400);

/// Starts the prompt that one of our slash commands expands to.
pub const COMMAND: &str = "taskpost-command:";
