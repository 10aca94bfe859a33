//! Claims, which record who holds each task of a project. Each claim is one file, and is changed
//! only under the state's lock.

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
    /// The process of the session or pane that claimed the task. It is kept after the process dies,
    /// so that the holder can be reported as dead.
    pub holder: Option<ProcessIdentity>,
    /// Whether the holder's session has ended. Its process may still be running.
    pub ended: bool,
    /// The conversation that the holder was in when it ended. A session that resumes this
    /// conversation gets the task back.
    pub conversation: Option<ConversationId>,
    /// The worktree that the task is bound to. The next session to start there takes the task.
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

    /// Every claim in the project, sorted by task id.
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
