//! Running a program in a world, and checking what it printed.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::fs::{self, File};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::Arc;

use nix::sys::signal::Signal;
use serde_json::Value;
use taskpost::internals::process::Process;

use super::stand_in::Orders;
use super::wait::{PATIENCE, poll};
use super::{Place, Spot, World, world};

/// A command that has not started.
#[derive(Clone)]
#[must_use = "nothing runs until ok, fails, run or spawn"]
pub struct Cmd {
    spot: Spot,
    words: Vec<OsString>,
    stdin: Vec<u8>,
}

impl Cmd {
    pub(super) fn new(spot: Spot, program: &OsStr) -> Self {
        Self { spot, words: vec![program.into()], stdin: Vec::new() }
    }

    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.words.push(arg.as_ref().into());
        self
    }

    pub fn args(self, args: &[&str]) -> Self {
        args.iter().fold(self, Self::arg)
    }

    pub fn env(self, name: &str, value: impl AsRef<OsStr>) -> Self {
        Self { spot: self.spot.env(name, value), ..self }
    }

    pub fn unset(self, name: &str) -> Self {
        Self { spot: self.spot.unset(name), ..self }
    }

    pub fn cwd(self, dir: impl AsRef<Path>) -> Self {
        Self { spot: self.spot.cd(dir), ..self }
    }

    pub fn stdin(self, bytes: impl AsRef<[u8]>) -> Self {
        Self { stdin: bytes.as_ref().into(), ..self }
    }

    /// Runs it; it must succeed.
    #[track_caller]
    pub fn ok(self) -> Ran {
        self.run().exits(0)
    }

    /// Runs it; it must not succeed.
    #[track_caller]
    pub fn fails(self) -> Ran {
        let ran = self.run();
        assert!(ran.code != 0, "expected a failure\n{ran}");
        ran
    }

    /// Runs it, whatever comes of it.
    #[track_caller]
    pub fn run(self) -> Ran {
        self.start().wait()
    }

    /// Starts it and returns at once.
    #[track_caller]
    pub fn spawn(self) -> Running {
        self.spot.world.expect_residents();
        self.start()
    }

    /// The plain command, for a test that needs its own pipes or a terminal.
    pub fn into_std(self) -> Command {
        self.spot.world.expect_residents();
        self.std()
    }

    fn std(&self) -> Command {
        assert!(self.spot.parent.is_none(), "a stand-in starts its own children");
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]).current_dir(&self.spot.dir);
        command.env_clear().envs(self.spot.world.environment());
        for (name, value) in &self.spot.changes {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command
    }

    /// A line that turns a shell which has the world's environment into this command.
    pub(super) fn exec_line(&self) -> String {
        let mut line = format!("cd {} || exit;", quote(&self.spot.dir));
        for (name, value) in &self.spot.changes {
            line += &match value {
                Some(value) => format!(" export {name}={};", quote(value)),
                None => format!(" unset {name};"),
            };
        }
        format!("{line} exec {self}")
    }

    // Files rather than pipes: nothing has to drain them, and a daemon cannot hold them open.
    #[track_caller]
    fn start(self) -> Running {
        let world = self.spot.world.clone();
        let [stdin, stdout, stderr] = ["in", "out", "err"].map(|kind| world.scratch_file(kind));
        fs::write(&stdin, &self.stdin).unwrap();
        let (pid, owner) = match &self.spot.parent {
            Some(orders) => {
                let [stdin, stdout, stderr] = [&stdin, &stdout, &stderr].map(quote);
                let line = format!("({}) <{stdin} >{stdout} 2>{stderr}", self.exec_line());
                (orders.start(&line), Owner::StandIn(orders.clone()))
            }
            None => {
                let mut command = self.std();
                command.stdin(File::open(&stdin).unwrap());
                command.stdout(File::create(&stdout).unwrap());
                command.stderr(File::create(&stderr).unwrap());
                let child = command.spawn().unwrap_or_else(|error| panic!("{self}: {error}"));
                (child.id(), Owner::Test(child))
            }
        };
        let (command, process) = (self.to_string(), Process::find(pid));
        Running { command, pid, process, owner, stdout, stderr, world }
    }
}

impl fmt::Display for Cmd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.words.iter().map(quote).collect::<Vec<_>>().join(" "))
    }
}

