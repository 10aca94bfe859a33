//! The remote branch that task data is shared through, and fetching from and pushing to it.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::error::SyncError;
use crate::git::{Git, GitError, Reader};
use crate::model::{CommitId, DATA_BRANCH, Layout};
use crate::report::Result;
use crate::store::project::Project;

/// A sender waits for its push, so without this limit a remote that hangs would hang the sender.
const PUSH_LIMIT: Duration = Duration::from_secs(10);
/// Ends a fetch that hangs. It is longer than [`PUSH_LIMIT`], because a first fetch brings the
/// whole history.
const FETCH_LIMIT: Duration = Duration::from_secs(20);

/// Phrases in the error of a push when the remote branch has moved, or is being moved just then.
/// Such a push is worth trying again after a fetch.
const BEHIND: [&str; 4] =
    ["[rejected]", "cannot lock ref", "failed to update ref", "incorrect old value"];

#[derive(Clone, Debug)]
pub struct Upstream {
    /// Runs in the root's checkout where possible, because a remote's relative path is meant to
    /// start from there and not from the data worktree.
    git: Git,
    remote: String,
    /// The branch's full name on the remote.
    branch: String,
    /// The remote-tracking reference, which records where the remote branch was last seen.
    tracking: String,
}

pub enum Pushed {
    Yes,
    /// Another clone pushed first. The error is the one to report if the caller stops retrying.
    Behind(SyncError),
}

impl Upstream {
    /// `None` if the task data has no branch of its own, or that has no upstream on a remote.
    pub fn of(project: &Project) -> Result<Option<Self>> {
        if project.layout() == Layout::BesideCode {
            return Ok(None);
        }
        let reader = Reader::open(project.data_git()?);
        let Some(own) = reader.target_of("HEAD")? else { return Ok(None) };
        // A sandboxed agent may be able to switch the data worktree to another branch, and must not
        // get that branch pushed.
        if reader.git().is_confined() && short(&own) != DATA_BRANCH {
            return Ok(None);
        }
        let setting = |key| reader.setting(&format!("branch.{}.{key}", short(&own)));
        let (Some(remote), Some(branch)) = (setting("remote")?, setting("merge")?) else {
            return Ok(None);
        };
        let is_same_repository =
            |git: &Git| git.repo().common_dir == reader.git().repo().common_dir;
        let git =
            project.root_git().ok().filter(is_same_repository).unwrap_or(reader.git().clone());
        Ok((remote != ".").then(|| Self::new(git.without_hooks(), &remote, &branch)))
    }

    pub fn new(git: Git, remote: &str, branch: &str) -> Self {
        // `remote` may be a URL or a path, which cannot be part of a reference's name.
        let name = if remote.contains(':') || remote.starts_with(['/', '.']) {
            "taskpost"
        } else {
            remote
        };
        let tracking = format!("refs/remotes/{name}/{}", short(branch));
        Self { git, remote: remote.into(), branch: branch.into(), tracking }
    }

    pub fn tracking(&self) -> &str {
        &self.tracking
    }

    /// The lock files that git takes to update the remote-tracking reference.
    pub fn locks(&self) -> Vec<PathBuf> {
        let locked = [&self.tracking, "reftable/tables.list"];
        locked.map(|name| self.git.repo().common_dir.join(format!("{name}.lock"))).into()
    }

    /// Fetches the branch, and returns whether the remote has it.
    pub fn fetch(&self) -> Result<bool> {
        let refspec = format!("+{}:{}", self.branch, self.tracking);
        let alone = ["--no-tags", "--no-prune", "--no-write-fetch-head", "--no-recurse-submodules"];
        let args =
            [&["fetch", "-q", "--refmap="][..], &alone, &["--", &self.remote, &refspec]].concat();
        let fetch = || self.git.network(&args, FETCH_LIMIT);
        // The user's own fetch may have locked the tracking reference just then, so try once more.
        match fetch()
            .or_else(|error| if says(&error, &["cannot lock ref"]) { fetch() } else { Err(error) })
        {
            Ok(_) => Ok(true),
            Err(error) if says(&error, &["couldn't find remote ref"]) => Ok(false),
            Err(cause) => Err(SyncError::Unreachable { upstream: self.to_string(), cause }.into()),
        }
    }

    pub fn push(&self, reader: &Reader, commit: &CommitId) -> Result<Pushed> {
        let (upstream, refspec) = (self.to_string(), format!("{commit}:{}", self.branch));
        let alone = ["--no-follow-tags", "--no-signed", "--recurse-submodules=no"];
        let args = [&["push", "-q"][..], &alone, &["--", &self.remote, &refspec]].concat();
        match self.git.network(&args, PUSH_LIMIT) {
            Ok(_) => {}
            Err(cause) if says(&cause, &BEHIND) => {
                return Ok(Pushed::Behind(SyncError::Refused { upstream, cause }));
            }
            Err(cause) if says(&cause, &["[remote rejected]"]) => {
                Err(SyncError::Refused { upstream, cause })?
            }
            Err(cause) => Err(SyncError::Unreachable { upstream, cause })?,
        }
        // In a single-branch clone, git 2.47 does not update the tracking reference after a push. A
        // failure here is ignored, because the push itself has succeeded.
        if reader.resolve(&self.tracking)?.as_ref() != Some(commit) {
            let _ = self.git.run(&["update-ref", &self.tracking, commit.as_str()]);
        }
        Ok(Pushed::Yes)
    }

    /// If git is confined, fails for a remote in a folder that the sandboxed agent can write. Git
    /// uses a local remote's own hooks and settings, so the agent could make it run any program.
    pub fn check_confinement(&self, project: &Project) -> Result<()> {
        if !self.git.is_confined() {
            return Ok(());
        }
        let writable =
            [project.root(), project.worktree(), &std::env::temp_dir(), Path::new("/tmp")]
                .map(|folder| folder.canonicalize().unwrap_or(folder.into()));
        let fetched = self.git.run(&["ls-remote", "--get-url", "--", &self.remote])?;
        let pushed = self.git.run(&["remote", "get-url", "--push", "--all", "--", &self.remote]);
        for url in pushed.iter().flat_map(|urls| urls.lines()).chain([&*fetched]) {
            let path = url.strip_prefix("file://").unwrap_or(url);
            let is_local = !path.split('/').next().unwrap_or_default().contains(':');
            let path = self.git.repo().work_tree.join(path);
            let physical = path.ancestors().find_map(|folder| folder.canonicalize().ok());
            if is_local && physical.is_some_and(|it| writable.iter().any(|top| it.starts_with(top)))
            {
                return Err(SyncError::RemoteInSandbox(url.into()).into());
            }
        }
        Ok(())
    }
}

impl fmt::Display for Upstream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.tracking.trim_start_matches("refs/remotes/"))
    }
}

fn short(branch: &str) -> &str {
    branch.trim_start_matches("refs/heads/")
}

fn says(error: &GitError, phrases: &[&str]) -> bool {
    matches!(error, GitError::Failed { message, .. } if phrases.iter().any(|it| message.contains(it)))
}
