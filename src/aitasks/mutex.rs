//! Taking aitasks' mutexes on a task file, so that neither tool overwrites the other's changes.
//!
//! A mutex is a folder that contains the files `pid` and `owner`. It may be created, inspected or
//! removed only by a process that has taken its guard. The guard is another folder, which contains
//! one record named `h.<pid>.<nonce>`.
//!
//! taskpost builds both folders in a [`Staging`] folder, and renames them into place and back. So
//! whatever a crash leaves behind names its owner, and the next writer can reclaim it at once.
//!
//! Before taking a mutex, the caller must take a kernel lock that keeps out every other taskpost
//! writer in the project. This module relies on that to treat other taskpost mutexes as stale.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use super::mutex_staging::{GUARD, KINDS, Staging, base_of, is_dead, move_in, pid_in};
use crate::model::TaskId;
use crate::report::{Explain, IoContext, IoError, Result};
use crate::sys::fs::{is_older, names_in, read_regular};

/// How long to wait for a busy mutex before failing. aitasks waits for the same time.
const WAIT_LIMIT: Duration = Duration::from_secs(6);
/// How long a release waits for a busy guard before it leaves the mutex to be reclaimed.
const RELEASE_WAIT_LIMIT: Duration = Duration::from_secs(2);
/// The sleep between attempts starts at this length, and doubles up to [`LONGEST_DELAY`].
const FIRST_DELAY: Duration = Duration::from_millis(5);
const LONGEST_DELAY: Duration = Duration::from_millis(100);
/// aitasks creates a guard or a mutex first, and names its owner afterwards. So a guard or mutex
/// with no owner may still be in use, and counts as stale only at these ages, which are aitasks'.
const NAMELESS_GUARD_AGE: Duration = Duration::from_secs(600);
const NAMELESS_MUTEX_AGE: Duration = Duration::from_secs(120);

#[derive(Debug, thiserror::Error)]
pub enum MutexUnavailable {
    #[error("another program has taken the mutex of task {0} in {base}", base = .1.display())]
    Busy(TaskId, PathBuf),
    #[error("cannot lock task {0}: {1}")]
    Broken(TaskId, IoError),
}

impl Explain for MutexUnavailable {
    fn reason(&self) -> String {
        let (Self::Busy(task, _) | Self::Broken(task, _)) = self;
        format!("lock-unavailable:{task}")
    }

    fn hint(&self) -> Option<String> {
        match self {
            Self::Busy(..) => Some("nothing was written, so it is safe to try again".into()),
            Self::Broken(_, error) => error.hint(),
        }
    }
}

/// Repeats `attempt` until it returns a value, for as long as aitasks would wait for a mutex.
pub fn wait_for_mutex<T>(
    root: &Path,
    task: &TaskId,
    attempt: impl FnMut() -> Result<Option<T>>,
) -> Result<T> {
    retry(WAIT_LIMIT, attempt)?
        .ok_or_else(|| MutexUnavailable::Busy(task.clone(), base_of(root)).into())
}

/// Repeats `attempt` until it returns a value or `limit` is used up. Only the time spent sleeping
/// counts, because with many writers a single attempt may wait longer than `limit` for other locks.
fn retry<T, E>(
    limit: Duration,
    mut attempt: impl FnMut() -> Result<Option<T>, E>,
) -> Result<Option<T>, E> {
    let (mut delay, mut slept) = (FIRST_DELAY, Duration::ZERO);
    loop {
        match attempt()? {
            None if slept < limit => std::thread::sleep(delay),
            outcome => return Ok(outcome),
        }
        slept += delay;
        delay = LONGEST_DELAY.min(delay * 2);
    }
}

/// Takes the two mutexes of one task at a time: `note_<id>`, which aitasks takes to write notes,
/// and `gate_<id>`, which it takes to write gate records. Both kinds of writer replace the whole
/// file, so both must be kept out. Dropping this value releases the mutexes.
pub struct TaskMutex {
    staging: Staging,
    /// The kind and the path of each mutex that is taken, in the order of taking.
    taken: Vec<(&'static str, PathBuf)>,
}

impl TaskMutex {
    /// Prepares the staging folder, but takes no mutex yet.
    pub fn new(root: &Path) -> Self {
        let mut staging = Staging::new(root);
        // Building now only saves time later. If it fails, `try_take` builds again and reports the
        // error.
        let _ = staging.build();
        Self { staging, taken: Vec::new() }
    }

    pub fn wait_and_take(root: &Path, task: &TaskId) -> Result<Self> {
        let mut mutex = Self::new(root);
        wait_for_mutex(root, task, || Ok(mutex.try_take(task)?.then_some(())))?;
        Ok(mutex)
    }

