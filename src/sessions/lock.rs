//! The lock on a folder of local state.

use std::path::Path;
use std::time::Duration;

use crate::report::{IoContext, IoError, Result};
use crate::sys::flock::{Flock, Share};

/// Locks are held for milliseconds. Waiting longer means that the holder is stopped, and a hook
/// must not stop with it.
const LOCK_LIMIT: Duration = Duration::from_secs(5);

/// A lock on a folder. Functions that change what it guards take it as proof.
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
