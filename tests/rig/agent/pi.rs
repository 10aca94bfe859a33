//! Runs Pi.

use serde_json::json;

use super::{Cmd, DUMMY_KEY, Driver, Launch, press_escape};

const MODEL: &str = "scripted-one";

pub const DRIVER: Driver =
    Driver { name: "pi", program: "pi", configure, ready: MODEL, interrupt: press_escape };

fn configure(launch: &Launch, command: Cmd) -> Cmd {
    // A provider for each launch, as all of a world's agents share the file.
    let provider = format!("scripted-{}", taskpost::internals::random_hex(2));
    let settings = json!({
        "baseUrl": format!("{}/v1", launch.model.url()),
        "api": "openai-completions",
        "apiKey": DUMMY_KEY,
        "models": [{"id": MODEL}],
    });
    launch.merge_settings(".pi/agent/models.json", json!({"providers": {&provider: settings}}));
    command.args(&["--provider", &provider, "--model", MODEL]).env("PI_OFFLINE", "1")
}
