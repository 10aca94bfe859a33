//! Who has taken which task in one repository: a file for each, changed under the state's lock.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::files::{read_json, replace, to_json};
use super::identity::{Liveness, ProcessIdentity};
use super::lock::Lock;
use super::state::State;
use crate::model::{ConversationId, TaskId};
use crate::report::IoError;
use crate::store::Project;
use crate::sys::fs::{make_private_folder, names_in, remove};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Claim {
    /// A session's process, or a pane's. It stays after its death, to be reported as dead.
    pub holder: Option<ProcessIdentity>,
    /// The holder's session ended, even if its process lives on.
    pub ended: bool,
    /// What the holder was in when it ended. A session that resumes it gets the task back.
    pub conversation: Option<ConversationId>,
    /// The worktree whose next agent takes the task.
    pub worktree: Option<PathBuf>,
}

impl Claim {
    /// The holder, unless it is known to be gone.
    pub fn live_holder(&self) -> Option<&ProcessIdentity> {
        self.holder.as_ref().filter(|holder| !self.ended && holder.liveness() != Liveness::Dead)
    }

    pub fn binds(&self, worktree: &Path) -> bool {
        self.worktree.as_deref() == Some(worktree)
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
        read_json(&self.path(task))
    }

    /// In task order.
    pub fn all(&self) -> Result<Vec<(TaskId, Claim)>, IoError> {
        let mut claims = Vec::new();
        for task in names_in(&self.folder)?.iter().filter_map(|name| name.parse::<TaskId>().ok()) {
            claims.extend(self.get(&task)?.map(|claim| (task, claim)));
        }
        claims.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(claims)
    }

    pub fn put(&self, _: &Lock, task: &TaskId, claim: &Claim) -> Result<(), IoError> {
        let path = self.path(task);
        make_private_folder(&self.folder)?;
        replace(&path, &to_json(&path, claim)?)
    }

    pub fn remove(&self, _: &Lock, task: &TaskId) -> Result<(), IoError> {
        remove(&self.path(task))
    }

    fn path(&self, task: &TaskId) -> PathBuf {
        self.folder.join(task.to_string())
    }
}
