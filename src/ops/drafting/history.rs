//! The versions of a task's content, which are read from git.

use serde::Serialize;

use super::cause::Cause;
use super::content::TaskContent;
use crate::git::{Blob, CommitSummary, Reader};
use crate::model::TaskId;
use crate::report::text::counted;
use crate::report::{Explain, Result};
use crate::store::{Project, revisions_of};

#[derive(Clone, Debug, Serialize)]
pub struct Version {
    /// Counted from 1, which is the oldest version.
    #[serde(rename = "version")]
    pub number: usize,
    #[serde(flatten)]
    pub cause: Cause,
    /// `None` if the version is not committed, or is the result of a merge.
    pub commit: Option<CommitSummary>,
    #[serde(flatten)]
    pub content: TaskContent,
}

#[derive(Debug, thiserror::Error)]
pub enum NoSuchVersion {
    #[error("task {id} has no version `{typed}`: it has {}", counted(*count, "version"))]
    Unknown { id: TaskId, typed: String, count: usize },
    #[error("task {0} has never been drafted, so there is nothing to undo")]
    NeverDrafted(TaskId),
}

impl Explain for NoSuchVersion {
    fn reason(&self) -> String {
        match self {
            Self::Unknown { typed, .. } => format!("unknown-version:{typed}"),
            Self::NeverDrafted(_) => "no-draft".into(),
        }
    }

    fn hint(&self) -> Option<String> {
        let (Self::Unknown { id, .. } | Self::NeverDrafted(id)) = self;
        Some(format!("`taskpost history {id}` lists the versions; name one by its number"))
    }
}

/// A task's versions, oldest first. The last version is what the task file contains now.
#[derive(Clone, Debug)]
pub struct History {
    id: TaskId,
    versions: Vec<Version>,
}

impl History {
    pub fn of(project: &Project, id: &TaskId) -> Result<Self> {
        let task = project.task(id)?;
        let reader = Reader::open(project.data_git()?);
        let mut history = Self { id: id.clone(), versions: Vec::new() };
        let content_of = |blob: Blob| -> Result<TaskContent> {
            Ok(TaskContent::of(id, &blob.path, &reader.blob(&blob)?))
        };
        for revision in revisions_of(project, &reader, id)? {
            let old = revision.old.map(content_of).transpose()?;
            let new = content_of(revision.new)?;
            let cause = match old {
                Some(old) if old == new => continue,
                Some(old) => {
                    history.push(Cause::Edited, None, old);
                    Cause::of(&revision.commit.subject, id)
                }
                None => Cause::Created,
            };
            history.push(cause, Some(revision.commit), new);
        }
        if let Some(committed) = reader.committed(&task.path)? {
            history.push(Cause::Edited, None, TaskContent::of(id, &task.path, &committed));
        }
        history.push(Cause::Uncommitted, None, TaskContent::of(id, &task.path, &task.read()?));
        Ok(history)
    }

    pub fn versions(&self) -> &[Version] {
        &self.versions
    }

    /// A version by its number, or by the start of its commit's id.
    pub fn find(&self, typed: &str) -> Result<&Version, NoSuchVersion> {
        let number = typed.strip_prefix('v').unwrap_or(typed).parse().ok();
        let is_commit =
            |commit: &CommitSummary| typed.len() >= 7 && commit.id.as_str().starts_with(typed);
        let is_named =
            |it: &&Version| Some(it.number) == number || it.commit.as_ref().is_some_and(is_commit);
        self.versions.iter().find(is_named).ok_or_else(|| NoSuchVersion::Unknown {
            id: self.id.clone(),
            typed: typed.into(),
            count: self.versions.len(),
        })
    }

    /// The version that the last draft or revert replaced.
    pub fn undo_target(&self) -> Result<&Version, NoSuchVersion> {
        let is_undoable = |[_, next]: &&[Version; 2]| {
            matches!(next.cause, Cause::Drafted { .. } | Cause::Reverted { .. })
        };
        let last = self.versions.array_windows().rfind(is_undoable);
        last.map(|[replaced, _]| replaced)
            .ok_or_else(|| NoSuchVersion::NeverDrafted(self.id.clone()))
    }

    /// Adds a version, unless `content` equals the last version's. Equal contents can still differ
    /// in whitespace, so the last version then takes the newer bytes.
    fn push(&mut self, cause: Cause, commit: Option<CommitSummary>, content: TaskContent) {
        let number = self.versions.len() + 1;
        match self.versions.last_mut().filter(|last| last.content == content) {
            Some(last) => last.content = content,
            None => self.versions.push(Version { number, cause, commit, content }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subject_tells_its_cause_for_its_own_task_alone() {
        let [id, other] = ["1", "12"].map(|id| id.parse().unwrap());
        for cause in [Cause::drafted("a: b\nto 3"), Cause::Reverted { to: 3 }, Cause::Snapshot] {
            assert_eq!(Cause::of(&cause.subject(&id), &id), cause);
            assert_eq!(Cause::of(&cause.subject(&other), &id), Cause::Edited);
        }
    }
}
