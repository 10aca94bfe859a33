//! Runs OpenCode.

use serde_json::json;

use super::{Cmd, DUMMY_KEY, Driver, Launch, Pane, press_escape};

pub const DRIVER: Driver =
    Driver { name: "opencode", program: "opencode", configure, ready: "ctrl+p", interrupt };

fn configure(launch: &Launch, command: Cmd) -> Cmd {
    let mut config = json!({
        "model": "scripted/one",
        "enabled_providers": ["scripted"],
        "share": "disabled",
        "provider": {"scripted": {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": format!("{}/v1", launch.model.url()), "apiKey": DUMMY_KEY},
            "models": {"one": {}, "two": {}},
        }},
    });
    config["permission"] = match launch.asks_permission {
        true => json!({"bash": "ask"}),
        false => json!({"external_directory": "allow"}),
    };
    command
        .env("OPENCODE_CONFIG_CONTENT", config.to_string())
        .env("OPENCODE_DISABLE_AUTOUPDATE", "1")
        .env("OPENCODE_DISABLE_MODELS_FETCH", "1")
        .env("OPENCODE_DISABLE_LSP_DOWNLOAD", "1")
        .env("npm_config_offline", "true")
}

fn interrupt(pane: &Pane) {
    press_escape(pane);
    pane.wait_for("again to interrupt");
    press_escape(pane);
}
