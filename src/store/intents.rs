//! Tickets for writes that are not committed yet. Whoever commits next finishes or undoes them.
//!
//! A ticket is written before its task file is touched, and removed once the write is settled. It
//! only points: what is committed is always read from the task file.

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
const MAX_INTENT_BYTES: u64 = 16 * 1024;
/// Receipts and edits are made one at a time, so each kind needs one name.
const RECEIPT: &str = "receipt.ticket";
const EDIT: &str = "edit.ticket";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Intent {
    pub task: TaskId,
    /// Relative to the root.
    pub path: PathBuf,
    pub kind: IntentKind,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum IntentKind {
    /// To be committed.
    Note(NoteId),
    /// To be cut out again, unless it was committed.
    Receipt(NoteId),
    /// To be left as it is.
    Edit,
    /// To be committed, if the file has left `from`.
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

/// The receipt that is written but perhaps not committed, and so must hide no note.
pub fn uncommitted_receipt(folder: &Path) -> Option<NoteId> {
    match read(&folder.join(RECEIPT))?.kind {
        IntentKind::Receipt(id) => Some(id),
        _ => None,
    }
}

pub struct Intents {
    folder: PathBuf,
    /// For the notes of a sandboxed sender, who can write the task file but not git's folder.
    /// It is beside the task data, as a sandbox may have a `TMPDIR` of its own.
    sandbox_folder: PathBuf,
}

impl Intents {
    pub fn new(project: &Project, repo: &Repo) -> Self {
        Self {
            folder: repo.taskpost_folder(),
            sandbox_folder: project.data_top().join(SANDBOX_FOLDER),
        }
    }

    /// Writes the ticket, and gives its path.
    pub fn add(&self, intent: &Intent) -> Result<PathBuf, IoError> {
        match write(&self.folder, intent) {
            Err(error) if matches!(intent.kind, IntentKind::Note(_)) && error.is_forbidden() => {
                let path = write(&self.sandbox_folder, intent)?;
                let unlisted = File::create_new(self.sandbox_folder.join(".gitignore"));
                let _ = unlisted.and_then(|mut file| file.write_all(b"*\n"));
                Ok(path)
            }
            written => written,
        }
    }

    /// Drops the records of moves to these paths, which a commit has just taken.
    pub fn forget_moves_to(&self, paths: &[impl AsRef<Path>]) {
        let is_taken = |(_, intent): &&(PathBuf, Intent)| {
            matches!(intent.kind, IntentKind::Move { .. })
                && paths.iter().any(|path| path.as_ref() == intent.path)
        };
        for (path, _) in self.all().iter().flatten().filter(is_taken) {
            let _ = fs::remove_file(path);
        }
    }

    /// Every ticket with its path, oldest note first. Needs the exclusive turn, under which a
    /// ticket that cannot be read was cut short by a crash.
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

/// Whether notes were saved from inside a sandbox, and have all been committed since. It says so
/// once.
pub fn take_sandboxed_commit(project: &Project) -> bool {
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
    // A note that loses its ticket is merely committed later. A receipt would hide a note.
    if matches!(intent.kind, IntentKind::Receipt(_)) {
        file.sync_all().context("sync", &path)?;
        sync_folder(folder)?;
    }
    Ok(path)
}

fn read(path: &Path) -> Option<Intent> {
    serde_json::from_slice(&read_regular(path, MAX_INTENT_BYTES).ok()?).ok()
}
