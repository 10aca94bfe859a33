//! What is installed for Gemini CLI: an extension folder, which needs no approval and no edit of
//! the user's settings, and a policy file that allows the MCP tools.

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

/// Each slash command's name, its name in the hook, and its description. Gemini CLI 0.72.0 accepts
/// a command only while it is idle, and has a `/resume` of its own.
const COMMANDS: [(&str, &str, &str); 4] = [
    ("note", "note", "Steer: add your text to the agent's next prompt"),
    ("guide", "guide", "Queue guidance for when the next turn ends"),
    ("pause", "pause", "Pause the agent's tool calls until /unpause"),
    ("unpause", "resume", "Let paused tool calls go on"),
];

/// Gemini CLI 0.72.0 does not let an extension allow its own tools, so this rule goes in the user's
/// policies folder.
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
        // Gemini CLI 0.72.0 prefers any other skill of the same name to an extension's, so this
        // skill cannot hide another and there are no namesakes to check.
        .skill(extension.join(skill::PATH), skill::TEXT, []);
    COMMANDS.into_iter().fold(plan, |plan, (name, command, description)| {
        let prompt = format!("{COMMAND}{command} {{{{args}}}}");
        let text = format!("description = \"{description}\"\nprompt = \"{prompt}\"\n");
        plan.file(extension.join(format!("commands/{name}.toml")), text)
    })
}

fn hooks(locations: &Locations) -> Value {
    let program = shlex::try_quote(&locations.hook).unwrap_or_default();
    // Gemini CLI 0.72.0 denies the tool call when a hook fails with text on stderr, which is what
    // happens if the program is missing. So the command hides both stderr and failure.
    let command = format!("{program} gemini $PPID 2>/dev/null || true");
    let group = |event: &str| {
        let mut group =
            json!({ "hooks": [{ "name": "taskpost", "type": "command", "command": command }] });
        match event {
            "BeforeTool" => group["hooks"][0]["timeout"] = json!(HOOK_TIMEOUT.as_millis()),
            // Gemini CLI 0.72.0 announces an automatic compression before every request, whether or
            // not it then compresses, so only a manual one is of use.
            "PreCompress" => group["matcher"] = "manual".into(),
            _ => {}
        }
        (event.to_owned(), json!([group]))
    };
    json!({ "hooks": EVENTS.into_iter().map(group).collect::<Map<_, _>>() })
}

/// The timeout of the `BeforeTool` hook, which keeps running for as long as a pause lasts. It is
/// long because Gemini CLI 0.72.0 runs the tool call when the hook times out.
pub const HOOK_TIMEOUT: Duration = Duration::from_secs(86_400);

/// The prefix of the prompt that each of taskpost's slash commands expands to. The prompt's hook
/// recognises a command by this prefix.
pub const COMMAND: &str = "taskpost-command:";
