//! Runs Claude Code.

use serde_json::json;

use super::{Cmd, DUMMY_KEY, Driver, Launch, Place, press_escape};

pub const DRIVER: Driver = Driver {
    name: "claude-code",
    program: "claude",
    configure,
    ready: "❯",
    interrupt: press_escape,
};

fn configure(launch: &Launch, command: Cmd) -> Cmd {
    let state = json!({
        "hasCompletedOnboarding": true,
        "hasSeenAutoDefaultNudge": true,
        "hasSeenAutoDefaultNotice": true,
        // It remembers an approved key by its last 20 characters.
        "customApiKeyResponses": {"approved": [&DUMMY_KEY[DUMMY_KEY.len() - 20..]]},
        "projects": {launch.spot.world().root().to_str().unwrap(): {"hasTrustDialogAccepted": true},
                     launch.spot.dir().to_str().unwrap(): {"hasTrustDialogAccepted": true}},
    });
    launch.merge_settings(".claude.json", state);
    let allowed: &[_] = if launch.asks_permission { &[] } else { &["--allowedTools=Bash"] };
    command
        .args(allowed)
        .arg("--permission-mode=default")
        .env("ANTHROPIC_BASE_URL", launch.model.url())
        .env("ANTHROPIC_API_KEY", DUMMY_KEY)
        .env("CLAUDE_CODE_TMPDIR", launch.spot.world().tmp())
        .env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
        .env("CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL", "1")
}
