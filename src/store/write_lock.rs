//! The write lock on a project's task data, and the checks that must pass before a write.
//!
//! Senders take the lock shared while they append notes. Whoever commits, or changes files in any
//! other way, takes it exclusively, because git must not read a file while it is being replaced.
//! When a commit ends, the senders that were waiting append before the next commit starts, which is
//! how one commit comes to include many notes.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::git::{Reader, WRITING, unfinished_operation};
use crate::model::{DATA_BRANCH, Layout};
use crate::report::{Explain, IoContext, Result};
use crate::sys::env;
use crate::sys::flock::{Flock, Share};

/// Without this limit, one writer that is stuck in a git hook or a signing prompt would make every
/// other writer hang too.
const WAIT_LIMIT: Duration = Duration::from_secs(45);

/// Why the task data cannot be written at the moment.
#[derive(Debug, thiserror::Error)]
pub enum NotReady {
    #[error("a {operation} is under way in {}", place.display())]
    Unfinished { operation: &'static str, place: PathBuf },
    #[error("the task data in {} is on no branch", .0.display())]
    Detached(PathBuf),
    #[error("another taskpost has been writing the task data for {} s", WAIT_LIMIT.as_secs())]
    Busy,
    #[error("a git hook of taskpost's own commit cannot write task data")]
    Nested,
}

impl Explain for NotReady {
    fn reason(&self) -> String {
        match self {
            Self::Unfinished { operation, .. } => format!("unfinished-git-operation:{operation}"),
            Self::Detached(_) => "task-data-detached".into(),
            Self::Busy | Self::Nested => "task-data-busy".into(),
        }
    }

    fn hint(&self) -> Option<String> {
        Some(match self {
            Self::Unfinished { operation: "bisect", .. } => "end it with `git bisect reset`".into(),
            Self::Unfinished { operation, .. } => {
                format!("end it there with `git {operation} --continue` or `--abort`")
            }
            Self::Detached(_) => format!("run `git switch {}` there", DATA_BRANCH),
            Self::Busy => "look for a commit hook or a signing prompt that hangs".into(),
            Self::Nested => format!("have the hook do nothing when {WRITING} is set"),
        })
    }
}

/// Takes the lock on `folder`. Returns `None` if `needless` becomes true during the wait, which
/// means that another process has done the caller's work.
pub fn take_unless(
    folder: &Path,
    share: Share,
    needless: impl Fn() -> bool,
) -> Result<Option<Flock>> {
    // In a git hook of taskpost's own commit, waiting would deadlock: that commit has the lock.
    if env::path(WRITING).as_deref() == Some(folder) {
        return Err(NotReady::Nested.into());
    }
    match Flock::take_unless(folder, share, WAIT_LIMIT, needless) {
        Err(error) if error.kind() == io::ErrorKind::TimedOut => Err(NotReady::Busy.into()),
        taken => Ok(taken.context("lock", folder)?),
    }
}

pub fn take(folder: &Path, share: Share) -> Result<Flock> {
    take_unless(folder, share, || false)?.ok_or_else(|| NotReady::Busy.into())
}

/// Fails if a commit would become part of the user's unfinished merge, rebase or the like, or if
/// the data worktree is on no branch.
pub fn check_ready(reader: &Reader, layout: Layout) -> Result<()> {
    let place = reader.git().repo().work_tree.clone();
    if let Some(operation) = unfinished_operation(reader)? {
        return Err(NotReady::Unfinished { operation, place }.into());
    }
    if layout == Layout::Branch && reader.target_of("HEAD")?.is_none() {
        return Err(NotReady::Detached(place).into());
    }
    Ok(())
}
