//! Setting a repository up for tasks.

use std::path::PathBuf;

use crate::model::Layout;
use crate::ops::sync::{self, Synced};
use crate::report::{Result, ResultLine};
use crate::store::Project;
use crate::store::remote::Upstream;
use crate::store::setup::{self, TaskDataSource};

#[derive(Debug)]
pub struct Initialized {
    /// The task folder's path under the project's root.
    pub folder: PathBuf,
    pub layout: Layout,
    pub source: TaskDataSource,
    pub upstream: Option<Upstream>,
    pub synced: Synced,
}

impl Initialized {
    pub fn line(&self) -> ResultLine {
        ResultLine::new("INITIALIZED").field("dir", self.folder.display())
    }
}

/// Makes the repository ready for tasks. With `share`, task data is exchanged with the repository's
/// remote from now on.
pub fn init(project: &Project, share: bool) -> Result<Initialized> {
    let source = setup::init(project, share)?;
    // Setting up may have replaced the worktree that contains the task data, so the project is
    // discovered again.
    let project = Project::discover(project.root())?;
    Ok(Initialized {
        folder: project.root().join(project.task_dir()),
        layout: project.layout(),
        source,
        upstream: Upstream::of(&project)?,
        synced: if share { sync::pull_and_push(&project) } else { Synced::default() },
    })
}
