//! The folder of local state, and the ways its files are locked, read and replaced.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use crate::model::TaskId;
use crate::report::text::hex;
use crate::report::{Explain, IoContext, IoError, Result};
use crate::store::Project;
use crate::sys::env;
use crate::sys::flock::{Flock, Share};
use crate::sys::fs::{TEMP_PREFIX, if_found, make_private_folder, names_in};

/// Locks are held for milliseconds. Waiting longer means that the holder is stopped, and a hook
/// must not stop with it.
const LOCK_LIMIT: Duration = Duration::from_secs(5);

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
    pub fn held(&self, project: &Project, task: &TaskId) -> PathBuf {
        self.project(project).join("held").join(task.to_string())
    }

    /// The tasks for which something is held.
    pub fn held_tasks(&self, project: &Project) -> Result<Vec<TaskId>, IoError> {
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

/// A lock on a folder. Functions that change what it guards take it as proof.
#[derive(Debug)]
pub struct Lock {
    _held: Flock,
}

impl Lock {
    pub fn exclusive(folder: &Path) -> Result<Self, IoError> {
        Self::take(folder, Share::Exclusive)
    }

    fn take(folder: &Path, share: Share) -> Result<Self, IoError> {
        Ok(Self { _held: Flock::take(folder, share, LOCK_LIMIT).context("lock", folder)? })
    }
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, IoError> {
    let bytes = if_found(fs::read(path)).context("read", path)?;
    // A power cut can empty a file that was not synced, and takes along the processes it told of.
    let bytes = bytes.filter(|bytes| !bytes.is_empty());
    bytes.map(|bytes| serde_json::from_slice(&bytes)).transpose().context("read", path)
}

pub fn to_json(path: &Path, value: &impl Serialize) -> Result<Vec<u8>, IoError> {
    serde_json::to_vec(value).context("write", path)
}

/// Replaces a file in one step, without waiting for the disk. The caller holds the folder's lock,
/// so one temporary name serves, and what a crash leaves there is reused.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<(), IoError> {
    let temporary = path.with_file_name(TEMP_PREFIX);
    fs::write(&temporary, bytes).and_then(|()| fs::rename(&temporary, path)).context("write", path)
}

/// Appends whole lines in one write, so that those of parallel writers never mix.
pub fn append(path: &Path, lines: &str) -> Result<(), IoError> {
    let open = || OpenOptions::new().append(true).create(true).open(path);
    let file = match open() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            make_private_folder(path.parent().unwrap_or(path))?;
            open()
        }
        other => other,
    };
    file.and_then(|mut file| file.write_all(lines.as_bytes())).context("write", path)
}
