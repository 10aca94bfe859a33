//! Where the home folder, taskpost's programs and the ledger are on this machine.

use std::path::PathBuf;

use super::error::InstallError;
use crate::report::{IoContext, Result};
use crate::sessions::State;
use crate::store::Project;
use crate::sys::env;

pub const PROGRAM: &str = "taskpost";
pub const HOOK_PROGRAM: &str = "taskpost-hook";

/// The paths that a [`super::Plan`] is built from.
#[derive(Clone, Debug)]
pub struct Locations {
    pub home: PathBuf,
    /// The absolute path of `taskpost`.
    pub taskpost: String,
    /// The absolute path of `taskpost-hook`, which takes the arguments of `taskpost hook`.
    pub hook: String,
    /// The checkout that the command runs in, if any.
    pub project: Option<PathBuf>,
    /// The record of earlier installs.
    pub(super) ledger: PathBuf,
}

impl Locations {
    pub fn locate() -> Result<Self> {
        let home =
            std::env::home_dir().filter(|home| home.is_absolute()).ok_or(InstallError::NoHome)?;
        let running = std::env::current_exe().and_then(std::fs::canonicalize);
        let running = running.context("locate", PROGRAM)?;
        // Prefer a symlink on the `PATH` to the program's real path. A package manager's link
        // survives an upgrade, but the versioned folder that it points into does not.
        let link = which::which(PROGRAM).ok().filter(|link| {
            link.is_absolute()
                && link.canonicalize().is_ok_and(|target| target == running)
                && link.with_file_name(HOOK_PROGRAM).exists()
        });
        let taskpost = link.unwrap_or(running);
        let text =
            |path: PathBuf| path.to_str().map(String::from).ok_or(InstallError::OddPath(path));
        Ok(Self {
            home,
            ledger: State::locate()?.root().join("install/ledger.json"),
            hook: text(taskpost.with_file_name(HOOK_PROGRAM))?,
            taskpost: text(taskpost)?,
            project: Project::current().ok().map(|project| project.worktree().into()),
        })
    }

    /// Fails if hooks that name [`Locations::hook`] could not run.
    pub fn check_hook(&self) -> Result<()> {
        which::which(&self.hook).map_err(|_| InstallError::NoHookProgram(self.hook.clone()))?;
        Ok(())
    }

    /// The folder that `variable` names, else `default` under the home folder.
    pub fn folder(&self, variable: &str, default: &str) -> PathBuf {
        env::path(variable).unwrap_or_else(|| self.home.join(default))
    }
}
