//! aitasks' mutexes on a task file, so that both tools can write it at once.
//!
//! A mutex is a folder that holds `pid` and `owner`. It is only made, judged or removed under its
//! guard, a folder that holds one record, `h.<pid>.<nonce>`. Here both are built aside and moved in
//! and out by renaming, so that whatever a crash leaves names its holder and is reclaimed at once.
//!
//! Whoever takes one holds a kernel lock that keeps out every other taskpost in the project.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use super::mutex_staging::{GUARD, KINDS, Staging, base_of, is_dead, move_in, pid_in};
use crate::model::TaskId;
use crate::report::{Explain, IoContext, IoError, Result};
use crate::sys::fs::{is_older, names_in, read_regular};

/// As long as aitasks waits.
const WAIT_LIMIT: Duration = Duration::from_secs(6);
const RELEASE_WAIT_LIMIT: Duration = Duration::from_secs(2);
const FIRST_DELAY: Duration = Duration::from_millis(5);
const LONGEST_DELAY: Duration = Duration::from_millis(100);
/// A guard or mutex that names no holder may still be in the making until it is this old.
const NAMELESS_GUARD_AGE: Duration = Duration::from_secs(600);
const NAMELESS_MUTEX_AGE: Duration = Duration::from_secs(120);

#[derive(Debug, thiserror::Error)]
pub enum LockUnavailable {
    #[error("another writer holds the mutex of task {0} in {base}", base = .1.display())]
    Busy(TaskId, PathBuf),
    #[error("cannot lock task {0}: {1}")]
    Broken(TaskId, IoError),
}

impl Explain for LockUnavailable {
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

/// Repeats `attempt` for as long as aitasks would wait for a mutex.
pub fn wait_for_mutex<T>(
    root: &Path,
    task: &TaskId,
    attempt: impl FnMut() -> Result<Option<T>>,
) -> Result<T> {
    retry(WAIT_LIMIT, attempt)?
        .ok_or_else(|| LockUnavailable::Busy(task.clone(), base_of(root)).into())
}

/// Only the naps count towards `limit`: in a crowd, an attempt may itself queue for longer.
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

/// The `note_` and `gate_` mutexes of one task at a time. Dropping it releases them.
pub struct TaskMutex {
    staging: Staging,
    /// The kind and the place of each mutex held, in the order taken.
    taken: Vec<(&'static str, PathBuf)>,
}

impl TaskMutex {
    /// Holds nothing yet.
    pub fn new(root: &Path) -> Self {
        let mut staging = Staging::new(root);
        // A head start only; taking tries again, and reports.
        let _ = staging.build();
        Self { staging, taken: Vec::new() }
    }

    pub fn wait_and_take(root: &Path, task: &TaskId) -> Result<Self> {
        let mut mutex = Self::new(root);
        wait_for_mutex(root, task, || Ok(mutex.try_take(task)?.then_some(())))?;
        Ok(mutex)
    }

    /// Takes both mutexes, or neither if another program holds one.
    pub fn try_take(&mut self, task: &TaskId) -> Result<bool, LockUnavailable> {
        let [note, gate] = KINDS;
        let taken = (self.staging.build())
            .and_then(|()| Ok(self.take(note, task)? && self.take(gate, task)?))
            .context("use", &self.staging.base);
        if !matches!(taken, Ok(true)) {
            self.release();
        }
        taken.map_err(|error| LockUnavailable::Broken(task.clone(), error))
    }

    /// Lets gate records in again, as a commit may take longer than their writer waits.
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
        // After an error it may be in place, and releasing checks whose it is.
        if !matches!(taken, Ok(None | Some(false))) {
            self.taken.push((kind, mutex));
        }
        Ok(taken? == Some(true))
    }

    /// No other taskpost of this project is writing now, so one's mutex is stale even if its pid
    /// seems to live, as the pid of a zombie or from a sandbox may.
    fn is_stale(&self, mutex: &Path) -> bool {
        self.staging.is_from_taskpost(&first_line(&mutex.join("owner")))
            || match first_line(&mutex.join("pid")).parse() {
                Ok(pid) => is_dead(pid),
                Err(_) => is_older(mutex, NAMELESS_MUTEX_AGE),
            }
    }

    /// A mutex that cannot be released is reclaimed by the next writer.
    fn release_from(&mut self, first: usize) {
        for (kind, mutex) in self.taken.split_off(first.min(self.taken.len())).into_iter().rev() {
            let release = || {
                let is_ours = first_line(&mutex.join("owner")) == self.staging.record;
                if is_ours { fs::rename(&mutex, self.staging.part(kind)) } else { Ok(()) }
            };
            let _ = retry(RELEASE_WAIT_LIMIT, || self.guarded(&mutex, release));
        }
    }

    /// Runs `step` under the mutex's guard. `None` if the guard is busy.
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

    /// Removes a guard whose holder is gone.
    fn reclaim(&self, guard: &Path) -> bool {
        match names_in(guard).as_deref() {
            Ok([]) => is_older(guard, NAMELESS_GUARD_AGE) && fs::remove_dir(guard).is_ok(),
            // Only one contender can rename the record, and the guard is then that one's.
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
