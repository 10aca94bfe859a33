use std::env;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use super::Output;
use crate::error::{IoContext, Result};
use crate::live::State;
use crate::mcp;
use crate::store::Project;

/// Serve taskpost's tools to an agent, by MCP on stdin and stdout
///
/// `taskpost install` registers it with each agent. Its tools are send, show, acknowledge, claim,
/// find_tasks and status. They work when the agent's shell is in a sandbox, and none can steer.
#[derive(clap::Args)]
#[command(after_help = "Example, in the settings of any other MCP client:
  {\"command\": \"taskpost\", \"args\": [\"mcp\"]}")]
pub struct Args {}

pub fn run(Args {}: Args, _: &Output) -> Result<ExitCode> {
    let project = Project::current().ok();
    if let Some(path) = project.as_ref().and_then(path_without) {
        let program = env::current_exe().context("find", "taskpost")?;
        Err(Command::new(&program).arg("mcp").env("PATH", path).exec()).context("run", program)?
    }
    mcp::serve(State::locate()?, project).map(|()| ExitCode::SUCCESS)
}

/// A `PATH` without the project's own folders, if it has any. In one such as `.venv/bin`, a
/// sandboxed agent could put a `git` for this server to run.
fn path_without(project: &Project) -> Option<OsString> {
    let is_the_agents = |folder: &PathBuf| {
        let is_inside = |folder: &PathBuf| {
            folder.starts_with(project.root()) || folder.starts_with(project.worktree())
        };
        folder.is_relative()
            || is_inside(folder)
            || folder.canonicalize().is_ok_and(|it| is_inside(&it))
    };
    let (dropped, kept): (Vec<_>, Vec<_>) =
        env::split_paths(&env::var_os("PATH")?).partition(is_the_agents);
    // An empty `PATH` would mean the current folder.
    let kept = if kept.is_empty() { vec!["/usr/bin".into()] } else { kept };
    env::join_paths(kept).ok().filter(|_| !dropped.is_empty())
}
