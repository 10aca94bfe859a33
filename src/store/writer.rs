//! The exclusive right to change and commit a project's task data.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::intents::{Intent, IntentKind, Intents};
use super::project::Project;
use super::task_file::TaskFile;
use super::write_lock;
use crate::aitasks::mutex::TaskMutex;
use crate::git::{Attempt, Git, LockedIndex, PathCommit, Reader, literal};
use crate::model::inbox::Inbox;
use crate::model::{Layout, TaskId};
use crate::report::{Explain, IoContext, Result};
use crate::sys::flock::Flock;
use crate::sys::fs::{remove_temporary_files, sync_folder, write_durably};

#[derive(Debug, thiserror::Error)]
#[error("that change would add, drop or hide notes in {}", .0.display())]
pub struct InboxChanged(PathBuf);

impl Explain for InboxChanged {
    fn reason(&self) -> String {
        "inbox-changed".into()
    }

    fn hint(&self) -> Option<String> {
        Some("leave the `## Inbox` heading and every `> **… note:…**` line as they are".into())
    }
}

/// Has the write lock exclusively, so every other taskpost that wants to write waits until it is
/// dropped. Do not keep a writer while waiting for the network, an editor or a model.
pub struct Writer<'a> {
    pub(super) project: &'a Project,
    pub(super) reader: Reader,
    pub(super) intents: Intents,
    _lock: Flock,
}

impl<'a> Writer<'a> {
    /// Makes a writer for a caller that has the exclusive write lock, and undoes what a commit that
    /// crashed left in git. [`super::begin_write`] also recovers everything else.
    pub(super) fn new(project: &'a Project, reader: Reader, lock: Flock) -> Result<Self> {
        reader.git().check_not_redirected()?;
        LockedIndex::recover(&reader)?;
        write_lock::check_ready(&reader, project.layout())?;
        let intents = Intents::new(project, reader.git().repo());
        Ok(Self { project, reader, intents, _lock: lock })
    }

    pub fn git(&self) -> &Git {
        self.reader.git()
    }

    pub fn reader(&self) -> &Reader {
        &self.reader
    }

    /// Takes one task's mutexes. Drop them before taking another task's, or calling
    /// [`Self::rewrite`], which takes them itself.
    pub fn lock_task(&self, task: &TaskId) -> Result<TaskMutex> {
        TaskMutex::wait_and_take(self.project.root(), task)
    }

    /// Replaces a task file, under its mutexes, with what `change` makes of its bytes. Fails if
    /// that would add or remove a note or a receipt. Returns whether the file changed, and does not
    /// commit.
    pub fn rewrite(
        &self,
        file: &TaskFile,
        change: impl FnOnce(&[u8]) -> Result<Vec<u8>>,
    ) -> Result<bool> {
        let _mutex = self.lock_task(&file.id)?;
        let old = file.read()?;
        let new = change(&old)?;
        if new == old {
            return Ok(false);
        }
        if Inbox::parse(&new).ids() != Inbox::parse(&old).ids() {
            return Err(InboxChanged(file.relative_path.clone()).into());
        }
        self.as_edit(&file.id, &file.relative_path, || file.replace(&new)).map(|()| true)
    }

    /// Writes a new task's file, at a path relative to the root, and does not commit.
    pub fn create(&self, task: &TaskId, relative_path: &Path, bytes: &[u8]) -> Result<()> {
        let path = self.make_parent_folders(relative_path)?;
        self.as_edit(task, relative_path, || Ok(write_durably(&path, bytes)?))
    }

    /// Moves one of a task's files, under its mutexes, and does not commit. It replaces no file.
    pub(super) fn rename(&self, task: &TaskId, from: &Path, to: &Path) -> Result<()> {
        let _mutex = self.lock_task(task)?;
        let (from, to) = (self.project.data_top().join(from), self.make_parent_folders(to)?);
        if fs::symlink_metadata(&to).is_ok() {
            Err(io::ErrorKind::AlreadyExists).context("create", &to)?;
        }
        fs::rename(&from, &to).context("move", &from)?;
        let folders = [&to, &from].map(|path| path.parent().unwrap_or(path));
        folders.into_iter().try_for_each(sync_folder)?;
        // Remove the folder of child tasks if this was its last file.
        let _ = task.parent().map(|_| fs::remove_dir(folders[1]));
        Ok(())
    }

