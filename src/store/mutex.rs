//! aitasks' mutexes on a task file, so that both tools can write it at once.
//!
//! A mutex is a folder that holds `pid` and `owner`. It is only made, judged or removed under its
//! guard, a folder that holds one record, `h.<pid>.<nonce>`. Here both are built aside and moved in
//! and out by renaming, so that whatever a crash leaves names its holder and is reclaimed at once.
//!
//! Callers hold a kernel lock that keeps out every other taskpost in this project.

use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::unistd::{Pid, getuid};
use rustix::fs::{CWD, RenameFlags, renameat_with};

use crate::error::{Explain, Result};
use crate::sys::fs::{TEMP_PREFIX, if_found, names_in, read_regular};
use crate::sys::{env, random_hex};
use crate::task::TaskId;

/// As long as aitasks waits.
const PATIENCE: Duration = Duration::from_secs(6);
const RELEASE_PATIENCE: Duration = Duration::from_secs(2);
const RETRY_EVERY: Duration = Duration::from_millis(10);
/// A guard or mutex that names no holder may still be in the making until it is this old.
const NAMELESS_GUARD_AGE: Duration = Duration::from_secs(600);
const NAMELESS_MUTEX_AGE: Duration = Duration::from_secs(120);

#[derive(Debug, thiserror::Error)]
#[error("cannot lock task {task}: {cause}")]
pub struct LockUnavailable {
    pub task: TaskId,
    pub(super) cause: String,
}

impl Explain for LockUnavailable {
    fn reason(&self) -> String {
        format!("lock-unavailable:{}", self.task)
    }

    fn hint(&self) -> Option<String> {
        Some("nothing was written, so it is safe to try again".into())
    }
}

/// The folder of a project's mutexes.
pub(super) fn base_of(root: &Path) -> PathBuf {
    env::path("AITASKS_LOCK_DIR").unwrap_or_else(|| {
        let temp = env::path("TMPDIR").unwrap_or_else(|| "/tmp".into());
        temp.join(format!("aitask-locks-{}-{}", getuid(), cksum(root)))
    })
}

/// What POSIX `cksum` prints for the path: a CRC over it and its length.
fn cksum(path: &Path) -> u32 {
    const CRC: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_CKSUM);
    let bytes = path.as_os_str().as_bytes();
    let length = bytes.len().to_le_bytes();
    let used = length.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    CRC.checksum(&[bytes, &length[..used]].concat())
}

/// Repeats `attempt` for as long as aitasks would wait for a mutex.
pub(super) fn patiently<T>(
    root: &Path,
    task: &TaskId,
    attempt: impl FnMut() -> Result<Option<T>>,
) -> Result<T> {
    retry(PATIENCE, attempt)?.ok_or_else(|| {
        let cause = format!("another writer holds its mutex in {}", base_of(root).display());
        LockUnavailable { task: task.clone(), cause }.into()
    })
}

fn retry<T, E>(
    limit: Duration,
    mut attempt: impl FnMut() -> Result<Option<T>, E>,
) -> Result<Option<T>, E> {
    let deadline = Instant::now() + limit;
    loop {
        match attempt()? {
            None if Instant::now() < deadline => std::thread::sleep(RETRY_EVERY),
            outcome => return Ok(outcome),
        }
    }
}

/// A task's `note_` and `gate_` mutexes, held until dropped.
pub(super) struct TaskMutex {
    base: PathBuf,
    /// Holds the guard and the mutexes while they are not in place.
    aside: PathBuf,
    record: String,
    /// Starts the owner token of every taskpost in this project.
    family: String,
    held: Vec<String>,
}

impl TaskMutex {
    /// `None` if another program holds either mutex.
    pub fn try_take(root: &Path, task: &TaskId) -> Result<Option<Self>> {
        let base = base_of(root);
        let take = || {
            let mut mutex = Self::prepare(&base, root)?;
            let taken =
                mutex.take(format!("note_{task}"))? && mutex.take(format!("gate_{task}"))?;
            io::Result::Ok(taken.then_some(mutex))
        };
        take().map_err(|error| {
            let cause = format!("{}: {error}", base.display());
            LockUnavailable { task: task.clone(), cause }.into()
        })
    }

    pub fn take_patiently(root: &Path, task: &TaskId) -> Result<Self> {
        patiently(root, task, || Self::try_take(root, task))
    }

    /// Lets gate records in again, as a commit may take longer than their writer waits.
    pub fn release_gate(&mut self) {
        if self.held.len() > 1 {
            self.release_last();
        }
    }

    fn prepare(base: &Path, root: &Path) -> io::Result<Self> {
        make_base(base)?;
        let family = format!("taskpost.{}.", cksum(root));
        let aside = base.join(format!("{TEMP_PREFIX}{family}"));
        let nonce = u32::from_str_radix(&random_hex(4), 16).unwrap_or_default();
        let record = format!("h.{}.{nonce}", std::process::id());
        let mutex = Self { base: base.into(), aside, record, family, held: Vec::new() };
        if fs::create_dir(&mutex.aside).is_err() {
            // A crash left it.
            if_found(fs::remove_dir_all(&mutex.aside))?;
            fs::create_dir(&mutex.aside)?;
        }
        fs::create_dir(mutex.aside.join("guard"))?;
        fs::create_dir(mutex.aside.join("guard").join(&mutex.record))?;
        Ok(mutex)
    }

    fn token(&self) -> String {
        format!("{}{}", self.family, self.record)
    }

