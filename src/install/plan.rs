//! What an adapter tells the installer.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::edit::Edit;
use super::error::Fault;
use crate::report::{IoContext, Result};
use crate::sessions::State;
use crate::store::Project;
use crate::sys::env;

pub const PROGRAM: &str = "taskpost";
pub const HOOK_PROGRAM: &str = "taskpost-hook";

/// Where things are on this machine.
#[derive(Clone, Debug)]
pub struct Site {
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

impl Site {
    pub fn locate() -> Result<Self> {
        let home = std::env::home_dir().filter(|home| home.is_absolute()).ok_or(Fault::NoHome)?;
        let running = std::env::current_exe().and_then(std::fs::canonicalize);
        let running = running.context("locate", PROGRAM)?;
        // A package manager's link outlives an upgrade; the versioned folder behind it does not.
        let link = which::which(PROGRAM).ok().filter(|link| {
            link.is_absolute()
                && link.canonicalize().is_ok_and(|target| target == running)
                && link.with_file_name(HOOK_PROGRAM).exists()
        });
        let taskpost = link.unwrap_or(running);
        let text = |path: PathBuf| path.to_str().map(String::from).ok_or(Fault::OddPath(path));
        Ok(Self {
            home,
            ledger: State::locate()?.root().join("install/ledger.json"),
            hook: text(taskpost.with_file_name(HOOK_PROGRAM))?,
            taskpost: text(taskpost)?,
            project: Project::current().ok().map(|project| project.worktree().into()),
        })
    }

    /// Fails if hooks that name [`Site::hook`] could not run.
    pub fn check_hook(&self) -> Result<()> {
        which::which(&self.hook).map_err(|_| Fault::NoHookProgram(self.hook.clone()))?;
        Ok(())
    }

    /// The folder that `variable` names, else `default` under the home folder.
    pub fn folder(&self, variable: &str, default: &str) -> PathBuf {
        env::path(variable).unwrap_or_else(|| self.home.join(default))
    }
}

/// All that one agent needs. Whatever an earlier plan had and this one lacks is taken out.
#[derive(Clone, Debug)]
#[must_use]
pub struct Plan {
    present: bool,
    pub(super) edits: Vec<(PathBuf, Edit)>,
    steps: Vec<String>,
}

impl Plan {
    /// The agent counts as present if `program` is on the `PATH` or its `folder` exists.
    pub fn new(program: &str, folder: &Path) -> Self {
        let present = folder.is_dir() || which::which(program).is_ok();
        Self { present, edits: Vec::new(), steps: Vec::new() }
    }

    /// A file that is taskpost's alone, such as a plugin.
    pub fn file(self, file: impl Into<PathBuf>, text: impl Into<String>) -> Self {
        self.edit(file, Edit::File { text: text.into() })
    }

    /// An item at the end of the list at `keys` in a JSON file, where it then keeps its place.
    ///
    /// An item that holds a `command` which runs our hook is known again by that, wherever the
    /// program is and whatever else has changed, so a list takes one such item for an agent.
    /// Any other item is known by its value.
    pub fn json_item(self, file: impl Into<PathBuf>, keys: &[&str], item: Value) -> Self {
        self.edit(file, Edit::JsonItem { keys: owned(keys), item })
    }

    /// The table at `keys` in a TOML file. `fields` is an object, with no nulls.
    pub fn toml_table(self, file: impl Into<PathBuf>, keys: &[&str], fields: Value) -> Self {
        self.edit(file, Edit::TomlTable { keys: owned(keys), fields })
    }

    /// Lines between two marks, at the end of a file in which `#` starts a comment.
    pub fn text_block(self, file: impl Into<PathBuf>, lines: impl Into<String>) -> Self {
        self.edit(file, Edit::Block { lines: lines.into() })
    }

    /// A `SKILL.md`. `rivals` are the other files, the project's included, in which the agent
    /// would find a skill of that name. Unless asked, ours gives way to someone else's in any.
    pub fn skill(
        self,
        file: impl Into<PathBuf>,
        text: impl Into<String>,
        rivals: impl IntoIterator<Item = PathBuf>,
    ) -> Self {
        self.edit(file, Edit::Skill { text: text.into(), rivals: rivals.into_iter().collect() })
    }

    /// Something that only the person can do, such as trusting the hooks.
    pub fn step(mut self, sentence: impl Into<String>) -> Self {
        self.steps.push(sentence.into());
        self
    }

    pub fn is_present(&self) -> bool {
        self.present
    }

    pub fn steps(&self) -> &[String] {
        &self.steps
    }

    fn edit(mut self, file: impl Into<PathBuf>, edit: Edit) -> Self {
        self.edits.push((file.into(), edit));
        self
    }
}

fn owned(keys: &[&str]) -> Vec<String> {
    keys.iter().map(|&key| key.into()).collect()
}
