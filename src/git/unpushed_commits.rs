//! Reading the commits that the remote does not have.

use std::ffi::OsString;
use std::path::PathBuf;

use super::commit_builder::CommitDetails;
use super::reader::Reader;
use super::tree::TreeEntry;
use crate::model::CommitId;
use crate::report::Result;

pub struct CommitChanges {
    pub details: CommitDetails,
    /// Each changed path, with its new file unless it is gone.
    pub changes: Vec<(PathBuf, Option<TreeEntry>)>,
}

/// Oldest first. A merge that a person made counts as one change to its first parent.
pub fn between(reader: &Reader, theirs: &CommitId, mine: &CommitId) -> Result<Vec<CommitChanges>> {
    let range = format!("{theirs}..{mine}");
    let order = ["log", "--reverse", "--first-parent", "--no-show-signature", "--format=%H"];
    let diff =
        ["--raw", "-z", "--root", "--no-abbrev", "--no-renames", "--diff-merges=first-parent"];
    let records = reader.git().records(&[&order[..], &diff, &[&range, "--"]].concat())?;
    let mut records = records.into_iter();
    let mut commits: Vec<CommitChanges> = Vec::new();
    while let Some(record) = records.next() {
        let record = record.to_string_lossy();
        let words: Vec<_> = record.split_whitespace().collect();
        match (&words[..], commits.last_mut()) {
            (&[_, mode, _, id, status], Some(commit)) => {
                let blob = (status != "D").then(|| TreeEntry { mode: mode.into(), id: id.into() });
                commit.changes.extend(records.next().map(|path: OsString| (path.into(), blob)));
            }
            _ => {
                let details = details_of(&reader.object("commit", record.trim())?);
                commits.push(CommitChanges { details, changes: Vec::new() });
            }
        }
    }
    Ok(commits)
}

fn details_of(commit: &[u8]) -> CommitDetails {
    let end = memchr::memmem::find(commit, b"\n\n").map_or(commit.len(), |at| at + 2);
    let (headers, message) = commit.split_at(end);
    let header = |name: &[u8]| {
        let value = headers.split(|&byte| byte == b'\n').find_map(|line| line.strip_prefix(name));
        value.unwrap_or_default().to_vec()
    };
    CommitDetails {
        author: header(b"author "),
        committer: header(b"committer "),
        message: message.into(),
    }
}
