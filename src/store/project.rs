//! A repository's task data, and the caller's place in that repository.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::discover::{self, NoRepository};
use super::error::{NoTaskData, UnusableFile};
use crate::aitasks::TaskLocks;
use crate::git::{Git, Repo, checkout_around, checkout_at};
use crate::model::{DATA_FOLDER, Layout, SETUP_FILE};
use crate::report::{IoContext, Result};
use crate::sys::env;
use crate::sys::fs::if_found;

/// The folder for an exchange's working files, inside [`Repo::taskpost_folder`].
pub const SYNC_FOLDER: &str = "sync";

/// Where a repository's task data and checkouts are. Symlinks are resolved once, at discovery, so a
/// link that changes later cannot redirect a `Project` that was saved with a session.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Project {
    root: PathBuf,
    /// The caller's checkout.
    own: Option<Repo>,
    /// The checkout that the root lies in.
    code: Option<Repo>,
    /// The checkout of the data branch.
    data: Option<Repo>,
    /// This folder and `archived_dir` are relative to the root.
    task_dir: PathBuf,
    archived_dir: PathBuf,
    /// Whether git runs for a sandboxed agent. See [`Self::confined`].
    #[serde(skip)]
    confined: bool,
}

impl Project {
    /// The project that `cwd` lies in, which need not have task data yet. Starts no program.
    pub fn discover(cwd: &Path) -> Result<Self> {
        Self::with_folders(cwd, env::path("TASK_DIR"), env::path("ARCHIVED_DIR"))
    }

    /// Another project, at a root that is registered with aitasks. The caller's `TASK_DIR` and
    /// `ARCHIVED_DIR` do not apply to it.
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
        // Ignore a data checkout that is not a worktree of this repository. An agent in an earlier
        // session may have pointed the data folder at a repository whose settings it controls.
        let data = self.data.clone().filter(|data| self.is_own_worktree(data));
        Self { confined: true, data, ..self.clone() }
    }

    /// This project, with the checkout around `folder` as the caller's own. That is the checkout
    /// whose code the caller's notes refer to.
    #[must_use]
    pub fn seen_from(&self, folder: &Path) -> Self {
        let own = folder.canonicalize().ok().and_then(|folder| checkout_around(&folder));
        Self { own, ..self.clone() }
    }

    /// This project for an agent that now works in `folder`. `None` unless that is in a checkout of
    /// the same repository: an agent can make a repository of its own anywhere it can write, and
    /// git must never be run in that.
    pub fn entered(&self, folder: &Path) -> Option<Self> {
        let moved = self.seen_from(folder);
        let (known, Repo { git_dir, common_dir, .. }) = (self.code.as_ref()?, moved.own.as_ref()?);
        let is_registered =
            git_dir == common_dir || git_dir.starts_with(common_dir.join("worktrees"));
        let is_code = !moved.worktree().ends_with(DATA_FOLDER);
        (*common_dir == known.common_dir && is_registered && is_code).then_some(moved)
    }

    /// The folder that contains the task data, usually the top of the main checkout. It identifies
    /// the project.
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

    /// The physical folder that contains `aitasks/`: [`DATA_FOLDER`], or the root.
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

    /// The physical path of a folder in the task data. Fails if a symlink is on the way.
    pub fn folder(&self, relative: &Path) -> Result<PathBuf> {
        checked_folder(&self.data_top(), relative)
    }

    /// The folder for intents and taskpost's other working files. `None` outside a repository.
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

    /// Whether `taskpost init` made the task data, which means that aitasks is not in use here.
    pub fn is_standalone(&self) -> bool {
        self.data_top().join(&self.task_dir).join(SETUP_FILE).exists()
    }

    pub fn task_locks(&self) -> TaskLocks {
        TaskLocks::new(self.root_git().ok(), self.is_standalone())
    }

    /// Git in the checkout where task data is committed. On the data branch it runs no git hooks.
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

    /// Whether `data` is a linked worktree of this project's repository, in the expected place.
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
