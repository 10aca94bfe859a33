//! The real agent CLIs, each in a pane and talking to a scripted [`Model`] of its own.
//!
//! ```ignore
//! let agent = Kind::Codex.at(repo.here().env("TASKPOST_TASK", "1")).start();
//! let step = Step::new(&repo);
//! agent.model.script([Reply::shell(step.command())]);
//! agent.submit("get to work");
//! step.wait_started();
//! repo.taskpost(&["send", "1", "the API moved"]).ok();
//! step.finish();
//! assert!(agent.request(1).has("the API moved"));
//! ```
//!
//! A launch merges what it needs into the scratch home's settings, so `taskpost install` and a
//! test's own settings may come before it.

mod claude_code;
mod codex;
mod gemini;
mod installed;
mod opencode;
mod pi;
mod step;

use std::path::Path;
use std::thread::sleep;
use std::time::Duration;

use nix::sys::signal::Signal;
use serde_json::{Value, json};
use taskpost::internals::process::Process;

pub use self::codex::{AppServer, codex_app_server, trust_codex_hooks};
pub use self::installed::{agents_dir, with_node};
pub use self::step::Step;
use super::wait::{PATIENCE, poll};
use super::{Cmd, Lane, Model, Pane, Place, Request, Spot, Tmux, World, wait_until, world};

const DUMMY_KEY: &str = "sk-dummy-key-for-the-scripted-model";

/// An Enter that follows a paste more closely than this is taken for a part of it.
const AFTER_PASTE: Duration = Duration::from_millis(300);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    ClaudeCode,
    Codex,
    OpenCode,
    Gemini,
    Pi,
}

/// How to run one agent.
struct Driver {
    /// As `taskpost install` knows it.
    name: &'static str,
    program: &'static str,
    /// Writes its settings, and adds its flags and variables to the bare command.
    configure: fn(&Launch, Cmd) -> Cmd,
    /// On the screen once its input box is.
    ready: &'static str,
    /// Presses the keys that stop a turn.
    interrupt: fn(&Pane),
}

impl Kind {
    pub const ALL: [Self; 5] =
        [Self::ClaudeCode, Self::Codex, Self::OpenCode, Self::Gemini, Self::Pi];

    fn driver(self) -> &'static Driver {
        match self {
            Self::ClaudeCode => &claude_code::DRIVER,
            Self::Codex => &codex::DRIVER,
            Self::OpenCode => &opencode::DRIVER,
            Self::Gemini => &gemini::DRIVER,
            Self::Pi => &pi::DRIVER,
        }
    }

    /// Its name in `taskpost install`.
    pub fn name(self) -> &'static str {
        self.driver().name
    }

    /// Begins a launch with the folder and the environment of `place`.
    pub fn at(self, place: impl Place) -> Launch {
        Launch {
            kind: self,
            spot: place.here(),
            model: Model::with_lanes(),
            flags: Vec::new(),
            asks_permission: false,
            trusts_hooks: true,
        }
    }
}

/// An agent that has not started.
#[must_use]
pub struct Launch {
    pub model: Model,
    kind: Kind,
    spot: Spot,
    flags: Vec<String>,
    asks_permission: bool,
    trusts_hooks: bool,
}

impl Launch {
    pub fn world(&self) -> &World {
        self.spot.world()
    }

    pub fn flags(mut self, flags: &[&str]) -> Self {
        self.flags.extend(flags.iter().map(|flag| flag.to_string()));
        self
    }

    /// Leaves shell commands to the agent's permission dialog, where it has one. Codex asks only
    /// for a call that wants to leave its sandbox.
    pub fn asking_permission(self) -> Self {
        Self { asks_permission: true, ..self }
    }

    /// Leaves Codex's hooks unreviewed. It then opens on its review screen, so use
    /// [`Launch::open`].
    pub fn without_hook_trust(self) -> Self {
        Self { trusts_hooks: false, ..self }
    }

    /// The configured command, for a run without a terminal such as `claude -p`.
    #[track_caller]
    pub fn command(&self) -> Cmd {
        let Driver { program, configure, .. } = self.kind.driver();
        let mut command = installed::command(&self.spot, program);
        // Whatever the settings miss meets a proxy that refuses it.
        for name in ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"] {
            command = command.env(name, self.model.url());
        }
        for name in ["NO_PROXY", "no_proxy"] {
            command = command.env(name, "127.0.0.1,localhost");
        }
        self.flags.iter().fold(configure(self, command), Cmd::arg)
    }

    /// Starts it in a new pane of the world's tmux, and waits until it takes keys.
    #[track_caller]
    pub fn start(self) -> Agent {
        let tmux = self.spot.world().tmux();
        self.start_in(&tmux)
    }

    #[track_caller]
    pub fn start_in(self, tmux: &Tmux) -> Agent {
        let agent = self.open(|command| tmux.open(command));
        agent.wait_ready();
        agent
    }

    /// Starts it in the pane that `open` makes, and does not wait.
    #[track_caller]
    pub fn open(self, open: impl FnOnce(Cmd) -> Pane) -> Agent {
        let pane = open(self.command());
        // An agent that fails leaves its last words on the screen.
        pane.tmux().run(&["set-option", "-p", "-t", pane.id(), "remain-on-exit", "on"]);
        Agent { kind: self.kind, model: self.model, pane }
    }

    /// Merges `settings` into a JSON file in the home folder. What the file says already stays.
    fn merge_settings(&self, file: impl AsRef<Path>, settings: Value) {
        let (home, file) = (self.spot.world(), file.as_ref());
        let mut merged = match home.has(file) {
            true => serde_json::from_str(&home.read(file)).unwrap(),
            false => json!({}),
        };
        fill(&mut merged, settings);
        home.write(file, format!("{merged:#}\n"));
    }
}

