//! Finding out what Codex is doing in a turn.
//!
//! Codex 0.177.4 runs no hook when a turn fails, when it asks a question, or when a permission is
//! granted. Its transcript tells whether the turn is over, and its pane's title whether it waits
//! for the person. Both work with and without the daemon.

use std::fs;
use std::path::{Path, PathBuf};

use super::host::{Host, home};
use super::transcript;
use crate::gate::Activity;
use crate::mux::Pane;
use crate::report::{IoContext, IoError};
use crate::sessions::Session;

/// A file in the session's folder that contains the path of the latest turn's transcript.
const TRANSCRIPT: &str = "transcript";

/// What Codex 0.177.4 puts in its title while it waits for the person.
const WAITING: &str = "] Action Required";

pub fn remember_transcript(session: &Session, path: Option<&str>) -> Result<(), IoError> {
    let file = session.folder().join(TRANSCRIPT);
    fs::write(&file, path.unwrap_or_default()).context("write", file)
}

pub fn observe(session: &Session, pane: Option<&Pane>) -> Option<Activity> {
    let memory = &session.record.memory;
    if !memory.is_busy() {
        return None;
    }
    let path = fs::read_to_string(session.folder().join(TRANSCRIPT));
    if path.is_ok_and(|path| transcript::shows_an_ended_turn(&path)) {
        return Some(Activity::Idle);
    }
    match pane.and_then(Pane::title) {
        Some(title) if title.contains(WAITING) => Some(Activity::AwaitingPermission),
        _ if memory.activity == Activity::Working => Some(Activity::Working),
        Some(_) if has_the_usual_title(session) => Some(Activity::Working),
        _ => Some(Activity::Unknown),
    }
}

/// Whether the title would say so if Codex waited. An app server sets no title, and the person can
/// choose what a title has in it.
fn has_the_usual_title(session: &Session) -> bool {
    const SETTING: &str = "terminal_title";
    let process = session.key.process();
    let usual_home = || Some(Path::new(&process.variable("HOME")?).join(".codex"));
    let folder = process.variable("CODEX_HOME").map(PathBuf::from).or_else(usual_home);
    let config = fs::read_to_string(folder.unwrap_or_else(home).join("config.toml"));
    !config.is_ok_and(|config| config.contains(SETTING))
        && !process.arguments().iter().any(|argument| argument.contains(SETTING))
        && !Host::of(process.clone()).is_app_server()
}
