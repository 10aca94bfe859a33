//! The remote branch that task data is shared through, and the two calls that reach it.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::error::SyncError;
use crate::git::{Git, GitError, Reader};
use crate::model::{CommitId, DATA_BRANCH, Layout};
use crate::report::Result;
use crate::store::project::Project;

/// A sender waits this long for a remote that hangs.
const PUSH_LIMIT: Duration = Duration::from_secs(10);
/// A first fetch brings the whole history.
const FETCH_LIMIT: Duration = Duration::from_secs(20);

/// What git says when the remote branch has moved, or is being moved just now.
const BEHIND: [&str; 4] =
    ["[rejected]", "cannot lock ref", "failed to update ref", "incorrect old value"];

#[derive(Clone, Debug)]
pub struct Upstream {
    /// In the root, where a remote with a relative path was meant to be used.
    git: Git,
    remote: String,
    /// The branch's full name there.
    branch: String,
    /// The local reference that says where it last was.
    tracking: String,
}

pub enum Pushed {
    Yes,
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
        // A sandboxed agent may be able to put another branch there, but not to push it.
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
        // The setting may hold a URL, which no reference can be named after.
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

    pub fn locks(&self) -> Vec<PathBuf> {
        let locked = [&self.tracking, "reftable/tables.list"];
        locked.map(|name| self.git.repo().common_dir.join(format!("{name}.lock"))).into()
    }

    /// Says whether the remote has the branch.
    pub fn fetch(&self) -> Result<bool> {
        let refspec = format!("+{}:{}", self.branch, self.tracking);
        let alone = ["--no-tags", "--no-prune", "--no-write-fetch-head", "--no-recurse-submodules"];
        let args =
            [&["fetch", "-q", "--refmap="][..], &alone, &["--", &self.remote, &refspec]].concat();
        let fetch = || self.git.network(&args, FETCH_LIMIT);
        // The user's own fetch may have moved the reference just then.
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
        // Git leaves this out in a single-branch clone. Failing here does not undo the push.
        if reader.resolve(&self.tracking)?.as_ref() != Some(commit) {
            let _ = self.git.run(&["update-ref", &self.tracking, commit.as_str()]);
        }
        Ok(Pushed::Yes)
    }

    /// For a remote on this machine, git runs that repository's own hooks and settings.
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
