//! Runs Gemini CLI.

use serde_json::json;

use super::{Cmd, DUMMY_KEY, Driver, Launch, Place, press_escape};

pub const DRIVER: Driver = Driver {
    name: "gemini",
    program: "gemini",
    configure,
    ready: "Type your message",
    interrupt: press_escape,
};

fn configure(launch: &Launch, command: Cmd) -> Cmd {
    let root = launch.spot.world().root();
    launch.merge_settings(
        ".gemini/trustedFolders.json",
        json!({root.to_str().unwrap(): "TRUST_FOLDER"}),
    );
    let settings = json!({
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
        "privacy": {"usageStatisticsEnabled": false},
    });
    launch.merge_settings(".gemini/settings.json", settings);
    let approval: &[_] = if launch.asks_permission { &[] } else { &["--yolo"] };
    command
        .args(approval)
        // With no model named, it asks one which model to use.
        .arg("--model=gemini-2.5-flash")
        .env("GOOGLE_GEMINI_BASE_URL", launch.model.url())
        .env("GEMINI_API_KEY", DUMMY_KEY)
        // These keep it from the machine's keychain and system-wide settings.
        .env("GEMINI_FORCE_FILE_STORAGE", "true")
        .env("GEMINI_CLI_SYSTEM_SETTINGS_PATH", root.join("absent.json"))
}
