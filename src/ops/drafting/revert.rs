//! Going back to an earlier version of a task.

use super::announce::{Announced, announce};
use super::cause::Cause;
use super::history::{History, Version};
use super::save::{self, ContentChange};
use crate::model::TaskId;
use crate::ops::caller::Caller;
use crate::report::{Result, ResultLine};

#[derive(Debug)]
pub struct Reverted {
    pub version: usize,
    pub change: ContentChange,
    pub announced: Announced,
}

impl Reverted {
    pub fn line(&self) -> ResultLine {
        let task = &self.change.task;
        let line =
            ResultLine::new("REVERTED").field("task", &task.id).field("version", self.version);
        line.field("path", task.relative_path.display())
    }
}

/// Restores a version, by default the version that the last draft or revert replaced. Uncommitted
/// edits are committed first, so that the revert can itself be undone.
pub fn revert(caller: &Caller, id: &TaskId, version: Option<&str>) -> Result<Reverted> {
    let project = caller.project()?;
    let task = project.task(id)?;
    let history = History::of(project, id)?;
    let Version { number, content, .. } = match version {
        Some(typed) => history.find(typed)?,
        None => history.undo_target()?,
    };
    let change =
        save::replace(project, &task, &Cause::Reverted { to: *number }, |_| content.clone())?;
    let announced = announce(caller, &change, &format!("was put back to version {number}"));
    Ok(Reverted { version: *number, change, announced })
}
