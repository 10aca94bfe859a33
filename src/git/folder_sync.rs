//! Syncing the folders that git has changed.
//!
//! Git 2.47 syncs the files that it writes, but not the folders that contain them, so a power cut
//! could still lose a commit that git has reported.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use super::reader::Reader;
use super::repo::Repo;
use crate::report::{IoContext, Result};
use crate::sys::fs::sync_folder;

/// Syncs those folders of objects, of the current branch and of the index that have changed since
/// `since`.
pub fn sync_folders(reader: &Reader, since: SystemTime) -> Result<()> {
    let Repo { git_dir, common_dir, .. } = reader.git().repo();
    let objects = common_dir.join("objects");
    let mut folders = Vec::new();
    for entry in fs::read_dir(&objects).context("list", &objects)?.flatten() {
        if entry.metadata().is_ok_and(|found| found.is_dir() && is_since(&found, since)) {
            folders.push(entry.path());
        }
    }
    let branch = reader.target_of("HEAD")?.map(|branch| common_dir.join(branch));
    let above = branch.iter().flat_map(|branch| branch.ancestors().skip(1));
    let others = (above.take_while(|folder| folder != common_dir).map(PathBuf::from)).chain([
        objects,
        common_dir.join("reftable"),
        git_dir.join("reftable"),
        git_dir.clone(),
    ]);
    let changed = |folder: &PathBuf| {
        fs::metadata(folder).is_ok_and(|found| found.is_dir() && is_since(&found, since))
    };
    folders.extend(others.filter(changed));
    Ok(folders.iter().try_for_each(|folder| sync_folder(folder))?)
}

/// A `since` for [`sync_folders`] that covers every change from now on. It lies a second in the
/// past, because file times come from a coarser clock and can be earlier than [`SystemTime::now`].
pub fn just_now() -> SystemTime {
    SystemTime::now() - Duration::from_secs(1)
}

fn is_since(found: &fs::Metadata, since: SystemTime) -> bool {
    found.modified().is_ok_and(|time| time >= since)
}
