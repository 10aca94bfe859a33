//! Intents: small files that record a write before it is made, so that the next writer can finish
//! or undo it.
//!
//! An intent is written before its task file is touched, and removed once the write is finished or
//! undone. It only names the write. What gets committed is always read from the task file.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::project::Project;
use crate::git::Repo;
use crate::model::{NoteId, TaskId};
use crate::report::{IoContext, IoError};
use crate::sys::fs::{if_found, make_plain_folder, names_in, read_regular, sync_folder};
use crate::sys::random_hex;

const SANDBOX_FOLDER: &str = ".taskpost-tickets";
const SUFFIX: &str = ".ticket";
/// Keeps a huge file with an intent's name from being read into memory.
const MAX_INTENT_BYTES: u64 = 16 * 1024;
/// Receipts and edits are made one at a time, under the exclusive write lock, so one file name is
/// enough for each kind.
const RECEIPT: &str = "receipt.ticket";
const EDIT: &str = "edit.ticket";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Intent {
    pub task: TaskId,
    /// Relative to the root.
    pub path: PathBuf,
    pub kind: IntentKind,
}

/// The kind of write, which decides what the next writer does with an intent that is left over.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum IntentKind {
    /// The note is committed, if it reached the task file.
    Note(NoteId),
    /// The receipt is removed from the task file, unless it was committed.
    Receipt(NoteId),
    /// The file is left as it is. Only the temporary files beside it are removed.
    Edit,
    /// The move is committed, if the file has left `from`.
    Move { from: PathBuf },
}

impl Intent {
    fn name(&self) -> String {
        match &self.kind {
            IntentKind::Note(id) => format!("{id}.{}{SUFFIX}", self.task),
            IntentKind::Receipt(_) => RECEIPT.into(),
            IntentKind::Edit => EDIT.into(),
            IntentKind::Move { .. } => format!("move.{}{SUFFIX}", random_hex(4)),
        }
    }
}

/// The id of the receipt whose intent is in `folder`, if any. That receipt may not be committed and
/// may yet be undone, so readers must not let it acknowledge any note.
pub fn uncommitted_receipt(folder: &Path) -> Option<NoteId> {
    match read(&folder.join(RECEIPT))?.kind {
        IntentKind::Receipt(id) => Some(id),
        _ => None,
    }
}

/// The folders that contain a project's intents.
pub struct Intents {
    folder: PathBuf,
    /// Used for the notes of a sandboxed sender, which can write the task file but not git's
    /// folder. It lies beside the task data and not in `TMPDIR`, because a sandbox may have a
    /// `TMPDIR` of its own that the next writer cannot see.
    sandbox_folder: PathBuf,
}

impl Intents {
    pub fn new(project: &Project, repo: &Repo) -> Self {
        Self {
            folder: repo.taskpost_folder(),
            sandbox_folder: project.data_top().join(SANDBOX_FOLDER),
        }
    }

    /// Writes the intent, and returns its path.
    pub fn add(&self, intent: &Intent) -> Result<PathBuf, IoError> {
        match write(&self.folder, intent) {
            Err(error) if matches!(intent.kind, IntentKind::Note(_)) && error.is_forbidden() => {
                self.add_for_sandbox(intent)
            }
            written => written,
        }
    }

    /// Writes the intent of a note whose sender cannot queue it. See [`clear_sandbox_folder`].
    pub fn add_for_sandbox(&self, intent: &Intent) -> Result<PathBuf, IoError> {
        let path = write(&self.sandbox_folder, intent)?;
        let unlisted = File::create_new(self.sandbox_folder.join(".gitignore"));
        let _ = unlisted.and_then(|mut file| file.write_all(b"*\n"));
        Ok(path)
    }

    /// Removes the intents of moves to `paths`. Call it once those paths are committed.
    pub fn forget_moves_to(&self, paths: &[impl AsRef<Path>]) {
        let is_taken = |(_, intent): &&(PathBuf, Intent)| {
            matches!(intent.kind, IntentKind::Move { .. })
                && paths.iter().any(|path| path.as_ref() == intent.path)
        };
        for (path, _) in self.all().iter().flatten().filter(is_taken) {
            let _ = fs::remove_file(path);
        }
    }

    /// Lists every intent with its path, oldest note first, and deletes any that cannot be read.
    ///
    /// The caller must have the write lock exclusively. Only then is an unreadable intent sure to
    /// be left by a crash, and not one that a sender is still writing.
    pub fn all(&self) -> Result<Vec<(PathBuf, Intent)>, IoError> {
        let mut intents = Vec::new();
        for folder in [&self.folder, &self.sandbox_folder] {
            if !fs::symlink_metadata(folder).is_ok_and(|found| found.is_dir()) {
                continue;
            }
            for name in names_in(folder)?.iter().filter(|name| name.ends_with(SUFFIX)) {
                let path = folder.join(name);
                match read(&path) {
                    Some(intent) => intents.push((path, intent)),
                    None => drop(fs::remove_file(path)),
                }
            }
        }
        intents.sort_by(|(a, _), (b, _)| a.file_name().cmp(&b.file_name()));
        Ok(intents)
    }
}

/// Whether sandboxed senders have left notes that have all been committed since. If so, it removes
/// their intent folder, so that only one caller gets `true` and queues those notes.
pub fn clear_sandbox_folder(project: &Project) -> bool {
    let sandbox_folder = project.data_top().join(SANDBOX_FOLDER);
    let names = names_in(&sandbox_folder).unwrap_or_default();
    let are_committed = !names.is_empty() && !names.iter().any(|name| name.ends_with(SUFFIX));
    are_committed && fs::remove_dir_all(sandbox_folder).is_ok()
}

fn write(folder: &Path, intent: &Intent) -> Result<PathBuf, IoError> {
    let path = folder.join(intent.name());
    let create = || {
        make_plain_folder(folder)?;
        if_found(fs::remove_file(&path))?;
        let mut file = File::create_new(&path)?;
        file.write_all(&serde_json::to_vec(intent)?)?;
        io::Result::Ok(file)
    };
    let file = create().context("write", &path)?;
    // Only a receipt's intent is synced. If a power cut loses a note's intent, the note is merely
    // committed later. If it lost a receipt's, the uncommitted receipt would hide unread notes.
    if matches!(intent.kind, IntentKind::Receipt(_)) {
        file.sync_all().context("sync", &path)?;
        sync_folder(folder)?;
    }
    Ok(path)
}

fn read(path: &Path) -> Option<Intent> {
    serde_json::from_slice(&read_regular(path, MAX_INTENT_BYTES).ok()?).ok()
}
