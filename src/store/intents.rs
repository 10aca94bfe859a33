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

const SPARE: &str = ".taskpost-tickets";
const SUFFIX: &str = ".ticket";
const MAX_TICKET_BYTES: u64 = 16 * 1024;
/// Receipts and edits are made one at a time, so each kind needs one name.
const RECEIPT: &str = "receipt.ticket";
const EDIT: &str = "edit.ticket";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ticket {
    pub task: TaskId,
    /// Relative to the root.
    pub path: PathBuf,
    pub kind: Kind,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// To be committed.
    Note(NoteId),
    /// To be cut out again, unless it was committed.
    Receipt(NoteId),
    /// To be left as it is.
    Edit,
    /// To be committed, if the file has left `from`.
    Move { from: PathBuf },
}

impl Ticket {
    fn name(&self) -> String {
        match &self.kind {
            Kind::Note(id) => format!("{id}.{}{SUFFIX}", self.task),
            Kind::Receipt(_) => RECEIPT.into(),
            Kind::Edit => EDIT.into(),
            Kind::Move { .. } => format!("move.{}{SUFFIX}", random_hex(4)),
        }
    }
}

/// The receipt that is written but perhaps not committed, and so must hide no note.
pub fn unsettled_receipt(folder: &Path) -> Option<NoteId> {
    match read(&folder.join(RECEIPT))?.kind {
        Kind::Receipt(id) => Some(id),
        _ => None,
    }
}

pub struct Journal {
    folder: PathBuf,
    /// For the notes of a sandboxed sender, who can write the task file but not git's folder.
    /// It is beside the task data, as a sandbox may have a `TMPDIR` of its own.
    spare: PathBuf,
}

impl Journal {
    pub fn new(project: &Project, repo: &Repo) -> Self {
        Self { folder: repo.taskpost_folder(), spare: project.data_top().join(SPARE) }
    }

    /// Writes the ticket, and gives its path.
    pub fn add(&self, ticket: &Ticket) -> Result<PathBuf, IoError> {
        match write(&self.folder, ticket) {
            Err(error) if matches!(ticket.kind, Kind::Note(_)) && error.is_forbidden() => {
                let path = write(&self.spare, ticket)?;
                let unlisted = File::create_new(self.spare.join(".gitignore"));
                let _ = unlisted.and_then(|mut file| file.write_all(b"*\n"));
                Ok(path)
            }
            written => written,
        }
    }

    /// Drops the records of moves to these paths, which a commit has just taken.
    pub fn forget_moves_to(&self, paths: &[impl AsRef<Path>]) {
        let is_taken = |(_, ticket): &&(PathBuf, Ticket)| {
            matches!(ticket.kind, Kind::Move { .. })
                && paths.iter().any(|path| path.as_ref() == ticket.path)
        };
        for (path, _) in self.tickets().iter().flatten().filter(is_taken) {
            let _ = fs::remove_file(path);
        }
    }

    /// Every ticket with its path, oldest note first. Needs the exclusive turn, under which a
    /// ticket that cannot be read was cut short by a crash.
    pub fn tickets(&self) -> Result<Vec<(PathBuf, Ticket)>, IoError> {
        let mut tickets = Vec::new();
        for folder in [&self.folder, &self.spare] {
            if !fs::symlink_metadata(folder).is_ok_and(|found| found.is_dir()) {
                continue;
            }
            for name in names_in(folder)?.iter().filter(|name| name.ends_with(SUFFIX)) {
                let path = folder.join(name);
                match read(&path) {
                    Some(ticket) => tickets.push((path, ticket)),
                    None => drop(fs::remove_file(path)),
                }
            }
        }
        tickets.sort_by(|(a, _), (b, _)| a.file_name().cmp(&b.file_name()));
        Ok(tickets)
    }
}

/// Whether notes were saved from inside a sandbox, and have all been committed since. It says so
/// once.
pub fn take_sandboxed(project: &Project) -> bool {
    let spare = project.data_top().join(SPARE);
    let names = names_in(&spare).unwrap_or_default();
    let is_settled = !names.is_empty() && !names.iter().any(|name| name.ends_with(SUFFIX));
    is_settled && fs::remove_dir_all(spare).is_ok()
}

fn write(folder: &Path, ticket: &Ticket) -> Result<PathBuf, IoError> {
    let path = folder.join(ticket.name());
    let create = || {
        make_plain_folder(folder)?;
        if_found(fs::remove_file(&path))?;
        let mut file = File::create_new(&path)?;
        file.write_all(&serde_json::to_vec(ticket)?)?;
        io::Result::Ok(file)
    };
    let file = create().context("write", &path)?;
    // A note that loses its ticket is merely committed later. A receipt would hide a note.
    if matches!(ticket.kind, Kind::Receipt(_)) {
        file.sync_all().context("sync", &path)?;
        sync_folder(folder)?;
    }
    Ok(path)
}

fn read(path: &Path) -> Option<Ticket> {
    serde_json::from_slice(&read_regular(path, MAX_TICKET_BYTES).ok()?).ok()
}
