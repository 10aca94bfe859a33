//! The folder of local state, and the ways its files are locked, read and replaced.

use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::lock::Lock;
use crate::model::TaskId;
use crate::report::text::hex;
use crate::report::{Explain, IoContext, IoError, Result};
use crate::store::Project;
use crate::sys::env;
use crate::sys::flock::Share;
use crate::sys::fs::{make_private_folder, names_in};

#[derive(Debug, thiserror::Error)]
#[error("there is no home folder to keep local state in")]
pub struct NoHome;

impl Explain for NoHome {
    fn reason(&self) -> String {
        "no-state-folder".into()
    }

    fn hint(&self) -> Option<String> {
        Some("set HOME or TASKPOST_STATE_DIR".into())
    }
}

#[derive(Clone, Debug)]
pub struct State {
    root: PathBuf,
}

impl State {
    /// Names the folder. It is made by whatever first writes to it.
    pub fn locate() -> Result<Self> {
        let default = || Some(env::xdg("XDG_STATE_HOME", ".local/state")?.join("taskpost"));
        let root = env::path("TASKPOST_STATE_DIR").or_else(default).ok_or(NoHome)?;
        Ok(Self::at(std::path::absolute(&root).context("locate", &root)?))
    }

    pub fn at(root: PathBuf) -> Self {
        Self { root }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn sessions(&self) -> PathBuf {
        self.root.join("sessions")
    }

    pub fn project(&self, project: &Project) -> PathBuf {
        let digest = Sha256::digest(project.root().as_os_str().as_encoded_bytes());
        self.root.join("projects").join(hex(&digest[..8]))
    }

    /// Where a person's words wait while nobody holds the task.
    pub fn task_mailbox(&self, project: &Project, task: &TaskId) -> PathBuf {
        self.project(project).join("held").join(task.to_string())
    }

    /// The tasks for which something is held.
    pub fn tasks_with_mail(&self, project: &Project) -> Result<Vec<TaskId>, IoError> {
        let names = names_in(&self.project(project).join("held"))?;
        let mut tasks: Vec<_> = names.iter().filter_map(|name| name.parse().ok()).collect();
        tasks.sort();
        Ok(tasks)
    }

    /// Excludes other changes to who is live and who holds what. Taken before a session's lock.
    pub fn lock(&self) -> Result<Lock, IoError> {
        make_private_folder(&self.sessions())?;
        Lock::exclusive(&self.sessions())
    }

    /// Waits out such changes, without writing anything.
    pub fn lock_for_reading(&self) -> Result<Option<Lock>> {
        let sessions = self.sessions();
        Ok(sessions.exists().then(|| Lock::take(&sessions, Share::Shared)).transpose()?)
    }
}
