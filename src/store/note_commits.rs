//! Committing the uncommitted notes together, and finishing or undoing the writes whose intents are
//! left over.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use super::committed::{are_committed, has_block, is_committed, left_out};
use super::error::TaskMissing;
use super::intents::IntentKind;
use super::task_file::TaskFile;
use super::writer::Writer;
use crate::model::NoteId;
use crate::report::{IoContext, Result};

/// The most notes that a commit message lists. The message is passed to git as one argument, and
/// git could not be started if that exceeded the system's limit.
const MAX_LISTED: usize = 1000;

/// A note that is in its task file, and waits for a commit.
#[derive(Clone, Debug)]
pub struct UncommittedNote {
    pub file: TaskFile,
    pub id: NoteId,
    /// The path of the note's intent. `None` outside a repository.
    pub intent: Option<PathBuf>,
    /// Whether this process has just written the note. If so, there is no need to check `HEAD` for
    /// it before committing.
    pub is_fresh: bool,
}

impl UncommittedNote {
    /// Whether the note's intent is gone, which means that a writer has dealt with the note. It
    /// does not prove a commit: the intent is also removed if the note has vanished from its file.
    pub fn has_no_intent(&self) -> bool {
        self.intent.as_ref().is_some_and(|intent| matches!(intent.try_exists(), Ok(false)))
    }
}

impl Writer<'_> {
    /// Commits the notes that are still uncommitted. [`super::begin_write`] tries that too, but
    /// ignores a failure, whereas this returns it.
    pub fn commit_waiting_notes(&self) -> Result<()> {
        self.commit_notes(&self.recover_notes(&[])?)
    }

    /// Empties the outboxes, then goes through every intent except those of the `own` notes. It
    /// finishes moves, undoes uncommitted receipts, and returns the notes that still need a commit.
    /// An intent whose file cannot be read, or whose move cannot be committed, stays for the next
    /// writer.
    pub(super) fn recover_notes(&self, own: &[UncommittedNote]) -> Result<Vec<UncommittedNote>> {
        self.empty_outboxes();
        let own: BTreeSet<_> = own.iter().flat_map(|note| &note.intent).collect();
        let mut notes = Vec::new();
        for (path, intent) in self.intents.all()? {
            if own.contains(&path) {
                continue;
            }
            let file = match self.project.task_at(intent.task.clone(), &intent.path) {
                Err(error) if error.downcast_ref::<TaskMissing>().is_none() => continue,
                file => file.ok(),
            };
            match (&intent.kind, file) {
                (IntentKind::Note(id), Some(file)) => match file.read() {
                    Ok(bytes) if !has_block(&bytes, id) => {}
                    Ok(_) => {
                        notes.push(UncommittedNote {
                            file,
                            id: id.clone(),
                            intent: Some(path),
                            is_fresh: false,
                        });
                        continue;
                    }
                    Err(_) => continue,
                },
                (IntentKind::Move { from }, _) if self.finish_move(&intent, from).is_err() => {
                    continue;
                }
                (IntentKind::Receipt(id), Some(file))
                    if !is_committed(&self.reader, &file, id)? =>
                {
                    self.remove_receipt(&file, id)?;
                }
                _ => {}
            }
            self.remove_temporaries_of(&intent);
            fs::remove_file(&path).context("remove", &path)?;
        }
        // Some of these notes may be in `HEAD` already: a writer crashed just after its commit, or
        // the user committed the file.
        self.uncommitted_notes(notes)
    }

    /// Returns the notes that `HEAD` lacks, and removes the intents of the others.
    pub(super) fn uncommitted_notes(
        &self,
        notes: Vec<UncommittedNote>,
    ) -> Result<Vec<UncommittedNote>> {
        let committed = self.confirm_commits(&notes)?;
        Ok(notes
            .into_iter()
            .zip(committed)
            .filter(|(_, done)| !done)
            .map(|(note, _)| note)
            .collect())
    }

    /// Commits the notes together, then reads their files back from `HEAD`. It succeeds if every
    /// note is there, even if git reported a failure.
    pub(super) fn commit_notes(&self, notes: &[UncommittedNote]) -> Result<()> {
        let subject = |note: &UncommittedNote| {
            format!("ait: Record note {} for {}", note.id, note.file.id.marker())
        };
        let message = match notes {
            [] => return Ok(()),
            [note] => subject(note),
            _ => {
                let lines: Vec<_> = notes.iter().take(MAX_LISTED).map(subject).collect();
                format!("ait: Record {} notes\n\n{}", notes.len(), lines.join("\n"))
            }
        };
        let paths: BTreeSet<_> = notes.iter().map(|note| &note.file.relative_path).collect();
        let outcome = self.try_commit(&Vec::from_iter(paths), &message)?.into_result();
        if self.confirm_commits(notes)?.contains(&false) {
            outcome.and(Err(left_out()))
        } else {
            Ok(())
        }
    }

    /// For each note, whether `HEAD` has it. The intents of the committed notes are removed, which
    /// tells their senders to stop waiting.
    fn confirm_commits(&self, notes: &[UncommittedNote]) -> Result<Vec<bool>> {
        let blocks: Vec<_> = notes.iter().map(|note| (&note.file, &note.id)).collect();
        let committed = are_committed(&self.reader, &blocks)?;
        for (note, _) in notes.iter().zip(&committed).filter(|(_, done)| **done) {
            let _ = note.intent.as_ref().map(fs::remove_file);
        }
        Ok(committed)
    }
}
