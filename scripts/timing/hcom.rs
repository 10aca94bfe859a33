//! hcom with one active Claude Code instance, set up as its own wrapper would.

use serde_json::Value;

use crate::measure::Job;
use crate::rig::{Cmd, Place, Spot, StandIn, World, wait_until};
use crate::{TEXT, given, hook};

/// The wrapper keeps the database open. Otherwise each hook would pay for a checkpoint at exit.
const HOLD_DATABASE: &str = "import signal, sqlite3, sys
database = sqlite3.connect(sys.argv[1])
print(database.execute('pragma journal_mode').fetchone(), flush=True)
signal.pause()";

pub struct Hcom {
    user: Spot,
    agent: StandIn,
    name: String,
}

impl Hcom {
    pub fn start(world: &World) -> Self {
        let state = world.cd(".hcom");
        // A fresh stamp skips its update check, and with no PATH it can start nothing.
        state.write(".tmp/flags/update_check", "");
        let user = world.here().env("HCOM_DIR", state.dir()).env("PATH", world.cd("empty").dir());
        world.write("transcript.jsonl", "");
        let mut hcom = Self { user, agent: StandIn::start(world), name: String::new() };

        hcom.as_agent("start").ok();
        let start = hcom.agent.claude_payload("SessionStart", Value::Null);
        Job::fed(hcom.as_agent("sessionstart"), start).run();
        hcom.before_tool().run();
        // The first carries its introduction.
        hcom.after_tool("").run();
        let instance = command(&hcom.user, &["list", "--json"]).ok().json()[0].take();
        assert!(instance["status"] == "active" && instance["hooks_bound"] == true, "{instance}");
        hcom.name = instance["name"].as_str().unwrap().into();

        let python = world.cmd(given("BENCH_VENV").join("bin/python"), &["-c", HOLD_DATABASE]);
        let holder = python.arg(state.path("hcom.db")).spawn();
        wait_until("the database to be open", || holder.stdout().contains("wal"));
        hcom
    }

    pub fn before_tool(&self) -> Job {
        Job::fed(self.as_agent("pre"), hook::payload(&self.agent, "PreToolUse", ""))
    }

    pub fn after_tool(&self, result: &str) -> Job {
        Job::fed(self.as_agent("post"), hook::payload(&self.agent, "PostToolUse", result))
    }

    pub fn send(&self) -> Job {
        Job::new(command(&self.user, &["send", "-b", &format!("@{}", self.name), "--", TEXT]))
    }

    fn as_agent(&self, verb: &str) -> Cmd {
        let launched = [
            ("HCOM_LAUNCHED", "1"),
            ("HCOM_PROCESS_ID", "timed"),
            ("HCOM_PTY_MODE", "1"),
            ("HCOM_TOOL", "claude"),
            ("HCOM_CLAUDE_DELIVERY", "native"),
            ("CLAUDECODE", "1"),
            ("CLAUDE_CODE_SESSION_ID", &self.agent.session_id()),
        ];
        let hook = command(&self.user, &[verb]);
        launched.into_iter().fold(hook, |hook, (name, value)| hook.env(name, value))
    }
}

fn command(place: &Spot, args: &[&str]) -> Cmd {
    place.cmd(given("BENCH_VENV").join("bin/hcom"), args)
}
