//! The files in a commit.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use super::runner::Git;
use crate::model::CommitId;
use crate::report::Result;

/// Git's mode for a regular file that is not executable.
pub const PLAIN_FILE: &str = "100644";

/// The mode and object id of a file in a commit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TreeEntry {
    pub mode: String,
    pub id: String,
}

/// A file in a commit, with its path from the top of the tree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TreeFile {
    pub path: PathBuf,
    pub blob: TreeEntry,
}

impl TreeFile {
    /// False for a symlink, an executable or a submodule.
    pub fn is_plain(&self) -> bool {
        self.blob.mode == PLAIN_FILE
    }
}

/// Lists every file in a commit, at any depth.
pub fn files_of(git: &Git, commit: &CommitId) -> Result<Vec<TreeFile>> {
    let file = |record: &OsStr| {
        let (about, path) = record.as_bytes().split_at(memchr::memchr(b'\t', record.as_bytes())?);
        let (mode, rest) = str::from_utf8(about).ok()?.split_once(' ')?;
        let blob = TreeEntry { mode: mode.into(), id: rest.split_once(' ')?.1.into() };
        Some(TreeFile { path: OsStr::from_bytes(&path[1..]).into(), blob })
    };
    let records = git.records(&["ls-tree", "-r", "-z", "--full-tree", commit.as_str()])?;
    Ok(records.iter().filter_map(|record| file(record)).collect())
}
