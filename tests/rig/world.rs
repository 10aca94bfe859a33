//! A scratch home, and the end of everything that was started in it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use taskpost::internals::process::Process;
use tempfile::TempDir;

use super::wait::{PATIENCE, poll};
use super::{Place, RepoBuilder, Spot, Tmux};

/// Codex's sandbox may write under `/tmp`, and macOS's `$TMPDIR` is too long for a socket.
const SCRATCH: &str = "/var/tmp";

const GIT_CONFIG: &str = "\
[user]\nname = Tester\nemail = tester@example.com
[init]\ndefaultBranch = main
[maintenance]\nauto = false
";

/// The folder of the built `taskpost` and `taskpost-hook`, unless `TASKPOST_BIN_DIR` names another.
pub fn bin_dir() -> PathBuf {
    if let Some(folder) = taskpost::internals::env::path("TASKPOST_BIN_DIR") {
        return folder;
    }
    match option_env!("CARGO_BIN_EXE_taskpost") {
        Some(program) => Path::new(program).parent().unwrap().into(),
        // Cargo names no binaries to an example, but builds it in a folder below them.
        None => std::env::current_exe().unwrap().ancestors().nth(2).unwrap().into(),
    }
}

/// One user's machine. Everything made from it keeps it alive; with the last of them go its
/// files and its processes. As a [`Place`] it is the home folder.
#[derive(Clone)]
pub struct World(Arc<Scratch>);

struct Scratch {
    root: TempDir,
    janitor: Child,
    environment: BTreeMap<String, OsString>,
    serial: AtomicUsize,
    has_residents: AtomicBool,
    agent_slot: OnceLock<fs::File>,
}

impl World {
    pub fn new() -> Self {
        let scratch = fs::canonicalize(SCRATCH).unwrap();
        let root = tempfile::Builder::new().prefix("tp-").tempdir_in(scratch).unwrap();
        let folder = |name: &str| {
            let path = root.path().join(name);
            fs::create_dir(&path).unwrap();
            fs::set_permissions(&path, fs::Permissions::from_mode(0o700)).unwrap();
            path
        };
        folder("rig");
        let environment = [
            ("HOME", folder("home").into()),
            ("TMPDIR", folder("tmp").into()),
            ("TMUX_TMPDIR", folder("mux").into()),
            ("XDG_RUNTIME_DIR", folder("run").into()),
            ("PATH", search_path(folder("bin"))),
            ("SHELL", "/bin/bash".into()),
            ("LANG", if cfg!(target_os = "macos") { "en_US.UTF-8" } else { "C.UTF-8" }.into()),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
        ];
        let world = Self(Arc::new(Scratch {
            janitor: hire_janitor(root.path()),
            root,
            environment: environment.map(|(name, value)| (name.to_owned(), value)).into(),
            serial: AtomicUsize::new(0),
            has_residents: AtomicBool::new(false),
            agent_slot: OnceLock::new(),
        }));
        world.write(".gitconfig", GIT_CONFIG);
        world
    }

    /// Holds the home folder, the repositories and all else.
    pub fn root(&self) -> &Path {
        self.0.root.path()
    }

    pub fn home(&self) -> PathBuf {
        self.root().join("home")
    }

    /// `$TMPDIR`, where the task mutexes are.
    pub fn tmp(&self) -> PathBuf {
        self.root().join("tmp")
    }

    /// Where taskpost keeps local state by default. It makes the folder itself.
    pub fn state_dir(&self) -> PathBuf {
        self.home().join(".local/state/taskpost")
    }

    /// All that a command's environment holds, unless its [`Spot`] changes it.
    pub fn environment(&self) -> &BTreeMap<String, OsString> {
        &self.0.environment
    }

    /// Begins a repository in `root/name`.
    pub fn repo(&self, name: &str) -> RepoBuilder {
        RepoBuilder::new(self, name)
    }

    /// The server that plain `tmux` reaches in this world.
    pub fn tmux(&self) -> Tmux {
        self.tmux_named("default")
    }

