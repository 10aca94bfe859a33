//! What git leaves undone: folders that it does not sync, and locks that outlive it.

use std::fs;
use std::ops::RangeBounds;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::repo::Repo;
use crate::sys::fs::names_in;

/// Git locks references just after it writes the commit message. This allows for signing.
const MESSAGE_TO_REFERENCES: Duration = Duration::from_secs(10);
/// A living git holds a reference's lock for milliseconds.
const GRACE: Duration = Duration::from_millis(500);

/// Removes the locks of a git that was started at `since` and is now dead. The caller has held the
/// index lock from before that moment, so no other commit has begun in this checkout.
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

/// Removes those locks that were made while a git of ours ran, and have outlasted any living one's.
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
