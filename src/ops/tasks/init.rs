//! Setting a repository up for tasks.

use std::path::PathBuf;

use crate::model::Layout;
use crate::ops::sync::{self, Synced};
use crate::report::{Line, Result};
use crate::store::Project;
use crate::store::remote::Upstream;
use crate::store::setup::{self, Source};

#[derive(Debug)]
pub struct Initialized {
    /// The task folder, as seen from the root.
    pub folder: PathBuf,
    pub layout: Layout,
    pub source: Source,
    pub upstream: Option<Upstream>,
    pub synced: Synced,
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
        synced: if share { sync::level(&project) } else { Synced::default() },
    })
}
