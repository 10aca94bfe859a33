//! The lock on a folder of local state.

use std::path::Path;
use std::time::Duration;

use crate::report::{IoContext, IoError, Result};
use crate::sys::flock::{Flock, Share};

/// How long to wait for a lock. These locks are taken for milliseconds, so a longer wait means that
/// the process with the lock is stopped. Without a limit, a hook and its agent would hang too.
const LOCK_LIMIT: Duration = Duration::from_secs(5);

/// A lock on a folder, released when dropped. A function that changes the folder's files takes a
/// `&Lock` argument as proof that its caller has taken the lock.
#[derive(Debug)]
pub struct Lock {
    _lock: Flock,
}

impl Lock {
    pub fn exclusive(folder: &Path) -> Result<Self, IoError> {
        Self::take(folder, Share::Exclusive)
    }

    pub(super) fn take(folder: &Path, share: Share) -> Result<Self, IoError> {
        Ok(Self { _lock: Flock::take(folder, share, LOCK_LIMIT).context("lock", folder)? })
    }
}
