//! The files of commits, and which of them are the same document under another name.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::git::{Git, Object, PLAIN_FILE};
use crate::model::TaskId;
use crate::model::task::Renumbering;
use crate::report::Result;
use crate::store::document_path::{Document, Place};
use crate::store::project::Project;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    pub path: PathBuf,
    pub blob: Object,
}

impl File {
    pub fn is_plain(&self) -> bool {
        self.blob.mode == PLAIN_FILE
    }
}

pub fn files_of(git: &Git, commit: &str) -> Result<Vec<File>> {
    let file = |record: &OsStr| {
        let (about, path) = record.as_bytes().split_at(memchr::memchr(b'\t', record.as_bytes())?);
        let (mode, rest) = str::from_utf8(about).ok()?.split_once(' ')?;
        let blob = Object { mode: mode.into(), id: rest.split_once(' ')?.1.into() };
        Some(File { path: OsStr::from_bytes(&path[1..]).into(), blob })
    };
    let records = git.records(&["ls-tree", "-r", "-z", "--full-tree", commit])?;
    Ok(records.iter().filter_map(|record| file(record)).collect())
}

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

    pub fn index(&self, files: Vec<File>) -> BTreeMap<Key, File> {
        files.into_iter().map(|file| (self.of(&file.path), file)).collect()
    }

    fn document(&self, path: &Path) -> Option<Key> {
        Place::of(self.project, path).map(|place| Key::Document(place.document, place.task))
    }
}
