//! What taskpost's hooks are doing, so that a test can wait for that instead of the clock.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::{Place, World, wait_until};

impl World {
    /// How many hooks sleep in a pause. Each has its session's pause FIFO open, and the tool call
    /// that it was asked about cannot run before it answers.
    pub fn paused_calls(&self) -> usize {
        let fifos = self.session_files("new/paused");
        let is_paused = |pid: &u32| fifos.iter().any(|fifo| self.has_open(*pid, fifo));
        self.running_hooks().into_iter().filter(is_paused).count()
    }

    /// Waits until no hook runs. Codex is woken by a hook process, so this covers its wakes too.
    #[track_caller]
    pub fn wait_for_hooks_to_end(&self) {
        wait_until("every hook to end", || self.running_hooks().is_empty());
    }

    /// When a session's bell last rang, if one ever did. Every wake begins with a ring.
    #[track_caller]
    pub fn last_ring(&self) -> Option<SystemTime> {
        // Codex's bell is written by the hook process that the sender leaves running.
        self.wait_for_hooks_to_end();
        let rung = |bell: &PathBuf| bell.metadata().unwrap().modified().unwrap();
        self.session_files("bell").iter().map(rung).max()
    }

    fn running_hooks(&self) -> Vec<u32> {
        let is_hook = |words: &[String]| match words {
            [program, ..] if program.ends_with("taskpost-hook") => true,
            [program, verb, ..] => program.ends_with("taskpost") && verb == "hook",
            _ => false,
        };
        let hooks = self.residents().into_iter().filter(|process| is_hook(&process.arguments()));
        hooks.map(|process| process.pid).collect()
    }

    /// The file of this name in each session's folder that has one.
    fn session_files(&self, name: &str) -> Vec<PathBuf> {
        let sessions = fs::read_dir(self.state_dir().join("sessions")).unwrap();
        let files = sessions.map(|session| session.unwrap().path().join(name));
        files.filter(|file| file.exists()).collect()
    }

    fn has_open(&self, pid: u32, file: &Path) -> bool {
        if cfg!(target_os = "macos") {
            let lsof = self.cmd("/usr/sbin/lsof", &["-t", "-a", "-p", &pid.to_string()]);
            return !lsof.arg(file).run().stdout.is_empty();
        }
        // The process may end at any moment, and then has nothing open.
        let mut open = fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
        open.any(|descriptor| fs::read_link(descriptor.path()).is_ok_and(|target| target == file))
    }
}
