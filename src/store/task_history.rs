//! The commits that changed one task's file, under whatever title it had.

use std::path::Path;

use super::project::Project;
use crate::git::{GitError, Reader, Revision, revisions};
use crate::model::TaskId;

/// Lists the revisions of a task's file, oldest first. Both the open and the archived folder are
/// searched.
pub fn revisions_of(
    project: &Project,
    reader: &Reader,
    id: &TaskId,
) -> Result<Vec<Revision>, GitError> {
    let pathspec = |top: &Path| {
        let folder = reader.git().repo().relative(&project.data_top().join(id.folder_in(top)));
        let escape = |c| "\\*?[".contains(c).then_some('\\').into_iter().chain([c]);
        let folder: String = folder.to_string_lossy().chars().flat_map(escape).collect();
        format!(":(glob){folder}/{}_*.md", id.marker())
    };
    revisions(reader, &[project.task_dir(), project.archived_dir()].map(pathspec))
}
