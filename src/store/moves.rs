//! Moving a task's files. A move that a crash left uncommitted is finished by the next writer,
//! whose own commit would otherwise leave the task in git under both names.

use std::path::Path;

use super::document_path::DocumentPath;
use super::intents::{Intent, IntentKind};
use super::writer::Writer;
use crate::model::TaskId;
use crate::report::Result;

impl Writer<'_> {
    /// Moves a file for a commit that is to follow.
    pub fn begin_move(&self, task: &TaskId, from: &Path, to: &Path) -> Result<()> {
        if self.reader.committed(&self.project.data_top().join(from))?.is_some() {
            let kind = IntentKind::Move { from: from.into() };
            self.intents.add(&Intent { task: task.clone(), path: to.into(), kind })?;
        }
        self.rename(task, from, to)
    }

    /// Commits what is left to commit of a ticket's move.
    pub(super) fn finish_move(&self, intent: &Intent, from: &Path) -> Result<()> {
        let paths = [from, &intent.path];
        // A sandboxed agent can write tickets, and must not choose other files to commit.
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
