//! What the board shows of the open task, read from its file and from local state.

use crate::model::TaskId;
use crate::model::task::{Parts, task_text};
use crate::ops::notes::thread::{Thread, threads};
use crate::report::Result;
use crate::sessions::State;
use crate::store::Project;

/// The open task's text, its notes in threads, and the line numbers of invalid inbox blocks.
#[derive(Default, PartialEq, Eq)]
pub struct TaskContents {
    pub text: String,
    pub threads: Vec<Thread>,
    pub malformed_lines: Vec<usize>,
}

pub fn contents(state: &State, project: &Project, task: &TaskId) -> Result<TaskContents> {
    let file = project.task(task)?;
    let bytes = file.read()?;
    let inbox = file.inbox_in(&bytes);
    Ok(TaskContents {
        text: String::from_utf8_lossy(&task_text::normalized(&Parts::of(&bytes).text())).into(),
        threads: threads(state, project, task, &inbox)?,
        malformed_lines: inbox.malformed().iter().map(|block| block.line).collect(),
    })
}
