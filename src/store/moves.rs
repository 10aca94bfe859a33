//! Moving a task's files so that the next writer can finish the move after a crash.
//!
//! Otherwise a later commit of the new name alone would leave the task in git under both names.

use std::path::Path;

use super::document_path::DocumentPath;
use super::intents::{Intent, IntentKind};
use super::writer::Writer;
use crate::model::TaskId;
use crate::report::Result;

impl Writer<'_> {
    /// Moves a file, which the caller must then commit. If `HEAD` has the file, an intent is
    /// written first.
    pub fn begin_move(&self, task: &TaskId, from: &Path, to: &Path) -> Result<()> {
        if self.reader.committed(&self.project.data_top().join(from))?.is_some() {
            let kind = IntentKind::Move { from: from.into() };
            self.intents.add(&Intent { task: task.clone(), path: to.into(), kind })?;
        }
        self.rename(task, from, to)
    }

    /// Commits the move that `intent` records, if the file was moved but its old name is still in
    /// git.
    pub(super) fn finish_move(&self, intent: &Intent, from: &Path) -> Result<()> {
        let paths = [from, &intent.path];
        // Both paths must belong to the intent's task. A sandboxed agent can write intents, and
        // could otherwise have any file committed.
        let is_tasks = |path: &&Path| {
            DocumentPath::of(self.project, path).is_some_and(|it| it.task == intent.task)
        };
        let was_moved = !self.project.data_top().join(from).exists();
        if !was_moved || !paths.iter().all(is_tasks) {
            return Ok(());
        }
        match self.uncommitted(&paths)? {
            left if !left.iter().any(|path| path == from) => Ok(()),
            left => {
                let subject = format!("ait: Move a file of {}", intent.task.marker());
                self.try_commit(&left, &subject)?.into_result()
            }
        }
    }
}
