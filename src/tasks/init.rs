use std::path::PathBuf;

use crate::error::{Error, Result};
use crate::report::Line;
use crate::store::setup::{self, Source};
use crate::store::sync::{self, Upstream};
use crate::store::{Layout, Project};

#[derive(Debug)]
pub struct Initialized {
    /// The task folder, as seen from the root.
    pub folder: PathBuf,
    pub layout: Layout,
    pub source: Source,
    pub upstream: Option<Upstream>,
    /// Why sharing has not begun yet.
    pub unpushed: Option<Error>,
}

impl Initialized {
    pub fn line(&self) -> Line {
        Line::new("INITIALIZED").field("dir", self.folder.display())
    }
}

/// Makes the repository ready for tasks. With `share`, they go to its remote from now on.
pub fn init(project: &Project, share: bool) -> Result<Initialized> {
    let source = setup::init(project, share)?;
    // The data worktree may have been replaced.
    let project = Project::discover(project.root())?;
    Ok(Initialized {
        folder: project.root().join(project.task_dir()),
        layout: project.layout(),
        source,
        upstream: Upstream::of(&project)?,
        unpushed: share.then(|| sync::publish(&project).err()).flatten(),
    })
}
