//! The remote branch that task data is shared through, and the two calls that reach it.

use std::fmt;
use std::time::Duration;

use crate::error::Result;
use crate::store::{DATA_BRANCH, Git, GitError, Layout, Project, Reader};

const LIMIT: Duration = Duration::from_secs(10);

#[derive(Clone, Debug)]
pub struct Upstream {
    git: Git,
    remote: String,
    /// The branch's full name there.
    branch: String,
    tracking: String,
}

impl Upstream {
    /// `None` if the task data has no branch of its own, or that has no upstream on a remote.
    pub fn of(project: &Project) -> Result<Option<Self>> {
        if project.layout() == Layout::Legacy {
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
        let git = project.root_git()?.without_hooks();
        Ok((remote != ".").then(|| Self::new(git, &remote, &branch)))
    }

    pub(in crate::store) fn new(git: Git, remote: &str, branch: &str) -> Self {
        let tracking = format!("refs/remotes/{remote}/{}", short(branch));
        Self { git, remote: remote.into(), branch: branch.into(), tracking }
    }

    pub(in crate::store) fn tracking(&self) -> &str {
        &self.tracking
    }

    pub(in crate::store) fn fetch(&self) -> Result<bool> {
        let refspec = format!("+{}:{}", self.branch, self.tracking);
        let fetch =
            ["fetch", "-q", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
        match self.git.network(&[&fetch[..], &["--", &self.remote, &refspec]].concat(), LIMIT) {
            Err(GitError::Failed { message, .. })
                if message.contains("couldn't find remote ref") =>
            {
                Ok(false)
            }
            outcome => Ok(outcome.map(|_| true)?),
        }
    }

    pub(super) fn push(&self, commit: &str) -> Result<()> {
        let refspec = format!("{commit}:{}", self.branch);
        self.git
            .network(&["push", "-q", "--no-follow-tags", "--", &self.remote, &refspec], LIMIT)?;
        Ok(())
    }
}

impl fmt::Display for Upstream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.remote, short(&self.branch))
    }
}

fn short(branch: &str) -> &str {
    branch.trim_start_matches("refs/heads/")
}
