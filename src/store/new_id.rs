//! Choosing the id of a new task.

use super::project::Project;
use crate::aitasks::highest_bundled_id;
use crate::model::TaskId;
use crate::report::Result;

/// The next top-level id after those of all open, archived and bundled tasks. The id stays free
/// only while the caller has a [`super::Writer`].
pub fn next_task_id(project: &Project) -> Result<TaskId> {
    let bundled = highest_bundled_id(&project.folder(project.archived_dir())?)?;
    let used = project.tasks()?.into_iter().map(|file| file.id).chain(bundled);
    let highest = used.map(|id| id.parent().unwrap_or(id)).max();
    Ok(highest.unwrap_or_else(TaskId::unidentified).next())
}
