//! A repository's task data, and the caller's place in that repository.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::discover::{self, NoRepository};
use super::intents;
use super::lookup::TaskIndex;
use super::task_file::{Shelf, TaskFile};
use crate::git::{Git, Repo};
use crate::model::TaskId;
use crate::report::{IoContext, Result};
use crate::sys::env;

/// The worktree of [`DATA_BRANCH`], in the root.
pub const DATA_FOLDER: &str = ".aitask-data";
pub const DATA_BRANCH: &str = "aitask-data";
/// Where aitasks keeps plans, beside the task folder.
pub const PLAN_DIR: &str = "aiplans";
/// In the task folder of a repository that `taskpost init` set up.
pub const SETUP_MARK: &str = "metadata/taskpost.yaml";

/// Where task data is committed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// On a branch of its own, checked out in [`DATA_FOLDER`].
    Branch,
    /// Beside the code, on whichever branch the root is on.
    Legacy,
}

/// Every path is physical and fixed at discovery, so a stored value stays what it was.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Project {
    root: PathBuf,
    /// The caller's checkout.
    own: Option<Repo>,
    /// The checkout that the root lies in.
    code: Option<Repo>,
    /// The checkout of the data branch.
    data: Option<Repo>,
    /// These two are relative to the root.
    task_dir: PathBuf,
    archived_dir: PathBuf,
    #[serde(skip)]
    confined: bool,
}

impl Project {
    /// The project that `cwd` lies in, which need not have task data yet. Starts no program.
    pub fn discover(cwd: &Path) -> Result<Self> {
        Self::with_folders(cwd, env::path("TASK_DIR"), env::path("ARCHIVED_DIR"))
    }

    /// Someone else's project, to which the caller's folder names do not apply.
    pub fn registered_at(root: &Path) -> Result<Self> {
        Self::with_folders(root, None, None)
    }

    fn with_folders(cwd: &Path, tasks: Option<PathBuf>, archived: Option<PathBuf>) -> Result<Self> {
        let cwd = cwd.canonicalize().context("find", cwd)?;
        let task_dir = tasks.unwrap_or_else(|| "aitasks".into());
        let archived_dir = archived.unwrap_or_else(|| "aitasks/archived".into());
        let (root, own) = discover::locate(&cwd, &task_dir)?;
        let relative = |dir: PathBuf| -> PathBuf {
            let dir = dir.strip_prefix(&root).or(dir.strip_prefix(".")).unwrap_or(&dir);
            dir.components().collect()
        };
        Ok(Self {
            code: (own.clone().filter(|own| own.work_tree == root))
                .or_else(|| discover::checkout_around(&root)),
            data: discover::checkout_at(&root.join(DATA_FOLDER)),
            task_dir: relative(task_dir),
            archived_dir: relative(archived_dir),
            root,
            own,
            confined: false,
        })
    }

    /// The project of the current folder.
    pub fn current() -> Result<Self> {
        Self::discover(Path::new("."))
    }

    /// This project for a caller that acts for a sandboxed agent: its git runs no program that
    /// the agent could have put in the repository.
    #[must_use]
    pub fn confined(&self) -> Self {
        // An earlier session may have pointed the data folder at a repository of its own making.
        let data = self.data.clone().filter(|data| self.is_own_worktree(data));
        Self { confined: true, data, ..self.clone() }
    }

    /// This project for a caller whose notes speak of the code in `folder`.
    #[must_use]
    pub fn seen_from(&self, folder: &Path) -> Self {
        let own = folder.canonicalize().ok().and_then(|folder| discover::checkout_around(&folder));
        Self { own, ..self.clone() }
    }

    /// The checkout that holds the task data. It identifies the repository.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The top of the caller's own checkout.
    pub fn worktree(&self) -> &Path {
        self.own.as_ref().map_or(&self.root, |own| &own.work_tree)
    }

    pub fn layout(&self) -> Layout {
        if self.data_checkout().is_some() { Layout::Branch } else { Layout::Legacy }
    }

    /// The physical folder that holds `aitasks/`: [`DATA_FOLDER`], or the root.
    pub fn data_top(&self) -> PathBuf {
        self.data_checkout().map_or_else(|| self.root.clone(), |data| data.work_tree)
    }

    /// The folder of open tasks, relative to the root and to [`Self::data_top`].
    pub fn task_dir(&self) -> &Path {
        &self.task_dir
    }

    pub fn archived_dir(&self) -> &Path {
        &self.archived_dir
    }

    /// The physical path of a folder of the task data, unless a link leads it elsewhere.
    pub fn folder(&self, relative: &Path) -> Result<PathBuf> {
        Shelf::of(self).checked_folder(relative)
    }

    /// Where a write to the task data is recorded until it is committed.
    pub fn journal_folder(&self) -> Option<PathBuf> {
        self.data_git().ok().map(|git| intents::folder_of(git.repo()))
    }

    pub fn has_tasks(&self) -> bool {
        self.data_top().join(&self.task_dir).is_dir()
    }

    /// Whether `taskpost init` made the task data, so that no aitasks is at work here.
    pub fn is_standalone(&self) -> bool {
        self.data_top().join(&self.task_dir).join(SETUP_MARK).exists()
    }

    /// Fails with [`super::TaskMissing`] if there is not exactly one such task.
    pub fn task(&self, id: &TaskId) -> Result<TaskFile> {
        TaskIndex::new(self).find(id)
    }

    /// Every task, archived ones too, in the order of their ids.
    pub fn tasks(&self) -> Result<Vec<TaskFile>> {
        TaskIndex::new(self).all()
    }

    /// Git where task data is committed.
    pub fn data_git(&self) -> Result<Git> {
        match self.data_checkout() {
            Some(data) => Ok(Git::new(data, self.confined).without_hooks()),
            None => self.root_git(),
        }
    }

    /// Git in the checkout that the root lies in.
    pub fn root_git(&self) -> Result<Git> {
        let code = self.code.clone().ok_or_else(|| NoRepository::Outside(self.root.clone()))?;
        Ok(Git::new(code, self.confined))
    }

    /// Git in the caller's own checkout, if there is one.
    pub fn worktree_git(&self) -> Option<Git> {
        self.own.clone().map(|own| Git::new(own, self.confined))
    }

    fn data_checkout(&self) -> Option<Repo> {
        // `init` may have run since discovery.
        let since = || discover::checkout_at(&self.root.join(DATA_FOLDER));
        self.data.clone().or_else(|| since().filter(|data| self.is_own_worktree(data)))
    }

    fn is_own_worktree(&self, data: &Repo) -> bool {
        self.code.as_ref().is_some_and(|Repo { common_dir: known, .. }| {
            data.work_tree == self.root.join(DATA_FOLDER)
                && data.common_dir == *known
                && data.git_dir.starts_with(known.join("worktrees"))
        })
    }
}
