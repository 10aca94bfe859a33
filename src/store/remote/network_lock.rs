//! The lock that lets one process at a time exchange task data with the remote.
//!
//! A push includes every commit made before it began. So a process that waited for the lock can
//! often reuse the outcome of another's exchange, and need not contact the remote itself.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::upstream::Upstream;
use crate::git::stale_locks;
use crate::report::{IoContext, IoError, RelayedError, Result};
use crate::store::project::Project;
use crate::sys::flock::{Flock, Share};
use crate::sys::fs::{if_found, make_plain_folder, read_regular};

/// Longer than an exchange can spend on the network, given its own time limits. This limits the
/// wait for the lock, and is taken as the duration of an exchange whose process died.
const LONGEST: Duration = Duration::from_secs(120);
/// A file's time can lag the system clock by one kernel tick. Without this margin, a lock file made
/// at the very start of an exchange would look older than the exchange, and never be removed.
const TICK: Duration = Duration::from_millis(20);
/// Keeps a huge file in the record's place from being read into memory.
const MAX_RECORD_BYTES: u64 = 1 << 20;

/// The record of the latest exchange, from which waiting processes learn its outcome.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
struct LastExchange {
    started: SystemTime,
    /// `None` while the exchange runs, and for good if its process died.
    ended: Option<Ending>,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
struct Ending {
    at: SystemTime,
    failure: Option<RelayedError>,
}

/// A kernel lock on the project's sync folder.
pub struct NetworkLock {
    folder: PathBuf,
    /// Git's lock files that a killed fetch or push can leave behind.
    locks: Vec<PathBuf>,
}

impl NetworkLock {
    pub fn of(project: &Project, upstream: &Upstream) -> Result<Self> {
        Ok(Self { folder: project.sync_folder()?, locks: upstream.locks() })
    }

    /// Runs `work` under the lock. With `may_reuse`, if another process finishes a suitable
    /// exchange during the wait, its outcome is returned and `work` does not run.
    pub fn run(&self, may_reuse: bool, work: impl FnOnce() -> Result<()>) -> Result<()> {
        let (arrived, seen) = (SystemTime::now(), self.last());
        let reusable = || {
            let last = self.last().filter(|last| may_reuse && Some(last) != seen.as_ref())?;
            // A success is reused only if that exchange started after this call, since an earlier
            // one may have missed the caller's commit. Any failure that ended during the wait is
            // reused, so that senders do not each wait for the same broken remote in succession.
            last.ended.filter(|ending| ending.failure.is_some() || last.started >= arrived)
        };
        let folders = [self.folder.parent().unwrap_or(&self.folder), &self.folder];
        folders.into_iter().try_for_each(make_plain_folder).context("create", &self.folder)?;
        let _alone = loop {
            let lock = Flock::take_unless(&self.folder, Share::Exclusive, LONGEST, || {
                reusable().is_some()
            });
            match (lock.context("lock", &self.folder)?, reusable()) {
                (_, Some(ending)) => {
                    return ending.failure.map_or(Ok(()), |error| Err(error.into()));
                }
                (Some(lock), None) => break lock,
                (None, None) => {}
            }
        };
        self.clear_locks();
        let started = SystemTime::now();
        self.write(&LastExchange { started, ended: None })?;
        let outcome = work();
        let ending =
            Ending { at: SystemTime::now(), failure: outcome.as_ref().err().map(RelayedError::of) };
        let _ = self.write(&LastExchange { started, ended: Some(ending) });
        outcome
    }

    /// Removes the git lock files that the last exchange left, unless an exchange is running.
    pub fn clear_if_idle(&self) {
        if self.locks.iter().any(|lock| lock.exists())
            && let Ok(Some(_alone)) =
                Flock::take_unless(&self.folder, Share::Exclusive, LONGEST, || true)
        {
            self.clear_locks();
        }
    }

    fn clear_locks(&self) {
        if let Some(LastExchange { started, ended }) = self.last() {
            let ended = ended.map_or(started + LONGEST, |ending| ending.at);
            stale_locks::clear_abandoned(self.locks.clone(), started - TICK..=ended);
        }
    }

    fn last(&self) -> Option<LastExchange> {
        serde_json::from_slice(&read_regular(&self.path(), MAX_RECORD_BYTES).ok()?).ok()
    }

    /// Replaces the record in one step. It is not synced, because after a power cut no process is
    /// waiting for the outcome.
    fn write(&self, record: &LastExchange) -> Result<(), IoError> {
        let write = |path: &Path| {
            let next = path.with_extension("next");
            if_found(fs::remove_file(&next))?;
            fs::File::create_new(&next)?.write_all(&serde_json::to_vec(record)?)?;
            fs::rename(next, path)
        };
        write(&self.path()).context("write", self.path())
    }

    fn path(&self) -> PathBuf {
        self.folder.join("round")
    }
}