fn fill(target: &mut Value, defaults: Value) {
    match (target, defaults) {
        (Value::Object(target), Value::Object(defaults)) => {
            for (key, value) in defaults {
                fill(target.entry(key).or_insert(Value::Null), value);
            }
        }
        (target @ Value::Null, value) => *target = value,
        _ => {}
    }
}

fn press_escape(pane: &Pane) {
    pane.keys(&["Escape"]);
}

/// A running agent. It ends with its world, as does any daemon that it started.
pub struct Agent {
    pub kind: Kind,
    pub model: Model,
    pub pane: Pane,
}

impl Agent {
    #[track_caller]
    pub fn wait_ready(&self) {
        self.pane.wait_for(self.kind.driver().ready);
        self.wait_for_keys();
    }

    /// The input box is drawn before it takes keys, so type into it until they show.
    #[track_caller]
    pub fn wait_for_keys(&self) {
        const PROBE: &str = "zqz";
        let shows_within = |wanted: bool| {
            let shown = || (self.screen().contains(PROBE) == wanted).then_some(());
            poll(Duration::from_secs(3), shown)
        };
        self.wait_for("its input box to take keys", || {
            self.pane.paste(PROBE);
            shows_within(true)
        });
        self.wait_for("its input box to clear", || {
            self.pane.keys(&["C-u"]);
            shows_within(false)
        });
    }

    pub fn screen(&self) -> String {
        self.pane.screen()
    }

    /// Puts `text` in the input box, as the person. It is pasted, because OpenCode misreads a
    /// `!` in a burst of keys.
    #[track_caller]
    pub fn draft(&self, text: &str) {
        let last_word = text.split_whitespace().next_back().unwrap_or_default();
        let last_word = last_word.trim_start_matches('!');
        let signs = |screen: &str| screen.matches(last_word).count() + folded_pastes(screen);
        let before = signs(&self.screen());
        self.pane.paste(text);
        // A busy screen may scroll an older copy away as the new one comes, so this may not show.
        poll(Duration::from_secs(10), || (signs(&self.screen()) > before).then_some(()));
        sleep(AFTER_PASTE);
    }

    /// Types `text` and presses Enter, as the person.
    #[track_caller]
    pub fn submit(&self, text: &str) {
        self.draft(text);
        self.pane.keys(&["Enter"]);
    }

    /// Stops the running turn, as the person.
    pub fn interrupt(&self) {
        (self.kind.driver().interrupt)(&self.pane);
    }

    /// Waits until the screen says that a turn was stopped. It cannot tell a second interrupt
    /// from the first.
    #[track_caller]
    pub fn wait_interrupted(&self) {
        self.pane.wait_until("the interrupt", |screen| {
            let screen = screen.to_lowercase();
            ["interrupted", "cancelled", "aborted"].iter().any(|word| screen.contains(word))
        });
    }

    /// Waits for the main lane's request with this index, from 0.
    #[track_caller]
    pub fn request(&self, index: usize) -> Request {
        self.request_in(Lane::Main, index)
    }

    #[track_caller]
    pub fn request_in(&self, lane: Lane, index: usize) -> Request {
        let request = || self.model.requests_in(lane).into_iter().nth(index);
        self.wait_for(&format!("request {index} of lane {lane:?}"), request)
    }

    /// Waits for the main lane's first request that holds `text`.
    #[track_caller]
    pub fn request_with(&self, text: &str) -> Request {
        let request = || self.model.requests().into_iter().find(|request| request.has(text));
        self.wait_for(&format!("a request with {text:?}"), request)
    }

    /// Like [`super::wait_for`], but a failure shows the agent's screen.
    #[track_caller]
    pub fn wait_for<T>(&self, what: &str, probe: impl FnMut() -> Option<T>) -> T {
        let Some(value) = poll(PATIENCE, probe) else {
            let (name, requests) = (self.kind.name(), self.model.requests().len());
            panic!("gave up waiting for {what}; after {requests} requests, {name} shows:\n{}", {
                self.screen()
            })
        };
        value
    }

    /// Ends it without warning, with its descendants and its pane. Codex's daemon stays.
    pub fn kill(&self) {
        let descends =
            |process: &Process| process.lineage().iter().any(|p| p.pid == self.pane.pid());
        let is_daemon = |process: &Process| process.lineage().iter().any(codex::is_daemon);
        let mut family = self.pane.tmux().world().residents();
        family.retain(|process| descends(process) && !is_daemon(process));
        family.iter().for_each(|process| world::signal(process, Signal::SIGKILL));
        wait_until("the agent to end", || !family.iter().any(Process::is_alive));
        self.pane.kill();
    }
}

/// Agents show a long paste as a label, such as `[Pasted text #1]`.
fn folded_pastes(screen: &str) -> usize {
    screen.to_lowercase().matches("[paste").count()
}
