//! One task's file through git's history. It is followed by its id, as a new title with a new
//! text leaves git nothing to recognise a rename by.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::Serialize;

use super::command::GitError;
use super::reader::Reader;
use crate::model::TaskId;
use crate::store::Project;

/// Spelt out in full, so that no setting of the user's changes its output.
const LOG: &str = "log -z --raw --root --no-abbrev --no-renames --no-merges --topo-order --reverse \
    --no-color --no-show-signature --encoding=UTF-8 --format=%H%x00%at%x00%an%x00%s";

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct CommitSummary {
    pub id: String,
    pub time: Timestamp,
    pub author: String,
    pub subject: String,
}

/// A file in some commit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Blob {
    pub id: String,
    /// Relative to the work tree.
    pub path: PathBuf,
}

/// A commit that added, changed or moved a task's file.
#[derive(Clone, Debug)]
pub struct Revision {
    pub commit: CommitSummary,
    pub old: Option<Blob>,
    pub new: Blob,
}

impl Reader {
    /// Oldest first, without merges.
    pub fn revisions(&self, project: &Project, id: &TaskId) -> Result<Vec<Revision>, GitError> {
        let Some(head) = self.resolve("HEAD")? else { return Ok(Vec::new()) };
        let pattern = |top: &Path| {
            let folder = id.folder_in(top);
            let folder = self.git().repo().relative(&project.data_top().join(folder));
            let escape = |c| "\\*?[".contains(c).then_some('\\').into_iter().chain([c]);
            let folder: String = folder.to_string_lossy().chars().flat_map(escape).collect();
            format!(":(glob){folder}/{}_*.md", id.marker())
        };
        let [open, archived] = [project.task_dir(), project.archived_dir()].map(pattern);
        let args: Vec<_> = LOG.split(' ').chain([&head, "--", &open, &archived]).collect();
        Ok(parse(&self.git().run(&args)?))
    }

    /// What `HEAD` has for a physical path.
    pub fn committed(&self, path: &Path) -> Result<Option<Vec<u8>>, GitError> {
        let Some(head) = self.resolve("HEAD")? else { return Ok(None) };
        let path = self.git().repo().relative(path);
        if self.may_be_filtered(&path) {
            self.git().file_at(&head, &path, "--filters")
        } else {
            self.file(&head, &path)
        }
    }
}

/// Each commit is four fields, then two for each file: `:<mode> <mode> <old> <new> <status>` and
/// its path.
fn parse(log: &str) -> Vec<Revision> {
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
        let (id, author, subject) = (id.into(), author.into(), subject.into());
        let commit = CommitSummary { id, time: time.unwrap_or_default(), author, subject };
        revisions.extend(new.map(|new| Revision { commit, old, new }));
    }
    revisions
}
