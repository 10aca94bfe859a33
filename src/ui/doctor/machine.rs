//! Checks the programs that taskpost runs, and its local state folder.

use std::process::Command;
use std::time::Duration;

use nix::unistd::{AccessFlags, access};

use super::diagnosis::Diagnosis;
use crate::mux::Server;
use crate::sessions::State;
use crate::sys::command::output_within;

/// The first version of git that has `core.fsync`, without which a commit is not synced to disk.
const DURABLE_GIT: [u32; 2] = [2, 36];

/// How long a program may take to print its version, so that a hung one cannot hang `doctor`.
const TIME_LIMIT: Duration = Duration::from_secs(5);

pub fn examine(state: &State) -> Vec<Diagnosis> {
    let mut diagnoses = vec![git(), tmux(), state_folder(state)];
    if which::which("taskpost").is_err() {
        let text = "taskpost is not on PATH, so agents cannot run the commands that notes suggest";
        diagnoses.push(Diagnosis::notice("path", text, "add its folder to PATH"));
    }
    diagnoses
}

fn git() -> Diagnosis {
    let Some(version) = version_of("git", "--version") else {
        return Diagnosis::problem("git", "not found", "install git");
    };
    let numbers = version.split(['.', ' ']).filter_map(|part| part.parse::<u32>().ok());
    if numbers.lt(DURABLE_GIT) {
        let [major, minor] = DURABLE_GIT;
        let text = format!("{version} cannot sync its commits to disk");
        return Diagnosis::problem("git", text, format!("install git {major}.{minor} or later"));
    }
    Diagnosis::fine("git", version)
}

fn tmux() -> Diagnosis {
    let Some(version) = version_of("tmux", "-V") else {
        let text = "not found; notes still arrive, but panes cannot be found or targeted";
        return Diagnosis::notice("tmux", text, "install tmux");
    };
    match Server::current().panes() {
        Ok(_) => Diagnosis::fine("tmux", version),
        Err(error) => Diagnosis::failed("tmux", &error.into()),
    }
}

fn state_folder(state: &State) -> Diagnosis {
    let root = state.root();
    let nearest = root.ancestors().find(|folder| folder.exists());
    if nearest.is_some_and(|folder| folder.is_dir() && access(folder, AccessFlags::W_OK).is_ok()) {
        return Diagnosis::fine("state", root.display().to_string());
    }
    let fix = "set TASKPOST_STATE_DIR to a folder of yours; inside a sandbox, use the MCP tools";
    Diagnosis::problem("state", format!("{} cannot be written", root.display()), fix)
}

fn version_of(program: &str, flag: &str) -> Option<String> {
    let output = output_within(Command::new(program).arg(flag), TIME_LIMIT).ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().into())
}
