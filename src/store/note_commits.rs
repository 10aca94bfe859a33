//! Settling tickets: notes are committed together, and receipts are committed or cut out again.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use super::committed::{are_committed, holds, is_committed, left_out};
use super::error::TaskMissing;
use super::intents::Kind;
use super::task_file::TaskFile;
use super::writer::Writer;
use crate::model::NoteId;
use crate::report::{IoContext, Result};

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

impl Writer<'_> {
    /// Tries again to commit the notes that [`super::begin_write`] could not, and reports why not.
    pub fn commit_waiting_notes(&self) -> Result<()> {
        self.commit_notes(&self.waiting_notes(&[])?)
    }

    /// Undoes what dead writers left half done, and gives the uncommitted notes other than `own`.
    pub(super) fn waiting_notes(&self, own: &[Waiting]) -> Result<Vec<Waiting>> {
        let own: BTreeSet<_> = own.iter().flat_map(|note| &note.ticket).collect();
        let mut notes = Vec::new();
        for (path, ticket) in self.journal.tickets()? {
            if own.contains(&path) {
                continue;
            }
            let file = match self.project.task_at(ticket.task.clone(), &ticket.path) {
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
        let outcome = self.try_commit(&Vec::from_iter(paths), &message)?.into_result();
        if self.tick_off(notes)?.contains(&false) { outcome.and(Err(left_out())) } else { Ok(()) }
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
