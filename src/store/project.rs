//! A repository's task data, and the caller's place in that repository.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::discover::{self, NoRepository};
use super::error::{NoTaskData, UnusableFile};
use crate::aitasks::TaskLocks;
use crate::git::{Git, Repo, checkout_around, checkout_at};
use crate::model::{DATA_FOLDER, Layout, SETUP_MARK};
use crate::report::{IoContext, Result};
use crate::sys::env;
use crate::sys::fs::if_found;

/// Inside [`Repo::taskpost_folder`].
pub const SYNC_FOLDER: &str = "sync";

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
                .or_else(|| checkout_around(&root)),
            data: checkout_at(&root.join(DATA_FOLDER)),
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
        let own = folder.canonicalize().ok().and_then(|folder| checkout_around(&folder));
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
        if self.data_checkout().is_some() { Layout::Branch } else { Layout::BesideCode }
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
        checked_folder(&self.data_top(), relative)
    }

    /// Where a write to the task data is recorded until it is committed.
    pub fn taskpost_folder(&self) -> Option<PathBuf> {
        self.data_git().ok().map(|git| git.repo().taskpost_folder())
    }

    /// Where an exchange with the remote keeps its working files.
    pub(super) fn sync_folder(&self) -> Result<PathBuf> {
        Ok(self.data_git()?.repo().taskpost_folder().join(SYNC_FOLDER))
    }

    pub fn has_tasks(&self) -> bool {
        self.data_top().join(&self.task_dir).is_dir()
    }

    pub fn require_tasks(&self) -> Result<(), NoTaskData> {
        self.has_tasks().then_some(()).ok_or(NoTaskData)
    }

    /// Whether `taskpost init` made the task data, so that no aitasks is at work here.
    pub fn is_standalone(&self) -> bool {
        self.data_top().join(&self.task_dir).join(SETUP_MARK).exists()
    }

    pub fn task_locks(&self) -> TaskLocks {
        TaskLocks::new(self.root_git().ok(), self.is_standalone())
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
        let since = || checkout_at(&self.root.join(DATA_FOLDER));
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

/// The absolute path of `folder` below `top`. A link on the way is refused, because a cloned
/// repository could use one to make taskpost read or write files anywhere.
pub fn checked_folder(top: &Path, folder: &Path) -> Result<PathBuf> {
    let path = top.join(folder);
    let physical = if_found(path.canonicalize()).context("find", &path)?;
    if physical.is_some_and(|physical| physical != path || !path.starts_with(top)) {
        return Err(UnusableFile::NotPlain(folder.into()).into());
    }
    Ok(path)
}
