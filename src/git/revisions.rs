//! The history of one file, even where it was renamed and rewritten in the same commit.
//!
//! Git detects a rename by similar content, so it cannot follow such a file. The caller gives
//! pathspecs that match every name the file can have.

use jiff::Timestamp;
use serde::Serialize;

use super::error::GitError;
use super::reader::{Blob, Reader};
use crate::model::{BadCommitId, CommitId};

/// Every option is spelt out, so that the user's git settings cannot change the output.
const LOG: &str = "log -z --raw --root --no-abbrev --no-renames --no-merges --topo-order --reverse \
    --no-color --no-show-signature --encoding=UTF-8 --format=%H%x00%at%x00%an%x00%s";

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct CommitSummary {
    pub id: CommitId,
    pub time: Timestamp,
    pub author: String,
    pub subject: String,
}

/// A commit that added, changed or moved the file.
#[derive(Clone, Debug)]
pub struct Revision {
    pub commit: CommitSummary,
    /// `None` if the commit added the file.
    pub old: Option<Blob>,
    pub new: Blob,
}

/// The commits of `HEAD` that changed a file which matches one of the pathspecs. They come oldest
/// first, without merges.
pub fn revisions(reader: &Reader, pathspecs: &[String]) -> Result<Vec<Revision>, GitError> {
    let Some(head) = reader.resolve("HEAD")? else { return Ok(Vec::new()) };
    let mut args: Vec<_> = LOG.split(' ').chain([head.as_str(), "--"]).collect();
    args.extend(pathspecs.iter().map(String::as_str));
    Ok(parse(&reader.git().run(&args)?)?)
}

/// Parses the output of [`LOG`]. Each commit has four NUL-separated fields, then two for each file:
/// `:<mode> <mode> <old> <new> <status>` and its path. A rename shows as a deletion and an
/// addition, which are joined into one revision.
fn parse(log: &str) -> Result<Vec<Revision>, BadCommitId> {
    let mut revisions = Vec::new();
    let mut fields = log.split('\0').peekable();
    while let [Some(id), Some(time), Some(author), Some(subject)] = [(); 4].map(|()| fields.next())
    {
        let (mut old, mut new) = (None, None);
        while let Some(change) = fields.next_if(|field| field.trim_start().starts_with(':')) {
            let path = fields.next().unwrap_or_default();
            let mut blobs = change.split(' ').skip(2).map(|id| {
                id.contains(|digit| digit != '0').then(|| Blob { id: id.into(), path: path.into() })
            });
            old = blobs.next().flatten().or(old);
            new = blobs.next().flatten().or(new);
        }
        let time = time.parse().ok().and_then(|second| Timestamp::from_second(second).ok());
        let (id, author, subject) = (id.parse()?, author.into(), subject.into());
        let commit = CommitSummary { id, time: time.unwrap_or_default(), author, subject };
        revisions.extend(new.map(|new| Revision { commit, old, new }));
    }
    Ok(revisions)
}
