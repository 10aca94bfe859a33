//! A process that stands in for an agent: hooks and tool calls run as its direct children.
//!
//! It is a shell that reads its script from a FIFO, as the test writes it.

use std::fs::{self, File};
use std::io::Write;
use std::sync::{Arc, Mutex};

use nix::sys::signal::Signal;
use nix::sys::stat::Mode;
use serde_json::{Value, json};
use taskpost::internals::process::Process;

use super::command::quote;
use super::{Cmd, Pane, Place, Ran, Running, Spot, Tmux, World, wait_for, wait_until, world};

/// As a [`Place`], it runs commands as its own children, with its environment.
pub struct StandIn {
    spot: Spot,
    orders: Arc<Orders>,
    pane: Option<Pane>,
    /// Outside a pane it is the test's child, and has to be reaped.
    child: Mutex<Option<Running>>,
    session_id: Mutex<String>,
}

impl StandIn {
    /// Starts one outside tmux. With another stand-in as its `place`, it is a nested agent.
    pub fn start(place: impl Place) -> Self {
        Self::launch(place.here(), |shell| {
            let child = shell.spawn();
            (child.pid(), None, Some(child))
        })
    }

    /// Starts one as the process of a new pane.
    pub fn in_pane(tmux: &Tmux, place: impl Place) -> Self {
        Self::launch(place.here(), |shell| {
            let pane = tmux.open(shell);
            (pane.pid(), Some(pane), None)
        })
    }

    fn launch(spot: Spot, run: impl FnOnce(Cmd) -> (u32, Option<Pane>, Option<Running>)) -> Self {
        let path = spot.world.scratch_file("fifo");
        nix::unistd::mkfifo(&path, Mode::S_IRWXU).unwrap();
        // Opened for reading too, so that the open does not wait for the shell.
        let fifo = File::options().read(true).write(true).open(&path).unwrap();
        let (pid, pane, child) = run(spot.cmd("/bin/sh", &[]).arg(path));
        let process = Process::find(pid).expect("the stand-in started");
        let orders = Arc::new(Orders { world: spot.world.clone(), process, fifo: fifo.into() });
        // Once it answers, it has its final environment.
        orders.ask("echo 0");
        let spot = Spot { parent: Some(orders.clone()), ..spot };
        Self { spot, orders, pane, child: child.into(), session_id: new_session_id().into() }
    }

    pub fn pid(&self) -> u32 {
        self.orders.process.pid
    }

    pub fn process(&self) -> &Process {
        &self.orders.process
    }

    #[track_caller]
    pub fn pane(&self) -> &Pane {
        self.pane.as_ref().expect("the stand-in is in a pane")
    }

    /// The session id in its Claude Code payloads.
    pub fn session_id(&self) -> String {
        self.session_id.lock().unwrap().clone()
    }

    /// Takes a new session id in the same process, as `/clear` does.
    pub fn renew_session_id(&self) {
        self.set_session_id(&new_session_id());
    }

    /// Takes a given session id, as `--resume` does.
    pub fn set_session_id(&self, id: &str) {
        *self.session_id.lock().unwrap() = id.into();
    }

    /// `taskpost hook generic EVENT`.
    pub fn generic(&self, event: &str) -> Cmd {
        self.taskpost(&["hook", "generic", event])
    }

    /// `taskpost hook claude-code`, with the payload and environment of an interactive session.
    /// `fields` are added to the payload, such as `json!({"agent_id": "a1"})`.
    pub fn claude(&self, event: &str, fields: Value) -> Cmd {
        let payload = self.claude_payload(event, fields);
        let hook = self.as_claude("harness").taskpost(&["hook", "claude-code"]);
        hook.env("CLAUDE_PROJECT_DIR", self.dir()).stdin(payload.to_string())
    }

    pub fn claude_payload(&self, event: &str, fields: Value) -> Value {
        let mut payload = json!({
            "session_id": self.session_id(),
            "transcript_path": self.spot.world.home().join("transcript.jsonl"),
            "cwd": self.dir(),
            "hook_event_name": event,
        });
        let usual = match event {
            "SessionStart" => json!({"source": "startup"}),
            "SessionEnd" => json!({"reason": "other"}),
            "UserPromptSubmit" => json!({"prompt_id": "p1", "prompt": "carry on"}),
            "PreToolUse" | "PermissionRequest" => {
                json!({"prompt_id": "p1", "tool_name": "Bash", "tool_input": {"command": "true"}})
            }
            "Stop" => json!({"prompt_id": "p1", "stop_hook_active": false}),
            _ => json!({"prompt_id": "p1"}),
        };
        for more in [usual, fields] {
            payload.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
        }
        payload
    }

    /// A tool call: a shell that is its child, and that stays while `script` runs.
    pub fn tool(&self, script: &str) -> Cmd {
        self.sh(&format!("{script}\nexit"))
    }

    /// A tool call with the variables that Claude Code gives one.
    pub fn claude_tool(&self, script: &str) -> Cmd {
        self.as_claude("agent").sh(&format!("{script}\nexit"))
    }

    fn as_claude(&self, role: &str) -> Spot {
        self.here()
            .env("CLAUDECODE", "1")
            .env("AI_AGENT", format!("claude-code_2-1-358_{role}"))
            .env("CLAUDE_PID", self.pid().to_string())
            .env("CLAUDE_CODE_SESSION_ID", self.session_id())
            .env("CLAUDE_CODE_SESSION_ATTENDED", "1")
            .env("CLAUDE_CODE_ENTRYPOINT", "cli")
    }

    /// Starts all of its `commands` before it waits for any.
    pub fn at_once(&self, commands: impl IntoIterator<Item = Cmd>) -> Vec<Ran> {
        let running: Vec<_> = commands.into_iter().map(Cmd::spawn).collect();
        running.into_iter().map(Running::wait).collect()
    }

    /// Ends it without warning, as a crash would.
    pub fn kill(&self) {
        world::signal(self.process(), Signal::SIGKILL);
        wait_until("the stand-in to end", || !self.process().is_alive());
        self.child.lock().unwrap().take().map(Running::wait);
    }
}

impl Place for StandIn {
    fn here(&self) -> Spot {
        self.spot.clone()
    }
}

fn new_session_id() -> String {
    [4, 2, 2, 2, 6].map(taskpost::internals::random_hex).join("-")
}

/// The line to a stand-in's shell. Closing it ends the shell.
pub(super) struct Orders {
    world: World,
    process: Process,
    fifo: Mutex<File>,
}

impl Orders {
    /// Runs `line` in the background and gives its pid.
    #[track_caller]
    pub fn start(&self, line: &str) -> u32 {
        self.ask(&format!("{line} & echo $!")).cast_unsigned()
    }

    /// The exit status of a child that has ended.
    #[track_caller]
    pub fn status_of(&self, pid: u32) -> i32 {
        self.ask(&format!("wait {pid} 2>/dev/null; echo $?"))
    }

    /// Runs `line`, whose last command prints a number.
    #[track_caller]
    fn ask(&self, line: &str) -> i32 {
        let answer = self.world.scratch_file("answer");
        let order = format!("{line} >{}\n", quote(&answer));
        self.fifo.lock().unwrap().write_all(order.as_bytes()).unwrap();
        wait_for("the stand-in to answer", || {
            assert!(self.process.is_alive(), "the stand-in is dead");
            fs::read_to_string(&answer).ok()?.strip_suffix('\n')?.parse().ok()
        })
    }
}
