//! Moving the checkout to a commit that is already built.
//!
//! `git checkout` would rewrite files in place, without their mutexes. Here each file is replaced
//! in one step and keeps its uncommitted changes, and the branch moves last. Every step can be
//! repeated, and a record written first lets the next writer finish what a crash interrupted.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::error::SyncError;
use super::file_keys::{self, FileKeys};
use super::replay::merge_file;
use crate::aitasks::mutex::TaskMutex;
use crate::git::{Blob, LockedIndex, TreeFile, files_of};
use crate::model::merge::three_way::{Keep, Sides};
use crate::model::task::{Renumbering, lines};
use crate::model::{CommitId, MAX_TASK_FILE_BYTES};
use crate::report::{IoContext, Result};
use crate::store::document_path::DocumentPath;
use crate::store::renumbered::Renumbered;
use crate::store::writer::Writer;
use crate::sys::fs::{
    create_unsynced, if_found, make_plain_folder, read_regular, remove, remove_temporary_files,
    write_durably,
};

/// The file in the sync folder that contains the [`BranchUpdate`] under way.
const RECORD: &str = "advance";
/// Keeps a huge file in the record's place from being read into memory.
const MAX_RECORD_BYTES: u64 = 16 << 20;

/// A move of the task data's branch and files from the commit `old` to the commit `new`.
#[derive(Serialize, Deserialize)]
pub struct BranchUpdate {
    pub old: CommitId,
    pub new: CommitId,
    /// The local tasks that have another id in `new` than in `old`.
    pub renumbering: Renumbering,
}

/// One file that differs between the two commits. A task or plan that was retitled, archived or
/// renumbered counts as one file with two paths.
struct FileUpdate {
    before: Option<TreeFile>,
    after: Option<TreeFile>,
}

impl FileUpdate {
    fn files(&self) -> impl Iterator<Item = &TreeFile> {
        self.before.iter().chain(&self.after)
    }

    /// Whether every version is a regular file that is not executable. Other files, such as
    /// symlinks, are not merged, and git checks them out.
    fn is_plain(&self) -> bool {
        self.files().all(TreeFile::is_plain)
    }

    fn as_addition(&self) -> Option<&Path> {
        self.after.as_ref().filter(|it| self.before.is_none() && it.is_plain()).map(|it| &*it.path)
    }

    fn as_move(&self) -> Option<(&Path, &Path)> {
        let (from, to) = (&self.before.as_ref()?.path, &self.after.as_ref()?.path);
        (from != to && self.is_plain()).then_some((from, to))
    }
}

impl BranchUpdate {
    /// Makes the update. If it would overwrite uncommitted work, it fails before changing anything.
    pub fn run(&self, writer: &Writer) -> Result<()> {
        let checkout = WorktreeUpdate::new(self, writer)?;
        checkout.check()?;
        checkout.apply()
    }

    /// Finishes the update that a dead writer left, if any. If that fails too, the update is
    /// abandoned, so that it does not block every later note. The next sync then treats the files
    /// that were already replaced as local changes.
    pub fn resume(writer: &Writer) -> Result<()> {
        let folder = writer.project.sync_folder()?;
        let path = folder.join(RECORD);
        let Some(record) =
            if_found(read_regular(&path, MAX_RECORD_BYTES)).context("read", &path)?
        else {
            return Ok(());
        };
        make_plain_folder(&folder).context("use", &folder)?;
        if let Ok(update) = serde_json::from_slice::<Self>(&record) {
            let _ = WorktreeUpdate::new(&update, writer).and_then(|checkout| checkout.apply());
        }
        Ok(remove(&path)?)
    }
}

/// A [`BranchUpdate`], worked out file by file.
struct WorktreeUpdate<'a> {
    update: &'a BranchUpdate,
    writer: &'a Writer<'a>,
    file_updates: Vec<FileUpdate>,
}

impl<'a> WorktreeUpdate<'a> {
    fn new(update: &'a BranchUpdate, writer: &'a Writer) -> Result<Self> {
        let (old, new) =
            (files_of(writer.git(), &update.old)?, files_of(writer.git(), &update.new)?);
        let destination = |file: &TreeFile| {
            file_keys::renumbered(writer.project, &update.renumbering, &file.path)
        };
        let mut keys = FileKeys::new(writer.project);
        keys.learn(old.iter().map(destination));
        keys.learn(new.iter().map(|file| &file.path));
        let mut new = keys.index(new);
        let file_update = |file: TreeFile| FileUpdate {
            after: new.remove(&keys.of(&destination(&file))),
            before: Some(file),
        };
        let mut file_updates: Vec<_> =
            old.into_iter().map(file_update).filter(|it| it.before != it.after).collect();
        file_updates
            .extend(new.into_values().map(|file| FileUpdate { before: None, after: Some(file) }));
        Ok(Self { update, writer, file_updates })
    }

