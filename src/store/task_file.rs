//! Reading and replacing one task's file. Nothing here runs git.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::Arc;

use super::error::{AppendFailed, TaskMissing, UnusableFile};
use super::intents::{self, Intent, IntentKind};
use super::project::{Project, SYNC_FOLDER};
use super::renumbered::Renumbered;
use crate::model::inbox::{self, Inbox};
use crate::model::task::{Parts, task_text};
use crate::model::{MAX_TASK_FILE_BYTES, TaskId};
use crate::report::{IoContext, Result};
use crate::sys::fs::{read_regular, write_durably};

/// Where a task's file was when it was looked up. [`Project::follow`] finds it again after a move.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TaskFile {
    pub id: TaskId,
    /// Absolute and physical.
    pub path: PathBuf,
    /// Relative to the root.
    pub relative_path: PathBuf,
    pub archived: bool,
    pub(super) context: Arc<LookupContext>,
}

/// What was true of the project when a task file was looked up.
#[derive(Debug, PartialEq, Eq)]
pub struct LookupContext {
    /// The folder that contains the intents. `None` outside a repository.
    pub taskpost_folder: Option<PathBuf>,
    /// The changes of id that had happened before the lookup, or `None` if they could not be read.
    /// [`Project::follow`] skips these, because they concern another task that once had the same
    /// id.
    pub renumbered: Option<Vec<Renumbered>>,
}

impl LookupContext {
    pub fn of(project: &Project) -> Self {
        let taskpost_folder = project.taskpost_folder();
        let read = |folder: &PathBuf| Renumbered::all_in(&folder.join(SYNC_FOLDER)).ok();
        Self { renumbered: taskpost_folder.as_ref().and_then(read), taskpost_folder }
    }
}

impl TaskFile {
    /// The title as the file name gives it.
    pub fn title(&self) -> String {
        self.id.title_in(self.name())
    }

    /// The title as a person wrote it. The file name loses case and punctuation, so the task's
    /// heading is used instead if it matches the file name.
    pub fn title_in(&self, bytes: &[u8], parts: &Parts) -> String {
        let title = self.title();
        let is_title = |heading: &String| task_text::slug(heading).replace('_', " ") == title;
        task_text::heading(bytes, parts).filter(is_title).unwrap_or(title)
    }

    /// The results of [`Self::title_in`] and [`Self::inbox`], from one read of the file.
    pub fn title_and_inbox(&self) -> Result<(String, Inbox)> {
        let bytes = self.read()?;
        Ok((self.title_in(&bytes, &Parts::of(&bytes)), self.inbox_in(&bytes)))
    }

    pub fn read(&self) -> Result<Vec<u8>> {
        let shown = || self.relative_path.clone();
        let bytes = match read_regular(&self.path, MAX_TASK_FILE_BYTES) {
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
        let folder = self.context.taskpost_folder.as_ref().filter(|_| !inbox.receipts().is_empty());
        match folder.and_then(|folder| intents::uncommitted_receipt(folder)) {
            Some(receipt) => Inbox::parse_ignoring(bytes, Some(&receipt)),
            None => inbox,
        }
    }

    /// Adds `block` to the inbox in `old`, and writes the result durably. The caller must have had
    /// the task's mutexes since it read `old`, or another writer's change could be lost.
    pub(super) fn append(&self, old: &[u8], block: &str) -> Result<()> {
        let new = inbox::insert(old, block.as_bytes());
        self.check_size(&new)?;
        Ok(write_durably(&self.path, &new).map_err(AppendFailed)?)
    }

    /// Replaces the file durably. The caller must have the task's mutexes.
    pub(super) fn replace(&self, new: &[u8]) -> Result<()> {
        self.check_size(new)?;
        Ok(write_durably(&self.path, new)?)
    }

    pub(super) fn check_size(&self, new: &[u8]) -> Result<(), UnusableFile> {
        let fits = new.len() as u64 <= MAX_TASK_FILE_BYTES;
        fits.then_some(()).ok_or_else(|| UnusableFile::TooLarge(self.relative_path.clone()))
    }

    pub(super) fn intent(&self, kind: IntentKind) -> Intent {
        Intent { task: self.id.clone(), path: self.relative_path.clone(), kind }
    }

    pub(super) fn name(&self) -> &str {
        self.path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
    }
}
