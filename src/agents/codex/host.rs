//! The Codex process that runs a hook: the shared daemon, or a Codex that runs by itself.

use std::path::{Path, PathBuf};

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

    /// Whether this is the shared daemon. An app server that an editor starts for itself listens on
    /// no socket, and counts as a session just as an embedded Codex does.
    pub fn is_daemon(&self) -> bool {
        self.has("app-server") && self.has("unix://")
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
