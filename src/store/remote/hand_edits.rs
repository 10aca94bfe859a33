//! Committing the tasks and plans that a person has changed without taskpost.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::model::inbox::Inbox;
use crate::model::{MAX_TASK_FILE_BYTES, PLAN_DIR};
use crate::report::Result;
use crate::store::document_path::{Document, DocumentPath};
use crate::store::writer::Writer;
use crate::sys::fs::read_regular;

/// Commits the edited tasks and plans, and returns the changed files that it leaves uncommitted:
/// those that were deleted, and those that have lost notes or receipts. Either may be an accident,
/// such as saving an old editor buffer, and must not spread to other clones unasked.
pub fn commit_hand_edits(writer: &Writer) -> Result<Vec<PathBuf>> {
    let project = writer.project;
    let mut documents = BTreeMap::<_, Vec<_>>::new();
    for path in
        writer.uncommitted(&[project.task_dir(), project.archived_dir(), Path::new(PLAN_DIR)])?
    {
        if let Some(document_path) = DocumentPath::of(project, &path) {
            documents.entry((document_path.document, document_path.task)).or_default().push(path);
        }
    }
    let Some(head) = writer.reader().resolve("HEAD")? else { return Ok(Vec::new()) };

    let (mut edited, mut left) = (Vec::new(), Vec::new());
    for ((document, task), paths) in documents {
        let read =
            |path: &PathBuf| read_regular(&project.data_top().join(path), MAX_TASK_FILE_BYTES).ok();
        // A task file that looks deleted may have been renamed by hand. If a note was then sent to
        // the task, the new name is already committed, and only the old one is among `paths`.
        let moved = || project.task(&task).ok().filter(|_| document == Document::Task)?.read().ok();
        let present =
            paths.iter().find_map(read).or_else(moved).map(|file| Inbox::parse(&file).ids());
        let mut is_whole = present.is_some();
        for path in &paths {
            let committed =
                Inbox::parse(&writer.reader().file(&head, path)?.unwrap_or_default()).ids();
            is_whole &= present.as_ref().is_some_and(|present| committed.is_subset(present));
        }
        if is_whole { edited.extend(paths) } else { left.extend(paths) }
    }
    if !edited.is_empty() {
        writer.commit(&edited, "ait: Save edited tasks")?;
    }
    Ok(left)
}
