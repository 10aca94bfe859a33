//! Matching the files of different commits, even where a task or plan has been renamed.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use crate::git::TreeFile;
use crate::model::TaskId;
use crate::model::task::Renumbering;
use crate::store::document_path::{Document, DocumentPath};
use crate::store::project::Project;

/// The path that a file has once its task is renumbered.
pub fn renumbered(project: &Project, renumbering: &Renumbering, path: &Path) -> PathBuf {
    let document_path =
        (!renumbering.is_empty()).then(|| DocumentPath::of(project, path)).flatten();
    let moved = document_path.and_then(|document_path| {
        Some(DocumentPath { task: renumbering.of(&document_path.task)?, ..document_path })
    });
    moved.map_or_else(|| path.into(), |document_path| document_path.path(project))
}

/// Identifies a file across commits. A task or plan is known by its task's id, which stays the same
/// when it is archived or retitled. Git's rename detection would not do, because it compares
/// content and short tasks all look alike.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum FileKey {
    Document(Document, TaskId),
    Path(PathBuf),
}

/// Gives each path its [`FileKey`].
pub struct FileKeys<'a> {
    project: &'a Project,
    /// The keys that several files in one commit would have. Such a key is ambiguous, so those
    /// files are known by their paths instead.
    shared: HashSet<FileKey>,
}

impl<'a> FileKeys<'a> {
    pub fn new(project: &'a Project) -> Self {
        Self { project, shared: HashSet::new() }
    }

    /// Looks for ambiguous keys among one commit's paths. Call it for every commit before asking
    /// for any key, or the same file could get two different keys.
    pub fn learn(&mut self, paths: impl IntoIterator<Item = impl AsRef<Path>>) {
        let mut seen = HashSet::new();
        for path in paths {
            if let Some(key) = self.document(path.as_ref()) {
                self.shared.extend(seen.replace(key));
            }
        }
    }

    pub fn of(&self, path: &Path) -> FileKey {
        let document = self.document(path).filter(|key| !self.shared.contains(key));
        document.unwrap_or_else(|| FileKey::Path(path.into()))
    }

    pub fn index(&self, files: Vec<TreeFile>) -> BTreeMap<FileKey, TreeFile> {
        files.into_iter().map(|file| (self.of(&file.path), file)).collect()
    }

    fn document(&self, path: &Path) -> Option<FileKey> {
        DocumentPath::of(self.project, path)
            .map(|document_path| FileKey::Document(document_path.document, document_path.task))
    }
}
