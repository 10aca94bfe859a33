//! One task's file, read without git and without leaving the task data.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::intents;
use super::lookup::TaskMissing;
use super::project::Project;
use super::renumbered::Renumbered;
use crate::model::TaskId;
use crate::model::inbox::{self, Inbox};
use crate::model::task::{self, Parts, task_text};
use crate::report::{Explain, IoContext, IoError, Result};
use crate::sys::fs::{if_found, read_regular, write_durably};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TaskFile {
    pub id: TaskId,
    /// Absolute and physical.
    pub path: PathBuf,
    /// Relative to the root.
    pub shown_path: PathBuf,
    pub archived: bool,
    /// Where tickets for this file are kept.
    journal: Option<Arc<Path>>,
}

#[derive(Debug, thiserror::Error)]
pub enum UnusableFile {
    #[error("{} is a link, a special file, or outside the task data", .0.display())]
    NotPlain(PathBuf),
    #[error("{} would be over the limit of {} MiB", .0.display(), TaskFile::MAX_BYTES >> 20)]
    TooLarge(PathBuf),
    #[error("{} is saved as UTF-16", .0.display())]
    Utf16(PathBuf),
}

impl Explain for UnusableFile {
    fn reason(&self) -> String {
        let reason = match self {
            Self::NotPlain(_) => "task-file-not-plain",
            Self::TooLarge(_) => "task-file-too-large",
            Self::Utf16(_) => "task-file-not-utf8",
        };
        reason.into()
    }

    fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::NotPlain(_) => "put the real file or folder in its place",
            Self::TooLarge(_) => "move old notes or pasted logs to another file",
            Self::Utf16(_) => "save it as UTF-8",
        };
        Some(hint.into())
    }
}

#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct AppendFailed(pub IoError);

impl Explain for AppendFailed {
    fn reason(&self) -> String {
        "append-write-failed".into()
    }

    fn hint(&self) -> Option<String> {
        self.0.hint()
    }
}

impl TaskFile {
    pub const MAX_BYTES: u64 = 128 << 20;

    /// The task at a remembered `path` or `shown_path`, without listing its folder. If the file
    /// has moved, or the path is not one that this task could have, the task is looked up anew.
    pub fn reopen(project: &Project, id: TaskId, path: &Path) -> Result<Self> {
        let shelf = Shelf::of(project);
        let shown_path = path.strip_prefix(&shelf.top).unwrap_or(path);
        let is_in = |top: &Path| {
            let folder = id.folder_in(top);
            shown_path.parent() == Some(&folder) && shelf.checked_folder(&folder).is_ok()
        };
        let file = shelf.file(id.clone(), shown_path.into());
        let fits = id.slug_in(file.name()).is_some()
            && (is_in(project.task_dir()) || is_in(project.archived_dir()));
        if fits && file.path.exists() { Ok(file) } else { project.task(&id) }
    }

    /// This task where it is now. Until the writers' turn is taken, another may rename or archive it.
    pub fn followed(&self, project: &Project) -> Result<Self> {
        if self.path.exists() {
            return Ok(self.clone());
        }
        self.renumbered(project)?.map_or_else(|| project.task(&self.id), Ok)
    }

    /// The task with this title that a sync has moved away from this id.
    pub(super) fn renumbered(&self, project: &Project) -> Result<Option<Self>> {
        let id = Renumbered::last_id(&Renumbered::all(project)?, &self.id);
        let moved = (id != self.id).then(|| project.task(&id).ok()).flatten();
        Ok(moved.filter(|moved| moved.title() == self.title()))
    }

    pub fn title(&self) -> String {
        task::title(&self.id, self.name())
    }

    /// The title as a person wrote it: a heading with the same words has their case and punctuation.
    pub fn title_in(&self, bytes: &[u8], parts: &Parts) -> String {
        let title = self.title();
        let is_title = |heading: &String| task_text::slug(heading).replace('_', " ") == title;
        task_text::heading(bytes, parts).filter(is_title).unwrap_or(title)
    }

