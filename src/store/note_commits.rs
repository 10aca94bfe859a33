//! Settling tickets: notes are committed together, and receipts are committed or cut out again.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

use super::intents::{Kind, Ticket};
use super::lookup::TaskMissing;
use super::task_file::{AppendFailed, TaskFile};
use super::writer::Writer;
use crate::git::{GitError, Reader};
use crate::model::NoteId;
use crate::model::inbox::{self, Inbox, Receipt};
use crate::report::{Error, Explain, IoContext, Result};

/// A commit message is one argument, whose size is limited.
const MAX_LISTED: usize = 1000;

/// A note that is in its task file, and waits for a commit.
#[derive(Clone, Debug)]
pub struct Waiting {
    pub file: TaskFile,
    pub id: NoteId,
    /// `None` outside a repository.
    pub ticket: Option<PathBuf>,
    /// This process has just written it, so `HEAD` need not be asked before the commit.
    pub is_fresh: bool,
}

impl Waiting {
    pub fn is_ticked_off(&self) -> bool {
        self.ticket.as_ref().is_some_and(|ticket| matches!(ticket.try_exists(), Ok(false)))
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{commit}; and the receipt could not be taken out again: {rollback}")]
pub struct RollbackFailed {
    id: NoteId,
    commit: Error,
    rollback: Error,
}

impl Explain for RollbackFailed {
    fn reason(&self) -> String {
        format!("rollback-failed:{}", self.id)
    }

    fn hint(&self) -> Option<String> {
        Some("it hides no note from taskpost, whose next write removes it".into())
    }
}

impl Writer<'_> {
    /// Undoes what dead writers left half done, and gives the uncommitted notes other than `own`.
    pub(super) fn waiting_notes(&self, own: &[Waiting]) -> Result<Vec<Waiting>> {
        let own: BTreeSet<_> = own.iter().flat_map(|note| &note.ticket).collect();
        let mut notes = Vec::new();
        for (path, ticket) in self.journal.tickets()? {
            if own.contains(&path) {
                continue;
            }
            let file = match TaskFile::reopen(self.project, ticket.task.clone(), &ticket.path) {
                Err(error) if error.downcast_ref::<TaskMissing>().is_none() => continue,
                file => file.ok(),
            };
            match (&ticket.kind, file) {
                (Kind::Note(id), Some(file)) => match file.read() {
                    Ok(bytes) if !holds(&bytes, id) => {}
                    Ok(_) => {
                        notes.push(Waiting {
                            file,
                            id: id.clone(),
                            ticket: Some(path),
                            is_fresh: false,
                        });
                        continue;
                    }
                    Err(_) => continue,
                },
                (Kind::Move { from }, _) if self.finish_move(&ticket, from).is_err() => continue,
                (Kind::Receipt(id), Some(file)) if !is_committed(&self.reader, &file, id)? => {
                    self.cut(&file, id)?;
                }
                _ => {}
            }
            self.sweep(&ticket);
            fs::remove_file(&path).context("remove", &path)?;
        }
        // A crash after the commit, or the user's own commit, leaves a ticket behind.
        self.uncommitted_notes(notes)
    }

    pub(super) fn uncommitted_notes(&self, notes: Vec<Waiting>) -> Result<Vec<Waiting>> {
        let committed = self.tick_off(&notes)?;
        Ok(notes
            .into_iter()
            .zip(committed)
            .filter(|(_, done)| !done)
            .map(|(note, _)| note)
            .collect())
    }

    /// Makes one commit, and reads it back. Fails unless every note is in it.
    pub(super) fn commit_notes(&self, notes: &[Waiting]) -> Result<()> {
        let subject =
            |note: &Waiting| format!("ait: Record note {} for {}", note.id, note.file.id.marker());
        let message = match notes {
            [] => return Ok(()),
            [note] => subject(note),
            _ => {
                let lines: Vec<_> = notes.iter().take(MAX_LISTED).map(subject).collect();
                format!("ait: Record {} notes\n\n{}", notes.len(), lines.join("\n"))
            }
        };
        let paths: BTreeSet<_> = notes.iter().map(|note| &note.file.shown_path).collect();
        let outcome = self.try_commit(&Vec::from_iter(paths), &message, true)?;
        if self.tick_off(notes)?.contains(&false) { outcome.and(Err(left_out())) } else { Ok(()) }
    }

    /// Adds the receipt that `make` gives for the task's inbox, if any. It is committed, or it is
    /// taken out again.
    pub fn add_receipt(
        &self,
        file: &TaskFile,
        make: impl FnOnce(&Inbox) -> Result<Option<Receipt>>,
    ) -> Result<Option<Receipt>> {
        let mut mutex = self.hold(&file.id)?;
        let old = file.read()?;
        let Some(receipt) = make(&Inbox::parse(&old))? else { return Ok(None) };
        let kind = Kind::Receipt(receipt.id.clone());
        let ticket = Ticket::new(file, kind);
        let ticket = self.journal.add(&ticket).map_err(AppendFailed)?;

        let written = file.append(&old, &inbox::receipt_block(&receipt));
        mutex.release_gate();
        let subject = format!("ait: Record note read receipt for {}", file.id.marker());
        let outcome =
            written.and_then(|()| self.try_commit(&[&file.shown_path], &subject, true)?);
        drop(mutex);

        let outcome = if is_committed(&self.reader, file, &receipt.id)? {
            Ok(Some(receipt))
        } else {
            let commit = outcome.err().unwrap_or_else(left_out);
            if let Err(rollback) = self.cut(file, &receipt.id) {
                return Err(RollbackFailed { id: receipt.id, commit, rollback }.into());
            }
            Err(commit)
        };
        // While the ticket stands, readers would ignore the receipt; so try twice.
        let _ = fs::remove_file(&ticket).or_else(|_| fs::remove_file(&ticket));
        outcome
    }

    fn cut(&self, file: &TaskFile, receipt: &NoteId) -> Result<()> {
        let _held = self.hold(&file.id)?;
        inbox::remove(&file.read()?, receipt).map_or(Ok(()), |bytes| file.replace(&bytes))
    }

    /// Which of the notes `HEAD` has. Their tickets go, which tells their senders.
    fn tick_off(&self, notes: &[Waiting]) -> Result<Vec<bool>> {
        let blocks: Vec<_> = notes.iter().map(|note| (&note.file, &note.id)).collect();
        let committed = are_committed(&self.reader, &blocks)?;
        for (note, _) in notes.iter().zip(&committed).filter(|(_, done)| **done) {
            let _ = note.ticket.as_ref().map(fs::remove_file);
        }
        Ok(committed)
    }
}

fn left_out() -> Error {
    let message = "the commit was made without it; a hook or a filter may have changed the file";
    GitError::Failed { verb: "commit".into(), message: message.into() }.into()
}

/// Whether the file has a valid block with this id. Quoting the id in a body does not count.
pub fn holds(file: &[u8], id: &NoteId) -> bool {
    memchr::memmem::rfind_iter(file, id.as_str()).any(|at| {
        let start = memchr::memrchr2(b'\n', b'\r', &file[..at]).map_or(0, |end| end + 1);
        let end = memchr::memchr2(b'\n', b'\r', &file[at..]).map_or(file.len(), |end| at + end);
        inbox::blocks(&file[start..end]).filter_map(|block| block.entry).any(|e| e.id() == id)
    })
}

pub fn is_committed(reader: &Reader, file: &TaskFile, id: &NoteId) -> Result<bool> {
    Ok(are_committed(reader, &[(file, id)])? == [true])
}

/// For each block, whether `HEAD` has it.
fn are_committed(reader: &Reader, blocks: &[(&TaskFile, &NoteId)]) -> Result<Vec<bool>> {
    let mut committed = vec![false; blocks.len()];
    if blocks.is_empty() {
        return Ok(committed);
    }
    let Some(head) = reader.resolve("HEAD")? else { return Ok(committed) };
    let mut snapshot = reader.snapshot(&head);
    let mut by_file = BTreeMap::<_, Vec<_>>::new();
    for ((file, id), committed) in blocks.iter().zip(&mut committed) {
        by_file.entry(&file.path).or_default().push((id, committed));
    }
    for (path, blocks) in by_file {
        let relative = reader.git().repo().relative(path);
        let stored = if reader.may_be_filtered(&relative) {
            reader.git().file_at(&head, &relative, "--filters")?
        } else {
            snapshot.file(&relative)?
        };
        for (id, committed) in blocks {
            *committed = stored.as_ref().is_some_and(|file| holds(file, id));
        }
    }
    Ok(committed)
}
