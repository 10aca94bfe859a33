//! Removing the lock files that a git started by taskpost has left behind.
//!
//! Git writes no owner into these locks, so they are recognised by when they were made.

use std::fs;
use std::ops::RangeBounds;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::repo::Repo;
use crate::sys::fs::names_in;

/// A reference lock counts as the dead git's only if it appeared this soon after the commit
/// message. Git locks references just after it writes the message, and the margin allows for
/// signing. A later lock may belong to someone else's git.
const MESSAGE_TO_REFERENCES: Duration = Duration::from_secs(10);
/// A lock is removed only once it is this old. A running git releases a reference lock within
/// milliseconds, so the wait keeps its lock from being removed under it.
const GRACE: Duration = Duration::from_millis(500);

/// Removes the locks and temporary indexes of a git that started at `since` and has ended.
/// taskpost's `index.lock` must have been in place for the whole of that git's run, so that no
/// other commit can have begun in this checkout.
pub fn clear_locks(repo: &Repo, since: SystemTime) {
    let Repo { git_dir, common_dir, .. } = repo;
    for name in names_in(git_dir).iter().flatten() {
        let path = git_dir.join(name);
        if name.starts_with("next-index-") && made_at(&path).is_some_and(|time| time >= since) {
            let _ = fs::remove_file(path);
        }
    }

    // Without a new commit message, git never got as far as the references.
    let Some(message) = made_at(&git_dir.join("COMMIT_EDITMSG")).filter(|time| *time >= since)
    else {
        return;
    };
    let head = fs::read_to_string(git_dir.join("HEAD")).unwrap_or_default();
    let branch = head.strip_prefix("ref: refs/heads/").map(str::trim_end);
    let locks = [
        git_dir.join("HEAD.lock"),
        git_dir.join("AUTO_MERGE.lock"),
        git_dir.join("MERGE_RR.lock"),
        git_dir.join("reftable/tables.list.lock"),
        common_dir.join("reftable/tables.list.lock"),
        common_dir.join("packed-refs.lock"),
    ];
    let branch = branch.filter(|name| !name.contains(".."));
    let branch = branch.map(|name| common_dir.join(format!("refs/heads/{name}.lock")));
    clear_abandoned(locks.into_iter().chain(branch), message..message + MESSAGE_TO_REFERENCES);
}

/// Removes each of `locks` that was made during `ran`, the time in which taskpost's git was
/// running, and that is still there at the age of [`GRACE`]. It sleeps until then if necessary.
pub fn clear_abandoned(
    locks: impl IntoIterator<Item = PathBuf>,
    ran: impl RangeBounds<SystemTime>,
) {
    for lock in locks {
        let Some(made) = made_at(&lock).filter(|time| ran.contains(time)) else { continue };
        std::thread::sleep(GRACE.saturating_sub(made.elapsed().unwrap_or_default()));
        if made_at(&lock) == Some(made) {
            let _ = fs::remove_file(lock);
        }
    }
}

fn made_at(path: &Path) -> Option<SystemTime> {
    fs::symlink_metadata(path).ok()?.modified().ok()
}