    /// Fails if an uncommitted file is in the way, or has changes that cannot be merged.
    fn check(&self) -> Result<()> {
        let in_the_way = |path: &Path| Err(SyncError::Uncommitted(path.into()).into());
        self.stray_task()?.map_or(Ok(()), |path| in_the_way(&path))?;
        let vacated: BTreeSet<_> =
            self.file_updates.iter().filter_map(FileUpdate::as_move).map(|it| it.0).collect();
        for file_update in &self.file_updates {
            if !file_update.is_plain() {
                let paths: Vec<_> = file_update.files().map(|file| &file.path).collect();
                self.writer.uncommitted(&paths)?.first().map_or(Ok(()), |path| in_the_way(path))?;
            } else if let Some((_, to)) = file_update.as_move().filter(|(_, to)| self.exists(to)) {
                return in_the_way(to);
            } else if let (Some(file), Some(_)) = (file_update.files().next(), &file_update.after)
                && (file_update.before.is_some() || !vacated.contains(&*file.path))
                && self.content(file_update, &file.path, None)?.is_none()
            {
                return in_the_way(&file.path);
            }
        }
        Ok(())
    }

    /// Finds an uncommitted task file that the update would leave as a second file for one id, or
    /// leave behind under an id that is being renumbered.
    fn stray_task(&self) -> Result<Option<PathBuf>> {
        let project = self.writer.project;
        let mut expected = HashMap::<_, Vec<&Path>>::new();
        for file in self.file_updates.iter().flat_map(FileUpdate::files) {
            if let Some(document_path) = DocumentPath::of(project, &file.path) {
                expected.entry(document_path.task).or_default().push(&file.path);
            }
        }
        let is_stray = |path: &PathBuf| {
            let Some(DocumentPath { task, .. }) =
                DocumentPath::of(project, path).filter(|_| self.exists(path))
            else {
                return false;
            };
            let is_affected =
                expected.contains_key(&task) || self.update.renumbering.of(&task).is_some();
            is_affected && !expected.get(&task).is_some_and(|paths| paths.contains(&&**path))
        };
        Ok(self
            .writer
            .uncommitted(&[project.task_dir(), project.archived_dir()])?
            .into_iter()
            .find(is_stray))
    }

    /// Updates the private index, writes the record, moves and removes old files, writes new files,
    /// and moves the branch last.
    fn apply(&self) -> Result<()> {
        let BranchUpdate { old, new, renumbering } = self.update;
        let folder = self.writer.project.sync_folder()?;
        let record = folder.join(RECORD);
        let paths = || self.file_updates.iter().flat_map(FileUpdate::files).map(|file| &file.path);
        let tops: BTreeSet<_> =
            paths().filter_map(|path| Some(path.iter().next()?.into())).collect();
        self.writer.with_index(&Vec::from_iter(tops), |index| {
            // If `HEAD` has moved, either the user has committed meanwhile or an earlier attempt
            // finished the update. In both cases the update no longer applies.
            if self.writer.reader.resolve("HEAD")?.as_ref() != Some(old) {
                return Ok(());
            }
            // The index is updated before any file, because `git read-tree` rejects a path that
            // leaves the work tree or enters `.git`. The remote could otherwise have such a path
            // written.
            let read_tree =
                |how: &[&str]| index.git(&[&["read-tree"], how, &[new.as_str()]].concat());
            read_tree(&["-i", "-m", old.as_str()]).or_else(|_| read_tree(&["--reset"]))?;
            remove_temporary_files(&folder);
            write_durably(&record, &serde_json::to_vec(self.update).context("write", &record)?)?;
            for parent in paths().filter_map(|path| path.parent()).collect::<BTreeSet<_>>() {
                self.writer.project.folder(parent).iter().for_each(|it| remove_temporary_files(it));
            }
            self.file_updates
                .iter()
                .try_for_each(|file_update| self.move_or_remove_old(file_update))?;
            Renumbered::record(&folder, renumbering)?;
            self.file_updates
                .iter()
                .try_for_each(|file_update| self.write_new(file_update, index))?;
            self.sync_additions()?;
            index.move_head(old, new, "taskpost: sync")
        })?;
        Ok(remove(&record)?)
    }

