//! The Codex process that runs a hook: the shared daemon, or a Codex that runs by itself.

use std::path::{Path, PathBuf};

use crate::sys::env;
use crate::sys::process::Process;

pub const NAME: &str = "codex";

/// The Codex process that runs a hook.
pub struct Host {
    pub process: Process,
    arguments: Vec<String>,
}

impl Host {
    pub fn of(process: Process) -> Self {
        Self { arguments: process.arguments(), process }
    }

    /// Hooks are run by the user's shell, and not every shell makes way for its last command.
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

    /// An editor's own app server has no socket, and is a session like an embedded one.
    pub fn is_daemon(&self) -> bool {
        self.has("app-server") && self.has("unix://")
    }

    /// It ends with its turn, and would drop a queued message.
    pub fn runs_once(&self) -> bool {
        ["exec", "e", "review"].into_iter().any(|word| self.has(word))
    }
}

/// Codex's own folder, as a hook's environment names it.
pub fn home() -> PathBuf {
    env::path("CODEX_HOME")
        .unwrap_or_else(|| std::env::home_dir().unwrap_or_default().join(".codex"))
}