/// One word for `sh`.
pub(super) fn quote(word: impl AsRef<OsStr>) -> String {
    shlex::try_quote(&word.as_ref().to_string_lossy()).expect("no NUL in a word").into_owned()
}

/// A command that has started. If it is never waited for, it ends with its world.
pub struct Running {
    command: String,
    pid: u32,
    /// `None` if it ended before it could be looked at.
    process: Option<Process>,
    owner: Owner,
    stdout: PathBuf,
    stderr: PathBuf,
    world: World,
}

enum Owner {
    Test(Child),
    StandIn(Arc<Orders>),
}

impl Running {
    pub fn pid(&self) -> u32 {
        self.pid
    }

    pub fn is_running(&self) -> bool {
        self.process.as_ref().is_some_and(Process::is_alive)
    }

    pub fn signal(&self, signal: Signal) {
        self.process.iter().for_each(|process| world::signal(process, signal));
    }

    /// What it has printed so far.
    pub fn stdout(&self) -> String {
        lossy(&self.stdout)
    }

    pub fn stderr(&self) -> String {
        lossy(&self.stderr)
    }

    pub fn kill(self) -> Ran {
        self.signal(Signal::SIGKILL);
        self.wait()
    }

    #[track_caller]
    pub fn wait(self) -> Ran {
        if poll(PATIENCE, || (!self.is_running()).then_some(())).is_none() {
            self.world.expect_residents();
            panic!("it never ended\n{}", self.kill());
        }
        let code = match self.owner {
            Owner::StandIn(orders) => orders.status_of(self.pid),
            Owner::Test(mut child) => {
                let status = child.wait().unwrap();
                status.code().unwrap_or_else(|| 128 + status.signal().unwrap())
            }
        };
        Ran {
            command: self.command,
            code,
            stdout: lossy(&self.stdout),
            stderr: lossy(&self.stderr),
        }
    }
}

fn lossy(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}

/// A command that has ended. Each check shows all of it on failure, and returns it for the next.
#[derive(Clone, Debug)]
pub struct Ran {
    command: String,
    /// The exit status, or 128 plus the signal.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert!(self.code == code, "expected exit status {code}\n{self}");
        self
    }

    /// All of stdout, but for its last newline.
    #[track_caller]
    pub fn out_is(self, text: &str) -> Self {
        let bare = |text: &'_ str| text.strip_suffix('\n').unwrap_or(text).to_owned();
        assert!(bare(&self.stdout) == bare(text), "expected stdout to be {text:?}\n{self}");
        self
    }

    #[track_caller]
    pub fn out_has(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "expected {text:?} on stdout\n{self}");
        self
    }

    #[track_caller]
    pub fn out_lacks(self, text: &str) -> Self {
        assert!(!self.stdout.contains(text), "expected no {text:?} on stdout\n{self}");
        self
    }

    #[track_caller]
    pub fn err_has(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "expected {text:?} on stderr\n{self}");
        self
    }

    #[track_caller]
    pub fn err_lacks(self, text: &str) -> Self {
        assert!(!self.stderr.contains(text), "expected no {text:?} on stderr\n{self}");
        self
    }

    #[track_caller]
    pub fn silent(self) -> Self {
        assert!(self.stdout.is_empty() && self.stderr.is_empty(), "expected no output\n{self}");
        self
    }

    pub fn lines(&self) -> Vec<&str> {
        self.stdout.lines().collect()
    }

    /// Field `index` of the first result line with this code, as in `field("NOTE_APPENDED", 0)`.
    #[track_caller]
    pub fn field(&self, code: &str, index: usize) -> String {
        let fields =
            self.stdout.lines().find_map(|line| line.strip_prefix(code)?.strip_prefix(':'));
        let Some(field) = fields.and_then(|fields| fields.split('|').nth(index)) else {
            panic!("expected a {code} line with a field {index}\n{self}")
        };
        field.to_owned()
    }

    /// Stdout as one JSON document.
    #[track_caller]
    pub fn json(&self) -> Value {
        match serde_json::from_str(&self.stdout) {
            Ok(value) => value,
            Err(error) => panic!("expected JSON: {error}\n{self}"),
        }
    }
}

impl fmt::Display for Ran {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { command, code, stdout, stderr } = self;
        write!(f, "$ {command}\n-- exit status {code}\n-- stdout\n{stdout}-- stderr\n{stderr}")
    }
}