    /// The server that `tmux -L name` reaches in this world.
    pub fn tmux_named(&self, name: &str) -> Tmux {
        Tmux::new(self, name)
    }

    /// Puts a shell script first on this world's `PATH`, such as a `tmux` that hangs.
    pub fn program(&self, name: &str, script: &str) -> PathBuf {
        let (text, path) = (self.scratch_file("program"), self.root().join("bin").join(name));
        fs::write(&text, format!("#!/bin/sh\n{script}\n")).unwrap();
        // Written by a child: a file that this process opened could still be open in another
        // test's fork, and would fail to run with "text file busy".
        let copied = Command::new("install").args(["-m", "755"]).args([&text, &path]).status();
        assert!(copied.unwrap().success());
        path
    }

    /// An unused path for the rig's own files.
    pub(super) fn scratch_file(&self, kind: &str) -> PathBuf {
        let serial = self.0.serial.fetch_add(1, Ordering::Relaxed);
        self.root().join(format!("rig/{serial}.{kind}"))
    }

    /// Notes that a process may outlive its command, so that the world looks for it at its end.
    pub fn expect_residents(&self) {
        self.0.has_residents.store(true, Ordering::Relaxed);
    }

    /// The lock that lets this world run real agents.
    pub(super) fn agent_slot(&self) -> &OnceLock<fs::File> {
        &self.0.agent_slot
    }

    /// Every living process that was started in this world.
    pub fn residents(&self) -> Vec<Process> {
        residents_of(self.root())
    }
}

impl Place for World {
    fn here(&self) -> Spot {
        Spot::new(self, self.home())
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if *self.has_residents.get_mut() {
            // A dying process may still start another, so look until none is found. It loses
            // its environment before it is gone, so those found earlier are kept.
            let mut residents = Vec::new();
            poll(PATIENCE, || {
                residents.retain(Process::is_alive);
                residents.extend(residents_of(self.root.path()));
                residents.iter().for_each(|process| signal(process, Signal::SIGKILL));
                residents.is_empty().then_some(())
            });
        }
        let _ = self.janitor.kill();
        let _ = self.janitor.wait();
    }
}

/// Ctrl-C runs no destructor, so a process outside the terminal's group waits to do their work.
fn hire_janitor(root: &Path) -> Child {
    let mut janitor = Command::new("/bin/sh");
    janitor.args(["-c", include_str!("janitor.sh"), "janitor"]).arg(root);
    janitor.env_clear().env("PATH", "/usr/bin:/bin").process_group(0);
    janitor.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

/// Daemons leave their parent and its process group, but keep the scratch home, which nothing
/// outside the world knows.
pub fn residents_of(root: &Path) -> Vec<Process> {
    let listing = Command::new("ps").args(["-A", "-o", "pid="]).output().expect("ps is installed");
    String::from_utf8_lossy(&listing.stdout)
        .split_whitespace()
        .filter_map(|pid| Process::find(pid.parse().ok()?))
        .filter(|process| process.variable("HOME").is_some_and(|h| Path::new(&h).starts_with(root)))
        .collect()
}

/// Signals a process unless it has ended, when its pid could be another's.
pub(super) fn signal(process: &Process, signal: Signal) {
    if process.is_alive() {
        let _ = kill(Pid::from_raw(process.pid.cast_signed()), signal);
    }
}

/// The developer's own `PATH` may hold agents or an older taskpost, so only git and tmux are
/// taken from it.
fn search_path(own: PathBuf) -> OsString {
    let tools = own.with_file_name("tools");
    fs::create_dir(&tools).unwrap();
    for tool in ["git", "tmux"] {
        let found = which::which(tool).unwrap_or_else(|_| panic!("no {tool}: run scripts/test"));
        std::os::unix::fs::symlink(found, tools.join(tool)).unwrap();
    }
    std::env::join_paths([own, bin_dir(), tools, "/usr/bin".into(), "/bin".into()]).unwrap()
}
