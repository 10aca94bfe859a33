//! Kernel locks on files and folders. The kernel releases such a lock when its process ends,
//! however it ends, so a crash never leaves a stale lock.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

/// How often [`Flock::take_unless`] checks, while it waits, whether the lock is still needed.
const CHECK_EVERY: Duration = Duration::from_millis(4);

#[derive(Clone, Copy, Debug)]
pub enum Share {
    Shared,
    Exclusive,
}

/// A lock that is released when dropped.
#[derive(Debug)]
pub struct Flock(File);

impl Flock {
    /// Locks `path`, which need not be writable. Past `limit` the error is
    /// [`io::ErrorKind::TimedOut`].
    pub fn take(path: &Path, share: Share, limit: Duration) -> io::Result<Self> {
        Self::take_unless(path, share, limit, || false)?.ok_or(io::ErrorKind::TimedOut.into())
    }

    /// Like [`Self::take`], but stops waiting and returns `None` as soon as `needless` returns
    /// true.
    pub fn take_unless(
        path: &Path,
        share: Share,
        limit: Duration,
        needless: impl Fn() -> bool,
    ) -> io::Result<Option<Self>> {
        let file = File::open(path)?;
        let attempt = match share {
            Share::Shared => file.try_lock_shared(),
            Share::Exclusive => file.try_lock(),
        };
        match attempt {
            Ok(()) => return Ok(Some(Self(file))),
            Err(TryLockError::Error(error)) => return Err(error),
            Err(TryLockError::WouldBlock) => {}
        }
        // `flock` has no time limit, so another thread makes the blocking call. If this function
        // has given up by the time that thread gets the lock, the send fails and the lock is
        // dropped.
        let (sender, receiver) = mpsc::channel();
        std::thread::Builder::new().spawn(move || {
            let locked = match share {
                Share::Shared => file.lock_shared(),
                Share::Exclusive => file.lock(),
            };
            let _ = sender.send(locked.map(|()| Self(file)));
        })?;
        let deadline = Instant::now() + limit;
        loop {
            match receiver.recv_timeout(CHECK_EVERY) {
                Ok(locked) => return locked.map(Some),
                Err(_) if needless() => return Ok(None),
                Err(RecvTimeoutError::Timeout) if Instant::now() < deadline => {}
                Err(_) => return Err(io::ErrorKind::TimedOut.into()),
            }
        }
    }
}

impl Drop for Flock {
    fn drop(&mut self) {
        // Closing the file is not enough. A child process that another thread is just starting has
        // a copy of the descriptor, and that copy would keep the lock taken.
        let _ = self.0.unlock();
    }
}