    fn take(&mut self, name: String) -> io::Result<bool> {
        let (built, mutex) = (self.aside.join(&name), self.base.join(&name));
        fs::create_dir(&built)?;
        fs::write(built.join("pid"), format!("{}\n", std::process::id()))?;
        fs::write(built.join("owner"), self.token() + "\n")?;
        // Listed first, so that it is released even if dropping the guard fails.
        self.held.push(name.clone());
        let taken = self.guarded(&name, || {
            if move_in(&built, &mutex)? {
                return Ok(true);
            }
            if !self.is_stale(&mutex) {
                return Ok(false);
            }
            fs::rename(&mutex, self.aside.join(format!("{name}.stale")))?;
            move_in(&built, &mutex)
        })?;
        if taken != Some(true) {
            self.held.pop();
        }
        Ok(taken == Some(true))
    }

    fn is_stale(&self, mutex: &Path) -> bool {
        // No other taskpost of this project is writing now, even if its pid seems to live.
        first_line(&mutex.join("owner")).starts_with(&self.family)
            || match first_line(&mutex.join("pid")).parse() {
                Ok(pid) => is_dead(pid),
                Err(_) => is_older(mutex, NAMELESS_MUTEX_AGE),
            }
    }

    /// A mutex that cannot be released is reclaimed by the next writer.
    fn release_last(&mut self) {
        let Some(name) = self.held.pop() else { return };
        let mutex = self.base.join(&name);
        let release = || {
            let is_ours = first_line(&mutex.join("owner")) == self.token();
            if is_ours { fs::rename(&mutex, self.aside.join(&name)) } else { Ok(()) }
        };
        let _ = retry(RELEASE_PATIENCE, || self.guarded(&name, release));
    }

    /// Runs `step` under the mutex's guard. `None` if the guard is busy.
    fn guarded<T>(
        &self,
        name: &str,
        step: impl FnOnce() -> io::Result<T>,
    ) -> io::Result<Option<T>> {
        let (ours, guard) = (self.aside.join("guard"), self.base.join(format!("{name}.gc")));
        if !(move_in(&ours, &guard)? || self.reclaim(&guard) && move_in(&ours, &guard)?) {
            return Ok(None);
        }
        let outcome = step();
        fs::rename(&guard, &ours)?;
        outcome.map(Some)
    }

    /// Removes a guard whose holder is gone.
    fn reclaim(&self, guard: &Path) -> bool {
        let is_abandoned = |record: &str| {
            let pid =
                record.strip_prefix("h.").and_then(|rest| rest.split('.').next()?.parse().ok());
            pid.is_some_and(|pid| is_dead(pid) || pid == std::process::id())
        };
        match names_in(guard).as_deref() {
            Ok([]) => is_older(guard, NAMELESS_GUARD_AGE) && fs::remove_dir(guard).is_ok(),
            // Only one contender can rename the record, and the guard is then that one's.
            Ok([record]) if is_abandoned(record) => {
                fs::rename(guard.join(record), guard.join(&self.record)).is_ok()
                    && fs::rename(guard, self.aside.join(random_hex(4))).is_ok()
            }
            _ => false,
        }
    }
}

impl Drop for TaskMutex {
    fn drop(&mut self) {
        while !self.held.is_empty() {
            self.release_last();
        }
        let _ = fs::remove_dir_all(&self.aside);
    }
}

fn make_base(base: &Path) -> io::Result<()> {
    if env::is_set("AITASKS_LOCK_DIR") {
        return fs::create_dir_all(base);
    }
    DirBuilder::new().recursive(true).mode(0o700).create(base)?;
    // The name is predictable, and lies where anyone can write.
    let found = fs::symlink_metadata(base)?;
    if found.is_dir() && found.uid() == getuid().as_raw() {
        Ok(())
    } else {
        Err(io::Error::other("it is a link or someone else's; remove it, or set AITASKS_LOCK_DIR"))
    }
}

/// Renames a folder unless the new name is taken.
fn move_in(from: &Path, to: &Path) -> io::Result<bool> {
    use io::ErrorKind::{AlreadyExists, DirectoryNotEmpty, InvalidInput, Unsupported};
    let moved =
        match renameat_with(CWD, from, CWD, to, RenameFlags::NOREPLACE).map_err(io::Error::from) {
            // A file system without the flag. A plain rename can replace only an empty folder.
            Err(error) if matches!(error.kind(), InvalidInput | Unsupported) => {
                if to.exists() {
                    Err(AlreadyExists.into())
                } else {
                    fs::rename(from, to)
                }
            }
            moved => moved,
        };
    match moved {
        Err(error) if matches!(error.kind(), AlreadyExists | DirectoryNotEmpty) => Ok(false),
        moved => moved.map(|()| true),
    }
}

fn first_line(path: &Path) -> String {
    let bytes = read_regular(path, 4096).unwrap_or_default();
    String::from_utf8_lossy(&bytes).lines().next().unwrap_or_default().into()
}

fn is_dead(pid: u32) -> bool {
    let signalled = i32::try_from(pid).map(|pid| nix::sys::signal::kill(Pid::from_raw(pid), None));
    !matches!(signalled, Ok(Ok(()) | Err(Errno::EPERM)))
}

pub(super) fn is_older(path: &Path, age: Duration) -> bool {
    let modified = fs::symlink_metadata(path).and_then(|metadata| metadata.modified());
    modified.is_ok_and(|time| time.elapsed().is_ok_and(|elapsed| elapsed > age))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_base_is_named_by_posix_cksum() {
        assert_eq!(super::cksum("/home/dev/shop".as_ref()), 4_071_173_224);
    }
}
