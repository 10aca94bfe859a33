//! Kernel locks on files and folders. They end with their holder, however it dies.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

/// How often a waiter asks whether it still needs the lock.
const CHECK_EVERY: Duration = Duration::from_millis(4);

#[derive(Clone, Copy, Debug)]
pub enum Share {
    Shared,
    Exclusive,
}

/// Held until dropped.
#[derive(Debug)]
pub struct Flock(File);

impl Flock {
    /// Locks `path`, which need not be writable. Past `limit` the error is
    /// [`io::ErrorKind::TimedOut`].
    pub fn take(path: &Path, share: Share, limit: Duration) -> io::Result<Self> {
        Self::take_unless(path, share, limit, || false)?.ok_or(io::ErrorKind::TimedOut.into())
    }

    /// As [`Self::take`], but gives `None` as soon as `needless` says so.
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
        // `flock` has no time limit, so a thread waits. If nobody is left to hand the lock to, the
        // thread drops it.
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
        // Closing alone would leave it held by a child that another thread is just starting.
        let _ = self.0.unlock();
    }
}
