//! Committing a change to a task, and pushing it.

use std::path::Path;

use super::error::TaskError;
use crate::model::TaskId;
use crate::ops::sync::{self, Synced};
use crate::report::{Result, ResultLine};
use crate::store::{Project, TaskFile, Writer};

/// A task whose change is committed.
#[derive(Debug)]
pub struct Saved {
    pub file: TaskFile,
    /// False if the task was already as requested, so that nothing was committed.
    pub changed: bool,
    pub synced: Synced,
}

impl Saved {
    /// Releases the write lock, and pushes if anything changed. The task may have another id
    /// afterwards.
    pub(super) fn published(
        writer: Writer,
        project: &Project,
        file: TaskFile,
        changed: bool,
    ) -> Result<Self> {
        drop(writer);
        let synced = if changed { sync::publish(project) } else { Synced::default() };
        // The push, or that of another process, may have renumbered the task.
        Ok(Self { file: project.follow(&file)?, changed, synced })
    }

    pub fn line(&self, code: &'static str) -> ResultLine {
        ResultLine::new(code)
            .field("task", &self.file.id)
            .field("path", self.file.relative_path.display())
    }
}

/// Commits `paths`. A failure is reported as "saved but not committed", because the files are
/// already written.
pub fn commit(
    writer: &Writer,
    task: &TaskId,
    paths: &[impl AsRef<Path>],
    subject: &str,
) -> Result<()> {
    let uncommitted = |cause| TaskError::Uncommitted { task: task.clone(), cause }.into();
    writer.commit(paths, subject).map_err(uncommitted)
}
