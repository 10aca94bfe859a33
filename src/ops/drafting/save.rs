//! Committing new content for a task. Uncommitted edits are committed first, as a *snapshot*, so
//! that the replaced content is always in git.

use super::cause::Cause;
use super::content::TaskContent;
use crate::model::TaskId;
use crate::report::{Explain, Result};
use crate::store::{DocumentPath, Project, TaskFile, Writer, begin_write};

/// How often the snapshot and the write are tried. Editors take no lock, so a person may save the
/// file between the two, and that edit would be lost without a new snapshot.
const ATTEMPTS: usize = 3;

#[derive(Debug, thiserror::Error)]
#[error("git does not have the present text of task {0}, so it was not replaced")]
pub struct NoSnapshot(TaskId);

impl Explain for NoSnapshot {
    fn reason(&self) -> String {
        "snapshot-failed".into()
    }

    fn hint(&self) -> Option<String> {
        Some("stop whatever keeps writing the file, or hides it from `git status`".into())
    }
}

/// A task as a draft or a revert left it.
#[derive(Debug)]
pub struct ContentChange {
    pub task: TaskFile,
    pub before: TaskContent,
    pub after: TaskContent,
}

impl ContentChange {
    pub fn is_empty(&self) -> bool {
        self.before == self.after
    }
}

/// Commits any uncommitted changes to the task's file.
pub fn snapshot(project: &Project, task: &TaskFile) -> Result<()> {
    let writer = begin_write(project)?;
    commit_edits(&writer, project, &project.follow(task)?.id).map(drop)
}

/// Replaces the task's content with what `wanted` returns for the current content, and commits it.
/// On an error, the content is unchanged.
pub fn replace(
    project: &Project,
    task: &TaskFile,
    cause: &Cause,
    wanted: impl Fn(&TaskContent) -> TaskContent,
) -> Result<ContentChange> {
    let writer = begin_write(project)?;
    let id = &project.follow(task)?.id;
    for _ in 0..ATTEMPTS {
        let task = commit_edits(&writer, project, id)?;
        let Some(committed) = writer.reader().committed(&task.path)? else { continue };
        let before = TaskContent::of(id, &task.path, &committed);
        let after = wanted(&before);
        if after == before {
            return Ok(ContentChange { task, before, after });
        }
        let mut swap = None;
        writer.rewrite(&task, |old| {
            if TaskContent::of(id, &task.path, old) != before {
                return Ok(old.into());
            }
            Ok(swap.insert((old.to_vec(), after.applied_to(old))).1.clone())
        })?;
        let Some((old, new)) = swap else { continue };
        return match writer.commit_as(&task, &after.slug, &cause.subject(id)) {
            Ok(task) => {
                Ok(ContentChange { after: TaskContent::of(id, &task.path, &new), task, before })
            }
            Err(error) => {
                // Undo the write. If the file has changed again, as when aitasks adds a note, only
                // the type and text are put back, so that the note survives.
                let undo = |now: &[u8]| Ok(if now == new { old } else { before.applied_to(now) });
                writer.rewrite(&task, undo).and(Err(error))
            }
        };
    }
    Err(NoSnapshot(id.clone()).into())
}

/// Commits the snapshot, and returns the task's file. The file is looked up here, under the write
/// lock, so that no other writer can rename it meanwhile.
fn commit_edits(writer: &Writer, project: &Project, id: &TaskId) -> Result<TaskFile> {
    let task = project.task(id)?;
    // A file that was renamed by hand has its old path to commit as well.
    let mut paths = writer.uncommitted(&[project.task_dir(), project.archived_dir()])?;
    paths.retain(|path| {
        DocumentPath::of(project, path).is_some_and(|document_path| document_path.task == *id)
    });
    if !paths.is_empty() {
        writer.commit(&paths, &Cause::Snapshot.subject(id))?;
    }
    Ok(task)
}
