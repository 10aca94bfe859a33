//! Claims, which record who holds each task of a project. Each claim is one file, and is changed
//! only under the state's lock.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::files::{read_json_unless_damaged, replace_json};
use super::identity::Liveness;
use super::key::SessionKey;
use super::lock::Lock;
use super::state::State;
use super::version::Version;
use crate::model::{ConversationId, TaskId};
use crate::report::IoError;
use crate::store::Project;
use crate::sys::fs::{make_private_folder, names_in, remove};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Claim {
    pub version: Version,
    /// The key of the session, or the process of the pane, that claimed the task. It is kept after
    /// the process dies, so that the holder can be reported as dead.
    pub holder: Option<SessionKey>,
    /// Whether the holder's session has ended. Its process may still be running.
    pub ended: bool,
    /// The conversation that the holder was in when it ended. A session that resumes this
    /// conversation gets the task back.
    pub conversation: Option<ConversationId>,
    /// The worktree that the task is bound to. The next session to start there takes the task.
    pub worktree: Option<PathBuf>,
    /// Tells that worktree from a later one at the same path. 0.1.0 did not record it.
    pub worktree_birth: Option<Birth>,
}

/// The inode and the creation time of a worktree's `.git`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Birth(u64, Option<SystemTime>);

impl Birth {
    fn of(worktree: &Path) -> Option<Self> {
        let found = worktree.join(".git").symlink_metadata().ok()?;
        Some(Self(found.ino(), found.created().ok()))
    }
}

impl Claim {
    /// The holder, unless it is known to be gone.
    pub fn live_holder(&self) -> Option<&SessionKey> {
        self.holder.as_ref().filter(|holder| !self.ended && holder.liveness() != Liveness::Dead)
    }

    /// A claim for the next session that starts in `worktree`.
    pub fn for_worktree(worktree: &Path) -> Self {
        Self {
            worktree: Some(worktree.into()),
            worktree_birth: Birth::of(worktree),
            ..Self::default()
        }
    }

    /// The worktree that the task is bound to, unless that has been removed since.
    pub fn bound_worktree(&self) -> Option<&Path> {
        let is_same = |path: &&Path| {
            self.worktree_birth.map_or(path.exists(), |it| Some(it) == Birth::of(path))
        };
        self.worktree.as_deref().filter(is_same)
    }

    pub fn binds(&self, worktree: &Path) -> bool {
        self.worktree.as_deref() == Some(worktree) && self.bound_worktree().is_some()
    }
}

pub struct Claims {
    folder: PathBuf,
}

impl Claims {
    pub fn of(state: &State, project: &Project) -> Self {
        Self { folder: state.project(project).join("claims") }
    }

    pub fn get(&self, task: &TaskId) -> Result<Option<Claim>, IoError> {
        read_json_unless_damaged(&self.path(task))
    }

    /// Every claim in the project, sorted by task id. One that cannot be read is left out.
    pub fn all(&self) -> Result<Vec<(TaskId, Claim)>, IoError> {
        let mut claims = Vec::new();
        for task in names_in(&self.folder)?.iter().filter_map(|name| name.parse::<TaskId>().ok()) {
            claims.extend(self.get(&task).ok().flatten().map(|claim| (task, claim)));
        }
        claims.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(claims)
    }

    pub fn put(&self, _: &Lock, task: &TaskId, claim: &Claim) -> Result<(), IoError> {
        make_private_folder(&self.folder)?;
        replace_json(&self.path(task), claim)
    }

    pub fn remove(&self, _: &Lock, task: &TaskId) -> Result<(), IoError> {
        remove(&self.path(task))
    }

    fn path(&self, task: &TaskId) -> PathBuf {
        self.folder.join(task.to_string())
    }
}
