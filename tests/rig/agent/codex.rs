//! Runs Codex, in its default sandbox and with its shared daemon.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Map, Value, json};
use taskpost::internals::process::Process;
use toml_edit::{DocumentMut, Item, Table, value};

use super::super::command::quote;
use super::{Cmd, DUMMY_KEY, Driver, Launch, Place, installed, press_escape};

const CONFIG: &str = ".codex/config.toml";

pub const DRIVER: Driver = Driver {
    name: "codex",
    program: "codex",
    configure,
    ready: "default · ",
    interrupt: press_escape,
};

/// A `-c` flag would turn the daemon off, so the model's address goes in the shared settings.
/// A thread reads them as it starts, which gives each pane the model of its own launch.
fn configure(launch: &Launch, command: Cmd) -> Cmd {
    let home = launch.spot.world();
    let text = if home.has(CONFIG) { home.read(CONFIG) } else { String::new() };
    let mut config: DocumentMut = text.parse().unwrap();
    config["model_provider"] = value("scripted");
    config["check_for_update_on_startup"] = value(false);
    table(&mut config, &["analytics"])["enabled"] = value(false);
    table(&mut config, &["tui"])["animations"] = value(false);
    // Its plugin catalogue is a download.
    table(&mut config, &["features"])["plugins"] = value(false);
    let project = launch.spot.dir();
    table(&mut config, &["projects", project.to_str().unwrap()])["trust_level"] = value("trusted");
    let provider = table(&mut config, &["model_providers", "scripted"]);
    provider["name"] = value("scripted");
    provider["base_url"] = value(format!("{}/v1", launch.model.url()));
    provider["env_key"] = value("SCRIPTED_API_KEY");
    provider["wire_api"] = value("responses");
    home.write(CONFIG, config.to_string());
    let no_updates = json!({"updater": {"autoUpdateEnabled": false}});
    launch.merge_settings(".codex/app-server-daemon/settings.json", no_updates);

    // Its commands run in a login shell, whose system profile may reset the `PATH`.
    let path = quote(launch.spot.variable("PATH").unwrap());
    home.write(".bash_profile", format!("PATH={path}\n"));

    if launch.trusts_hooks && home.has(".codex/hooks.json") {
        trust_codex_hooks(&launch.spot);
    }
    command.env("SCRIPTED_API_KEY", DUMMY_KEY)
}

fn table<'a>(root: &'a mut Table, path: &[&str]) -> &'a mut Item {
    let (first, rest) = path.split_first().unwrap();
    let item = root.entry(first).or_insert_with(toml_edit::table);
    if rest.is_empty() { item } else { table(item.as_table_mut().unwrap(), rest) }
}

/// Records in the scratch home the trust that a person gives on the review screen.
pub fn trust_codex_hooks(place: impl Place) {
    let listed = codex_app_server(&place, "hooks/list", json!({"cwds": [place.dir()]}));
    let trust = |hook: &Value| {
        (hook["key"].as_str().unwrap().to_owned(), json!({"trusted_hash": hook["currentHash"]}))
    };
    let state: Map<_, _> =
        listed["data"][0]["hooks"].as_array().unwrap().iter().map(trust).collect();
    let edit = json!({"keyPath": "hooks.state", "value": state, "mergeStrategy": "upsert"});
    codex_app_server(&place, "config/batchWrite", json!({"edits": [edit]}));
}

/// One JSON-RPC call to a `codex app-server` of its own.
pub fn codex_app_server(place: impl Place, method: &str, params: Value) -> Value {
    AppServer::start(installed::command(&place.here(), "codex")).call(method, params)
}

/// A `codex app-server` on standard streams, as an editor starts one. It is not the daemon.
pub struct AppServer {
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
    calls: u32,
}

impl AppServer {
    pub fn start(codex: Cmd) -> Self {
        let mut command = codex.arg("app-server").into_std();
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let mut server = Self { child, lines, calls: 0 };
        server.call("initialize", json!({"clientInfo": {"name": "rig", "version": "0"}}));
        server
    }

    pub fn call(&mut self, method: &str, params: Value) -> Value {
        self.calls += 1;
        let id = self.calls;
        let request = json!({"id": id, "method": method, "params": params});
        writeln!(self.child.stdin.as_ref().unwrap(), "{request}").unwrap();
        let mut reply = self.read_until(|message| message["id"] == id);
        assert!(reply["error"].is_null(), "{method} failed: {reply}");
        reply["result"].take()
    }

    /// Runs one turn of a thread to its end.
    pub fn turn(&mut self, thread: &Value) {
        self.call(
            "turn/start",
            json!({"threadId": thread, "input": [{"type": "text", "text": "work"}]}),
        );
        self.read_until(|message| message["method"] == "turn/completed");
    }

    fn read_until(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        let mut messages = self.lines.by_ref().map(|line| line.unwrap().parse::<Value>().unwrap());
        messages.find(is_wanted).expect("app-server answers")
    }
}

impl Drop for AppServer {
    fn drop(&mut self) {
        // Waiting closes its stdin, which ends it.
        let _ = self.child.wait();
    }
}

pub fn is_daemon(process: &Process) -> bool {
    process.arguments().iter().any(|argument| argument == "app-server")
}
