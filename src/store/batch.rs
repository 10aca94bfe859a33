//! Appending notes, then getting them committed: by this process, or by whoever is first.

use super::journal::{Journal, Kind, Ticket};
use super::mutex::{self, TaskMutex};
use super::project::Project;
use super::reader::Reader;
use super::settle::{Waiting, holds, is_committed};
use super::task_file::{AppendFailed, TaskFile};
use super::writer::Writer;
use super::{Git, turn};
use crate::error::{Error, Result};
use crate::inbox::NoteId;
use crate::sys::flock::{Flock, Share};

/// What to do to a task file, decided under its mutexes.
pub enum Addition {
    New {
        id: NoteId,
        block: String,
    },
    /// An earlier attempt wrote the note, and may not have committed it.
    Present(NoteId),
}

/// What became of an appended note.
#[derive(Debug)]
pub enum Fate {
    Committed,
    /// It is in the task file, and the next writer will commit it.
    Uncommitted(std::sync::Arc<Error>),
    /// Another program overwrote the file before the commit.
    Erased,
}

/// Notes that go into one commit.
pub struct Batch<'a> {
    project: &'a Project,
    /// `None` outside a repository.
    reader: Option<Reader>,
    turn: Option<Flock>,
    notes: Vec<Waiting>,
}

impl<'a> Batch<'a> {
    pub fn new(project: &'a Project) -> Self {
        let reader = project.data_git().ok().map(Reader::open);
        Self { project, reader, turn: None, notes: Vec::new() }
    }

    /// Puts a note into the file, durably. `make` sees the file's bytes. On an error nothing was
    /// written.
    pub fn append(
        &mut self,
        file: &TaskFile,
        make: impl FnOnce(&[u8]) -> Result<Addition>,
    ) -> Result<NoteId> {
        let root = self.project.root();
        let _locks = mutex::patiently(root, &file.id, || self.try_lock(file))?;
        let old = file.read()?;
        let addition = make(&old)?;
        let (Addition::New { id, .. } | Addition::Present(id)) = &addition;
        let kind = Kind::Note(id.clone());
        let ticket = Ticket { task: file.id.clone(), path: file.shown_path.clone(), kind };
        let journal = self.git().map(|git| Journal::new(root, git.repo()));
        let ticket =
            journal.map(|journal| journal.add(&ticket)).transpose().map_err(AppendFailed)?;
        if let Addition::New { block, .. } = &addition
            && let Err(error) = file.append(&old, block)
            // A failure after the rename leaves the note in place, and must not invite a resend.
            && !file.read().is_ok_and(|bytes| holds(&bytes, id))
        {
            let _ = ticket.map(std::fs::remove_file);
            return Err(error);
        }
        self.notes.push(Waiting { file: file.clone(), id: id.clone(), ticket });
        Ok(id.clone())
    }

    /// The fate of each note, in the order appended.
    pub fn commit(mut self) -> Vec<Fate> {
        self.turn = None;
        let notes = std::mem::take(&mut self.notes);
        if notes.is_empty() {
            return Vec::new();
        }
        let project = self.project;
        let Err(error) = self.settle(&notes).map_err(std::sync::Arc::new) else {
            return notes.iter().map(|_| Fate::Committed).collect();
        };
        let reader = project.data_git().ok().map(Reader::open);
        let fate = |note: &Waiting| {
            let in_head = || reader.as_ref().map(|r| is_committed(r, &note.file, &note.id).ok());
            let in_file = note.file.read().map(|bytes| holds(&bytes, &note.id));
            match (is_ticked_off(note), in_head().flatten(), in_file) {
                (true, Some(true), _) => Fate::Committed,
                (_, Some(false), Ok(false)) => Fate::Erased,
                _ => Fate::Uncommitted(error.clone()),
            }
        };
        notes.iter().map(fate).collect()
    }

    fn settle(self, own: &[Waiting]) -> Result<()> {
        let project = self.project;
        let reader = self.reader.map_or_else(|| project.data_git().map(Reader::open), Ok)?;
        let git_dir = &reader.git().repo().git_dir;
        let are_ticked_off = || own.iter().all(is_ticked_off);
        let turn = turn::take_unless(git_dir, Share::Exclusive, are_ticked_off)?;
        // A ticket also goes when its note has vanished, so only `HEAD` proves a commit.
        let is_done = |note: &&Waiting| {
            is_ticked_off(note) && is_committed(&reader, &note.file, &note.id).unwrap_or(false)
        };
        let turn = turn.filter(|_| !are_ticked_off());
        let own: Vec<_> = own.iter().filter(|note| !is_done(note)).cloned().collect();
        if own.is_empty() {
            return Ok(());
        }
        let turn = turn.map_or_else(|| turn::take(git_dir, Share::Exclusive), Ok)?;
        let writer = Writer::with_turn(project, reader, turn)?;
        let others = writer.waiting_notes(&own)?;
        match writer.commit_notes(&[&others[..], &own].concat()) {
            // One note that cannot be committed must not hold up the rest.
            Err(error)
                if !others.is_empty() && error.downcast_ref::<super::GitError>().is_some() =>
            {
                writer.commit_notes(&own)
            }
            outcome => outcome,
        }
    }

    /// While aitasks holds the mutex, nothing is kept locked, so other tasks' notes go on.
    fn try_lock(&mut self, file: &TaskFile) -> Result<Option<(TaskMutex, Flock)>> {
        if let (None, Some(reader)) = (&self.turn, &self.reader) {
            let turn = turn::take(&reader.git().repo().git_dir, Share::Shared)?;
            turn::check_ready(reader, self.project.layout())?;
            self.turn = Some(turn);
        }
        // The mutexes depend on `TMPDIR`, which agents' sandboxes change; this lock does not.
        let folder = self.project.folder(self.project.task_dir())?;
        let one_at_a_time = turn::take(&folder, Share::Exclusive)?;
        let mutex = TaskMutex::try_take(self.project.root(), &file.id)?;
        if mutex.is_none() {
            self.turn = None;
        }
        Ok(mutex.map(|mutex| (mutex, one_at_a_time)))
    }

    fn git(&self) -> Option<&Git> {
        self.reader.as_ref().map(Reader::git)
    }
}

fn is_ticked_off(note: &Waiting) -> bool {
    note.ticket.as_ref().is_some_and(|ticket| !ticket.exists())
}
