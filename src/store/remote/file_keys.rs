//! The files of commits, and which of them are the same document under another name.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use crate::git::TreeFile;
use crate::model::TaskId;
use crate::model::task::Renumbering;
use crate::store::document_path::{Document, Place};
use crate::store::project::Project;

/// The path that a file has once its task is renumbered.
pub fn renumbered(project: &Project, renumbering: &Renumbering, path: &Path) -> PathBuf {
    let place = (!renumbering.is_empty()).then(|| Place::of(project, path)).flatten();
    let moved = place.and_then(|place| Some(Place { task: renumbering.of(&place.task)?, ..place }));
    moved.map_or_else(|| path.into(), |place| place.path(project))
}

/// What stays the same when a file is archived or retitled. Git would guess that from similarity,
/// and short tasks all look alike.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Key {
    Document(Document, TaskId),
    Path(PathBuf),
}

pub struct Keys<'a> {
    project: &'a Project,
    /// Those that several files of one commit have. Each of these is known by its path.
    shared: HashSet<Key>,
}

impl<'a> Keys<'a> {
    pub fn new(project: &'a Project) -> Self {
        Self { project, shared: HashSet::new() }
    }

    /// Takes in one commit's paths. All commits come before the first key is asked for.
    pub fn learn(&mut self, paths: impl IntoIterator<Item = impl AsRef<Path>>) {
        let mut seen = HashSet::new();
        for path in paths {
            if let Some(key) = self.document(path.as_ref()) {
                self.shared.extend(seen.replace(key));
            }
        }
    }

    pub fn of(&self, path: &Path) -> Key {
        let document = self.document(path).filter(|key| !self.shared.contains(key));
        document.unwrap_or_else(|| Key::Path(path.into()))
    }

    pub fn index(&self, files: Vec<TreeFile>) -> BTreeMap<Key, TreeFile> {
        files.into_iter().map(|file| (self.of(&file.path), file)).collect()
    }

    fn document(&self, path: &Path) -> Option<Key> {
        Place::of(self.project, path).map(|place| Key::Document(place.document, place.task))
    }
}
