//! Confining a git that runs for a sandboxed agent, which can write the work trees and most of
//! `.git`.
//!
//! That git runs outside the sandbox, so it must run no program and write no file of the agent's
//! choosing. `.git/config` is trusted, because sandboxes keep it read-only. The filters and merge
//! drivers that it defines are still not run, since the agent selects them in `.gitattributes` and
//! they are often scripts in the work tree.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::error::GitError;
use super::repo::{Repo, common_dir_of};
use crate::sys::command::output_within;
use crate::sys::env;

/// Turns off the file system monitor and everything that enters a submodule. Otherwise git could
/// run a program, or read a submodule's settings, that the agent has put in the work tree.
const SETTINGS: [&str; 6] = [
    "core.fsmonitor=false",
    "submodule.recurse=false",
    "fetch.recurseSubmodules=no",
    "push.recurseSubmodules=no",
    "diff.ignoreSubmodules=dirty",
    "status.submoduleSummary=false",
];

/// An environment variable that is set to the empty string, to blank settings with `--config-env`.
/// That option takes any key, whereas `-c` would split a key that contains `=`.
const EMPTY: &str = "TASKPOST_EMPTY";

/// The entries of a git folder that may be symlinks. People do link them, and the git commands that
/// run confined do not write to them.
const MAY_BE_LINKS: [&str; 3] = ["config", "hooks", "info"];

/// Makes confined git commands for one repository.
#[derive(Clone, Debug, Default)]
pub struct Confinement {
    /// The filters and merge drivers that the repository's own settings define, such as
    /// `filter.crypt`. They are read once, for the first command.
    drivers: Arc<OnceLock<BTreeSet<String>>>,
}

impl Confinement {
    /// Returns a confined git command, built on the unconfined one that `plain` makes. The first
    /// call runs git to read the repository's settings, and waits at most `limit` for that.
    pub fn command(
        &self,
        repo: &Repo,
        plain: impl Fn() -> Command,
        limit: Duration,
    ) -> Result<Command, GitError> {
        check(repo)?;
        let main = repo.common_dir.parent().filter(|_| repo.common_dir.ends_with(".git"));
        let path = env::search_path_outside(&[&repo.work_tree, main.unwrap_or(&repo.common_dir)]);
        let pinned = || {
            let mut command = plain();
            command.envs(path.iter().map(|path| ("PATH", path)));
            command.args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
            command.env("GIT_DIR", &repo.git_dir).env("GIT_WORK_TREE", &repo.work_tree);
            command.env("GIT_COMMON_DIR", &repo.common_dir).env(EMPTY, "");
            command
        };
        if self.drivers.get().is_none() {
            let _ = self.drivers.set(own_drivers(pinned(), limit)?);
        }
        let mut command = pinned();
        for driver in self.drivers.get().into_iter().flatten() {
            let is_filter = driver.starts_with("filter.");
            let keys: &[_] =
                if is_filter { &["clean", "smudge", "process", "required"] } else { &["driver"] };
            command.args(keys.iter().map(|key| format!("--config-env={driver}.{key}={EMPTY}")));
        }
        Ok(command)
    }

    /// The names of the filters that are turned off. The list is empty until [`Self::command`] has
    /// run.
    pub fn skipped_filters(&self) -> Vec<&str> {
        self.drivers
            .get()
            .into_iter()
            .flatten()
            .filter_map(|it| it.strip_prefix("filter."))
            .collect()
    }
}

/// Lists the filters and merge drivers that the repository defines, as opposed to those in the
/// user's or the system's settings.
fn own_drivers(mut git: Command, limit: Duration) -> Result<BTreeSet<String>, GitError> {
    git.args(["config", "-z", "--show-scope", "--name-only", "--get-regexp"]);
    git.arg(r"^(filter\..*\.(clean|smudge|process)|merge\..*\.driver)$");
    let output = output_within(&mut git, limit).map_err(GitError::Unavailable)?;
    let listing = str::from_utf8(&output.stdout).ok();
    let listing = listing.filter(|_| matches!(output.status.code(), Some(0 | 1)));
    let fields: Vec<_> =
        listing.ok_or_else(|| GitError::failed("config", &output))?.split('\0').collect();
    let own = fields.chunks_exact(2).filter(|entry| matches!(entry[0], "local" | "worktree"));
    Ok(own.filter_map(|entry| Some(entry[1].rsplit_once('.')?.0.into())).collect())
}

/// Fails if git could be led to write outside the repository: one of its folders has become a
/// symlink, the `commondir` file names another folder, or a symlink has appeared where git writes.
///
/// Setting `GIT_COMMON_DIR` is not enough. Git 2.47 still finds branches through the `commondir`
/// file, and it follows symlinks when it writes.
pub fn check(Repo { work_tree, git_dir, common_dir }: &Repo) -> Result<(), GitError> {
    let has_moved = |path: &&PathBuf| path.canonicalize().ok().as_ref() != Some(*path);
    let link = |top: &PathBuf| {
        (link_in(top, false).or_else(|| link_in(&top.join("objects"), false)))
            .or_else(|| ["refs", "logs"].iter().find_map(|tree| link_in(&top.join(tree), true)))
    };
    let redirected = ([work_tree, git_dir, common_dir].into_iter().find(has_moved).cloned())
        .or_else(|| (common_dir_of(git_dir) != *common_dir).then(|| git_dir.join("commondir")))
        .or_else(|| BTreeSet::from([git_dir, common_dir]).into_iter().find_map(link));
    redirected.map_or(Ok(()), |path| Err(GitError::Redirected(path)))
}

/// Finds a symlink in `folder`, or with `deep` at any depth below it. Without `deep`, the names in
/// [`MAY_BE_LINKS`] are allowed.
fn link_in(folder: &Path, deep: bool) -> Option<PathBuf> {
    fs::read_dir(folder).ok()?.flatten().find_map(|entry| {
        let kind = entry.file_type().ok()?;
        if kind.is_symlink()
            && (deep || !MAY_BE_LINKS.iter().any(|name| entry.file_name() == *name))
        {
            return Some(entry.path());
        }
        (deep && kind.is_dir()).then(|| link_in(&entry.path(), deep))?
    })
}