    /// Creates the folders above a path, and returns the absolute path. Fails if one of the folders
    /// is a symlink.
    pub(super) fn make_parent_folders(&self, relative_path: &Path) -> Result<PathBuf> {
        let above: Vec<_> = relative_path.ancestors().skip(1).collect();
        for folder in above.into_iter().rev() {
            let folder = self.project.folder(folder)?;
            fs::create_dir_all(&folder).context("create", folder)?;
        }
        Ok(self.project.data_top().join(relative_path))
    }

    /// The files at or below these paths that differ from `HEAD`, new and deleted ones too.
    pub fn uncommitted(&self, paths: &[impl AsRef<Path>]) -> Result<Vec<PathBuf>> {
        let (top, repo) = (self.project.data_top(), self.git().repo());
        let status = [
            "--no-optional-locks",
            "status",
            "--porcelain",
            "-z",
            "--no-renames",
            "-uall",
            "--ignored",
            "--",
        ];
        let paths = paths.iter().map(|path| literal(&repo.relative(&top.join(path))));
        let args: Vec<_> = status.into_iter().map(Into::into).chain(paths).collect();
        let shown = |record: &OsString| {
            let path = repo.work_tree.join(record.to_str()?.get("XY ".len()..)?);
            Some(path.strip_prefix(&top).ok()?.into())
        };
        Ok(self.git().records(&args)?.iter().filter_map(shown).collect())
    }

    /// Commits these paths, which are relative to the root and may be new or gone, and no others.
    pub fn commit(&self, paths: &[impl AsRef<Path>], message: &str) -> Result<()> {
        self.try_commit(paths, message)?.into_result()?;
        self.intents.forget_moves_to(paths);
        Ok(())
    }

    /// Runs git commands other than a commit that change the index or `HEAD`. If `HEAD` moves and
    /// `work` then fails or dies, `paths` are reset in the index. They are relative to the work
    /// tree.
    pub fn with_index(
        &self,
        paths: &[PathBuf],
        work: impl FnOnce(&LockedIndex) -> Result<()>,
    ) -> Result<()> {
        LockedIndex::run(&self.reader, paths, work)?.into_result()
    }

    /// As [`Self::commit`], for a caller that checks `HEAD` for its change even if git failed.
    pub(super) fn try_commit(&self, paths: &[impl AsRef<Path>], message: &str) -> Result<Attempt> {
        let top = self.project.data_top();
        let in_work_tree = |path: &Path| self.git().repo().relative(&top.join(path));
        let paths: Vec<_> = paths.iter().map(|path| in_work_tree(path.as_ref())).collect();
        self.git().check_unfiltered(&paths)?;
        // The exclude rule that hides `aitasks` in the code's checkout applies to the data's too.
        let adds_ignored = self.project.layout() == Layout::Branch;
        let is_confined = self.git().is_confined();
        let commit = PathCommit { paths: &paths, message, adds_ignored, is_confined };
        LockedIndex::run(&self.reader, &paths, |index| Ok(commit.make(index)?))
    }

    /// Runs `write` with an intent in place, so that the next writer can find and remove any
    /// temporary file that a crash leaves.
    fn as_edit(
        &self,
        task: &TaskId,
        path: &Path,
        write: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let intent = Intent { task: task.clone(), path: path.into(), kind: IntentKind::Edit };
        let intent = self.intents.add(&intent)?;
        write()?;
        let _ = fs::remove_file(intent);
        Ok(())
    }

    pub(super) fn remove_temporaries_of(&self, intent: &Intent) {
        if let Some(Ok(folder)) = intent.path.parent().map(|folder| self.project.folder(folder)) {
            remove_temporary_files(&folder);
        }
    }
}