    /// That title and the inbox, from one reading.
    pub fn title_and_inbox(&self) -> Result<(String, Inbox)> {
        let bytes = self.read()?;
        Ok((self.title_in(&bytes, &Parts::of(&bytes)), self.inbox_in(&bytes)))
    }

    pub fn read(&self) -> Result<Vec<u8>> {
        let shown = || self.shown_path.clone();
        let bytes = match read_regular(&self.path, Self::MAX_BYTES) {
            Ok(bytes) => bytes,
            Err(error) => match error.kind() {
                ErrorKind::NotFound => Err(TaskMissing::new(self.id.clone()))?,
                ErrorKind::InvalidInput => Err(UnusableFile::NotPlain(shown()))?,
                ErrorKind::FileTooLarge => Err(UnusableFile::TooLarge(shown()))?,
                _ => Err(error).context("read", &self.path)?,
            },
        };
        if matches!(bytes[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) {
            return Err(UnusableFile::Utf16(shown()).into());
        }
        Ok(bytes)
    }

    /// The inbox, in which a receipt counts only once it is committed.
    pub fn inbox(&self) -> Result<Inbox> {
        Ok(self.inbox_in(&self.read()?))
    }

    /// As [`Self::inbox`], for a file that was just read.
    pub fn inbox_in(&self, bytes: &[u8]) -> Inbox {
        let inbox = Inbox::parse(bytes);
        let journal = self.journal.as_ref().filter(|_| !inbox.receipts().is_empty());
        match journal.and_then(|journal| intents::unsettled_receipt(journal)) {
            Some(receipt) => Inbox::parse_ignoring(bytes, Some(&receipt)),
            None => inbox,
        }
    }

    /// Needs the task's mutexes, under which `old` was read.
    pub(super) fn append(&self, old: &[u8], block: &str) -> Result<()> {
        let new = inbox::insert(old, block.as_bytes());
        self.check_size(&new)?;
        Ok(write_durably(&self.path, &new).map_err(AppendFailed)?)
    }

    /// Needs the task's mutexes.
    pub(super) fn replace(&self, new: &[u8]) -> Result<()> {
        self.check_size(new)?;
        Ok(write_durably(&self.path, new)?)
    }

    fn check_size(&self, new: &[u8]) -> Result<(), UnusableFile> {
        let fits = new.len() as u64 <= Self::MAX_BYTES;
        fits.then_some(()).ok_or_else(|| UnusableFile::TooLarge(self.shown_path.clone()))
    }

    fn name(&self) -> &str {
        self.path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
    }
}

/// What all task files of a project have in common, worked out once.
pub struct Shelf {
    top: PathBuf,
    archived_dir: PathBuf,
    journal: Option<Arc<Path>>,
}

impl Shelf {
    pub fn of(project: &Project) -> Self {
        let journal = project.journal_folder().map(Arc::from);
        Self { top: project.data_top(), archived_dir: project.archived_dir().into(), journal }
    }

    pub fn file(&self, id: TaskId, shown_path: PathBuf) -> TaskFile {
        let archived = shown_path.starts_with(&self.archived_dir);
        TaskFile {
            id,
            path: self.top.join(&shown_path),
            shown_path,
            archived,
            journal: self.journal.clone(),
        }
    }

    pub fn has_folder(&self, folder: &Path) -> bool {
        self.top.join(folder).symlink_metadata().is_ok_and(|metadata| metadata.is_dir())
    }

    /// The absolute path of a folder of the task data, unless a link leads it elsewhere.
    pub fn checked_folder(&self, folder: &Path) -> Result<PathBuf> {
        let path = self.top.join(folder);
        let physical = if_found(path.canonicalize()).context("find", &path)?;
        if physical.is_some_and(|physical| physical != path || !path.starts_with(&self.top)) {
            return Err(UnusableFile::NotPlain(folder.into()).into());
        }
        Ok(path)
    }
}
