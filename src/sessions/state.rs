//! The folder of local state: where it is, the paths inside it, and its lock.

use std::path::{Path, PathBuf};

use nix::unistd::{AccessFlags, access};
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

/// taskpost's folder of local state, which lies outside every repository.
#[derive(Clone, Debug)]
pub struct State {
    root: PathBuf,
}

impl State {
    /// Finds the folder's path from the environment. The folder is created by the first write to
    /// it.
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

    /// False inside an agent's sandbox.
    pub fn is_writable(&self) -> bool {
        access(&self.root, AccessFlags::W_OK).is_ok()
    }

    pub fn sessions(&self) -> PathBuf {
        self.root.join("sessions")
    }

    /// The folder for one project's claims, task mailboxes and delivery logs.
    pub fn project(&self, project: &Project) -> PathBuf {
        let digest = Sha256::digest(project.root().as_os_str().as_encoded_bytes());
        self.root.join("projects").join(hex(&digest[..8]))
    }

    /// The mailbox in which steers and guidance wait while nobody holds the task.
    pub fn task_mailbox(&self, project: &Project, task: &TaskId) -> PathBuf {
        self.project(project).join("held").join(task.to_string())
    }

    /// The tasks that have a [`Self::task_mailbox`], in order. A mailbox may be empty.
    pub fn tasks_with_mail(&self, project: &Project) -> Result<Vec<TaskId>, IoError> {
        let names = names_in(&self.project(project).join("held"))?;
        let mut tasks: Vec<_> = names.iter().filter_map(|name| name.parse().ok()).collect();
        tasks.sort();
        Ok(tasks)
    }

    /// Takes the state's lock, which keeps others from adding or removing sessions and from
    /// changing claims. Take it before any session's lock; the opposite order could deadlock.
    pub fn lock(&self) -> Result<Lock, IoError> {
        make_private_folder(&self.sessions())?;
        Lock::exclusive(&self.sessions())
    }

    /// Takes the state's lock in shared mode, so that a reader sees no change half made. It creates
    /// nothing, and returns `None` if there is no folder to lock yet.
    pub fn lock_for_reading(&self) -> Result<Option<Lock>> {
        let sessions = self.sessions();
        Ok(sessions.exists().then(|| Lock::take(&sessions, Share::Shared)).transpose()?)
    }
}
