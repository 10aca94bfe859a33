//! Reading the commits that the remote does not have.

use std::ffi::OsString;
use std::path::PathBuf;

use super::commit_builder::CommitDetails;
use super::reader::Reader;
use super::tree::TreeEntry;
use crate::model::CommitId;
use crate::report::Result;

/// One commit, in the form needed to make it again on another parent.
pub struct CommitChanges {
    pub details: CommitDetails,
    /// Each changed path with its new entry, or with `None` if the commit deleted it.
    pub changes: Vec<(PathBuf, Option<TreeEntry>)>,
}

/// The commits that `mine` has and `theirs` lacks, oldest first. A merge counts as one commit, with
/// everything that it changed relative to its first parent.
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
        let fields: Vec<_> = record.split_whitespace().collect();
        match (&fields[..], commits.last_mut()) {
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