    /// Takes both mutexes, or neither if another program has taken one. Returns whether it took
    /// them.
    pub fn try_take(&mut self, task: &TaskId) -> Result<bool, MutexUnavailable> {
        let [note, gate] = KINDS;
        let taken = (self.staging.build())
            .and_then(|()| Ok(self.take(note, task)? && self.take(gate, task)?))
            .context("use", &self.staging.base);
        if !matches!(taken, Ok(true)) {
            self.release();
        }
        taken.map_err(|error| MutexUnavailable::Broken(task.clone(), error))
    }

    /// Releases only the `gate_` mutex. Call this before a commit, which may take longer than
    /// aitasks' writer of gate records is willing to wait.
    pub fn release_gate(&mut self) {
        self.release_from(1);
    }

    pub fn release(&mut self) {
        self.release_from(0);
    }

    fn take(&mut self, kind: &'static str, task: &TaskId) -> io::Result<bool> {
        let (built, mutex) =
            (self.staging.part(kind), self.staging.base.join(format!("{kind}_{task}")));
        let taken = self.guarded(&mutex, || {
            if move_in(&built, &mutex)? {
                return Ok(true);
            }
            if !self.is_stale(&mutex) {
                return Ok(false);
            }
            self.staging.discard(&mutex)?;
            move_in(&built, &mutex)
        });
        // After an error the mutex may already be in place, so it is listed for release too. That
        // is safe, because releasing checks the owner first.
        if !matches!(taken, Ok(None | Some(false))) {
            self.taken.push((kind, mutex));
        }
        Ok(taken? == Some(true))
    }

    /// Whether the mutex's owner is gone. The caller's kernel lock means that no other taskpost is
    /// writing in this project. So a mutex from another taskpost is stale even if its pid looks
    /// alive, as a zombie's pid or a pid from inside a sandbox can.
    fn is_stale(&self, mutex: &Path) -> bool {
        self.staging.is_from_taskpost(&first_line(&mutex.join("owner")))
            || match first_line(&mutex.join("pid")).parse() {
                Ok(pid) => is_dead(pid),
                Err(_) => is_older(mutex, NAMELESS_MUTEX_AGE),
            }
    }

    /// Releases the mutexes in `taken` from index `first` on, last first. Errors are ignored,
    /// because the next writer reclaims a mutex that is left behind.
    fn release_from(&mut self, first: usize) {
        for (kind, mutex) in self.taken.split_off(first.min(self.taken.len())).into_iter().rev() {
            let release = || {
                let is_ours = first_line(&mutex.join("owner")) == self.staging.record;
                if is_ours { fs::rename(&mutex, self.staging.part(kind)) } else { Ok(()) }
            };
            let _ = retry(RELEASE_WAIT_LIMIT, || self.guarded(&mutex, release));
        }
    }

    /// Takes the mutex's guard, runs `step`, and releases the guard. Returns `None` without running
    /// `step` if the guard is busy.
    fn guarded<T>(
        &self,
        mutex: &Path,
        step: impl FnOnce() -> io::Result<T>,
    ) -> io::Result<Option<T>> {
        let (ours, guard) = (self.staging.part(GUARD), mutex.with_extension("gc"));
        if !(move_in(&ours, &guard)? || self.reclaim(&guard) && move_in(&ours, &guard)?) {
            return Ok(None);
        }
        let outcome = step();
        fs::rename(&guard, &ours)?;
        outcome.map(Some)
    }

    /// Removes the guard if its owner is gone, and returns whether it did.
    fn reclaim(&self, guard: &Path) -> bool {
        match names_in(guard).as_deref() {
            Ok([]) => is_older(guard, NAMELESS_GUARD_AGE) && fs::remove_dir(guard).is_ok(),
            // If several processes try this, only one can rename the record. That process then owns
            // the guard, so it cannot remove a guard that another has just taken.
            Ok([record])
                if self.staging.is_from_taskpost(record) || pid_in(record).is_some_and(is_dead) =>
            {
                fs::rename(guard.join(record), guard.join(&self.staging.record)).is_ok()
                    && self.staging.discard(guard).is_ok()
            }
            _ => false,
        }
    }
}

impl Drop for TaskMutex {
    fn drop(&mut self) {
        self.release();
    }
}

fn first_line(path: &Path) -> String {
    let bytes = read_regular(path, 4096).unwrap_or_default();
    String::from_utf8_lossy(&bytes).lines().next().unwrap_or_default().into()
}
