use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use super::output::Output;
use crate::report::{IoContext, Result};
use crate::sessions::State;
use crate::store::Project;
use crate::sys::env;
use crate::ui::mcp;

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
    // A sandboxed agent could put its own `git` or `tmux` in a folder of the project that is on
    // `PATH`, such as `.venv/bin`, and this server would run it outside the sandbox. So the server
    // restarts itself with such folders removed from `PATH`.
    let safer = |project: &Project| env::search_path_outside(&[project.root(), project.worktree()]);
    if let Some(path) = project.as_ref().and_then(safer) {
        let program = std::env::current_exe().context("find", "taskpost")?;
        Err(Command::new(&program).arg("mcp").env("PATH", path).exec()).context("run", program)?
    }
    mcp::serve(State::locate()?, project).map(|()| ExitCode::SUCCESS)
}