    /// Moves the old file to its new path, or removes it if the new commit lacks it. A regular file
    /// with uncommitted changes is not removed.
    fn move_or_remove_old(&self, file_update: &FileUpdate) -> Result<()> {
        let Some(before) = file_update.before.as_ref().filter(|file| self.exists(&file.path))
        else {
            return Ok(());
        };
        if file_update.is_plain() && file_update.after.is_some() {
            return match (
                file_update.as_move(),
                DocumentPath::of(self.writer.project, &before.path),
            ) {
                (Some((from, to)), Some(document_path)) if !self.exists(to) => {
                    self.writer.rename(&document_path.task, from, to)
                }
                _ => Ok(()),
            };
        }
        let _mutex = self.lock_task(&before.path)?;
        if file_update.is_plain()
            && let Some(own) = self.on_disk(&before.path)?
            && !is_same_text(&own, &self.stored(Some(before))?)
        {
            return Ok(());
        }
        let path = self.writer.make_parent_folders(&before.path)?;
        fs::remove_file(&path).context("remove", &path)?;
        let _ = path.parent().map(fs::remove_dir);
        Ok(())
    }

    /// Writes the new version of a file, merged with any uncommitted changes. A file that is new is
    /// not synced until [`Self::sync_additions`].
    fn write_new(&self, file_update: &FileUpdate, index: &LockedIndex) -> Result<()> {
        let Some(TreeFile { path, .. }) = &file_update.after else { return Ok(()) };
        if file_update.as_addition().is_some() && !self.exists(path) {
            let bytes = self.stored(file_update.after.as_ref())?;
            return Ok(create_unsynced(&self.writer.make_parent_folders(path)?, &bytes)?);
        }
        let _mutex = self.lock_task(path)?;
        if !file_update.is_plain() {
            let check_out = ["checkout-index", "-f", "--"].map(OsStr::new);
            return Ok(index.git(&[&check_out[..], &[path.as_os_str()]].concat())?);
        }
        let absolute = self.writer.make_parent_folders(path)?;
        // Only a change made since `check` ran can conflict. It is too late to refuse the update,
        // so both versions are kept.
        let content = self.content(file_update, path, Some(Keep::Both))?;
        Ok(content.map_or(Ok(()), |bytes| write_durably(&absolute, &bytes))?)
    }

    /// Syncs all the new files and their folders together, which is much faster than one by one. If
    /// a power cut leaves one of the files empty before this runs, the next attempt sees no local
    /// change in it and writes it again.
    fn sync_additions(&self) -> Result<()> {
        let added = self.file_updates.iter().filter_map(FileUpdate::as_addition);
        let top = self.writer.project.data_top();
        for path in added.flat_map(Path::ancestors).collect::<BTreeSet<_>>().into_iter().rev() {
            let path = top.join(path);
            fs::File::open(&path).and_then(|file| file.sync_all()).context("sync", path)?;
        }
        Ok(())
    }

    /// The new version of a file, merged with the uncommitted changes in the file at `path`.
    /// Returns `None` if they conflict.
    fn content(
        &self,
        file_update: &FileUpdate,
        path: &Path,
        keep: Option<Keep>,
    ) -> Result<Option<Vec<u8>>> {
        let (base, theirs) =
            (self.stored(file_update.before.as_ref())?, self.stored(file_update.after.as_ref())?);
        let is_changed = |own: &Vec<u8>| !is_same_text(own, &base) && *own != theirs;
        let Some(mine) = self.on_disk(path)?.filter(is_changed) else {
            return Ok(Some(theirs));
        };
        let mine = self.update.renumbering.in_file(&mine, &base);
        Ok(merge_file(
            self.writer.project,
            path,
            Sides { base: &base, mine: &mine, theirs: &theirs },
            keep,
        ))
    }

    /// A committed file as it would be checked out. A missing file counts as empty.
    fn stored(&self, file: Option<&TreeFile>) -> Result<Vec<u8>> {
        let Some(TreeFile { path, blob }) = file.cloned() else { return Ok(Vec::new()) };
        Ok(self.writer.reader.blob(&Blob { id: blob.id, path })?)
    }

    fn on_disk(&self, path: &Path) -> Result<Option<Vec<u8>>> {
        let path = self.writer.project.data_top().join(path);
        Ok(if_found(read_regular(&path, MAX_TASK_FILE_BYTES)).context("read", path)?)
    }

    fn exists(&self, path: &Path) -> bool {
        fs::symlink_metadata(self.writer.project.data_top().join(path)).is_ok()
    }

    fn lock_task(&self, path: &Path) -> Result<Option<TaskMutex>> {
        DocumentPath::of(self.writer.project, path)
            .map(|document_path| self.writer.lock_task(&document_path.task))
            .transpose()
    }
}

/// Compares two texts, ignoring their line endings: with `core.autocrlf`, those differ between the
/// file on disk and the file in git.
fn is_same_text(one: &[u8], other: &[u8]) -> bool {
    lines::markdown(one).map(|line| line.bytes).eq(lines::markdown(other).map(|line| line.bytes))
}
