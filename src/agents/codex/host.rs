//! The Codex process that runs a hook: the shared daemon, or a Codex that runs by itself.

use std::path::{Path, PathBuf};

use crate::ops::delivery::Hosting;
use crate::sys::env;
use crate::sys::process::Process;

pub const NAME: &str = "codex";

/// A process that may be Codex, with the command line that tells how it runs.
pub struct Host {
    pub process: Process,
    arguments: Vec<String>,
}

impl Host {
    pub fn of(process: Process) -> Self {
        Self { arguments: process.arguments(), process }
    }

    /// Finds the Codex that ran this hook. Codex 0.177.4 runs hooks through the user's shell, and
    /// not every shell replaces itself with its last command, so Codex is the parent or the
    /// grandparent.
    pub fn find() -> Option<Self> {
        let parent = Self::of(Process::caller()?);
        if parent.is_codex() {
            return Some(parent);
        }
        let above = parent.process.lineage().into_iter().nth(1).map(Self::of);
        Some(above.filter(Self::is_codex).unwrap_or(parent))
    }

    pub fn program(&self) -> &str {
        self.arguments.first().map_or("", String::as_str)
    }

    pub fn is_codex(&self) -> bool {
        let name = Path::new(self.program()).file_name().unwrap_or_default();
        name.as_encoded_bytes().starts_with(NAME.as_bytes())
    }

    fn has(&self, word: &str) -> bool {
        self.arguments.iter().any(|argument| argument == word)
    }

    pub fn hosting(&self) -> Hosting {
        match (self.is_daemon(), self.is_app_server()) {
            (true, _) => Hosting::Client,
            (false, true) => Hosting::Shared,
            (false, false) => Hosting::Own,
        }
    }

    /// An app server runs the threads of the daemon's clients, or of an editor or the desktop app.
    pub fn is_app_server(&self) -> bool {
        self.has("app-server")
    }

    /// Only the shared daemon listens on a socket.
    pub fn is_daemon(&self) -> bool {
        self.is_app_server() && self.has("unix://")
    }

    /// Whether this Codex exits when its turn ends, as `codex exec` does. It cannot be woken: in
    /// Codex 0.177.4 it takes a queued message and exits without sending it.
    pub fn runs_once(&self) -> bool {
        ["exec", "e", "review"].into_iter().any(|word| self.has(word))
    }
}

/// Codex's own folder, as a hook's environment names it.
pub fn home() -> PathBuf {
    env::path("CODEX_HOME")
        .unwrap_or_else(|| std::env::home_dir().unwrap_or_default().join(".codex"))
}
