//! Ending the loops that were working on a task, once it is finished.

use crate::model::TaskId;
use crate::report::Result;
use crate::sessions::{SessionRecord, State, registry};
use crate::store::Project;

/// Ends each loop that was started on the task, and any loop of the session that holds it. The
/// running iteration finishes. Left alone, such a loop would repeat its prompt with nothing to do.
pub fn end_loops_on(state: &State, project: &Project, task: &TaskId) -> Result<()> {
    let is_on_task = |record: &SessionRecord| {
        record.memory.looping.is_some()
            && record.loop_task.as_ref().or(record.task.as_ref()) == Some(task)
    };
    for mut session in registry::live(state)? {
        if session.is_in(project) && is_on_task(&session.record) {
            let lock = session.lock()?;
            session.record.memory.looping = None;
            session.save(&lock)?;
        }
    }
    Ok(())
}
