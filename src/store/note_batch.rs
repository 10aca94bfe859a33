//! Appending notes to task files, and getting them committed.
//!
//! Senders append under the shared write lock. The first to get the lock exclusively then commits
//! the notes of all of them, and removes their intents. A sender whose intents are gone stops
//! waiting for the lock, and checks that `HEAD` has its notes.

use std::fs::{self, File};
use std::sync::Arc;

use super::committed::{has_block, is_committed};
use super::error::AppendFailed;
use super::intents::{IntentKind, Intents};
use super::note_commits::UncommittedNote;
use super::project::Project;
use super::recovery::recovered_writer;
use super::task_file::TaskFile;
use super::write_lock;
use crate::aitasks::mutex::{self, TaskMutex};
use crate::git::{GitError, Reader};
use crate::model::NoteId;
use crate::report::{Error, Result};
use crate::sys::flock::{Flock, Share};
use crate::sys::fs::open_regular;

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
pub enum CommitOutcome {
    Committed,
    /// It is in the task file, and the next writer will commit it.
    Uncommitted(Arc<Error>),
    /// Another program overwrote the file before the commit.
    Erased,
}

/// Notes that go into one commit.
pub struct NoteBatch<'a> {
    project: &'a Project,
    /// `None` outside a repository.
    reader: Option<Reader>,
    mutex: TaskMutex,
    /// The shared write lock, kept from the first append until the commit.
    lock: Option<Flock>,
    notes: Vec<UncommittedNote>,
    /// The task file that the last append replaced. While it is open, the file system does not free
    /// its blocks, so that work happens during the commit and not while other senders wait to
    /// append.
    replaced: Option<File>,
}

impl<'a> NoteBatch<'a> {
    /// Starts an empty batch. No lock is taken until the first append.
    pub fn new(project: &'a Project) -> Self {
        let reader = project.data_git().ok().map(Reader::open);
        let mutex = TaskMutex::new(project.root());
        Self { project, reader, mutex, lock: None, notes: Vec::new(), replaced: None }
    }

    /// Appends a note to the task file and syncs it. `make` is given the file's bytes, and decides
    /// what to add. After an error, no note was written. If the task has moved, `file` is updated.
    pub fn append(
        &mut self,
        file: &mut TaskFile,
        make: impl FnOnce(&[u8]) -> Result<Addition>,
    ) -> Result<NoteId> {
        let _one_at_a_time =
            mutex::wait_for_mutex(self.project.root(), &file.id, || self.try_lock(file))?;
        let appended = self.project.follow(file).and_then(|followed| {
            *file = followed;
            self.append_locked(file, make)
        });
        self.mutex.release();
        appended
    }

    /// Gets the notes committed, and returns the outcome for each in the order appended.
    pub fn commit(self) -> Vec<CommitOutcome> {
        let Self { project, reader, mutex, lock, notes, replaced } = self;
        drop(lock);
        if notes.is_empty() {
            return Vec::new();
        }
        let committed = std::thread::scope(|scope| {
            scope.spawn(|| drop((mutex, replaced)));
            commit_or_wait(project, reader, &notes)
        });
        let Err(error) = committed.map_err(Arc::new) else {
            return notes.iter().map(|_| CommitOutcome::Committed).collect();
        };
        let reader = project.data_git().ok().map(Reader::open);
        let outcome = |note: &UncommittedNote| {
            let in_head =
                reader.as_ref().and_then(|it| is_committed(it, &note.file, &note.id).ok());
            let in_file = note.file.read().map(|bytes| has_block(&bytes, &note.id));
            match (in_head, in_file) {
                (Some(true), _) if note.has_no_intent() => CommitOutcome::Committed,
                (Some(false), Ok(false)) => CommitOutcome::Erased,
                _ => CommitOutcome::Uncommitted(error.clone()),
            }
        };
        notes.iter().map(outcome).collect()
    }

    /// Takes the shared write lock, then the lock on the task folder, which it returns, then the
    /// task's mutexes. If aitasks has one of the mutexes, it releases everything and returns
    /// `None`, so that notes to other tasks are not kept waiting.
    fn try_lock(&mut self, file: &TaskFile) -> Result<Option<Flock>> {
        if let (None, Some(reader)) = (&self.lock, &self.reader) {
            let lock = write_lock::take(&reader.git().repo().git_dir, Share::Shared)?;
            reader.git().check_not_redirected()?;
            write_lock::check_ready(reader, self.project.layout())?;
            self.lock = Some(lock);
        }
        // The mutexes alone cannot keep two senders apart: they lie in `TMPDIR`, which differs
        // between agents' sandboxes. A lock on the task folder is the same for everyone.
        let folder = self.project.folder(self.project.task_dir())?;
        let one_at_a_time = write_lock::take(&folder, Share::Exclusive)?;
        if self.mutex.try_take(&file.id)? {
            return Ok(Some(one_at_a_time));
        }
        self.lock = None;
        Ok(None)
    }

    fn append_locked(
        &mut self,
        file: &TaskFile,
        make: impl FnOnce(&[u8]) -> Result<Addition>,
    ) -> Result<NoteId> {
        let old = file.read()?;
        let addition = make(&old)?;
        let (Addition::New { id, .. } | Addition::Present(id)) = &addition;
        let intent = file.intent(IntentKind::Note(id.clone()));
        let intents = |reader: &Reader| Intents::new(self.project, reader.git().repo());
        let intent = self.reader.as_ref().map(|reader| intents(reader).add(&intent));
        let intent = intent.transpose().map_err(AppendFailed)?;
        self.replaced = open_regular(&file.path).ok().map(|(file, _)| file);
        if let Addition::New { block, .. } = &addition
            && let Err(error) = file.append(&old, block)
            // A write that fails after its rename has still put the note in the file. Reporting an
            // error then would make the sender send a second copy.
            && !file.read().is_ok_and(|bytes| has_block(&bytes, id))
        {
            let _ = intent.map(fs::remove_file);
            return Err(error);
        }
        let is_fresh = matches!(addition, Addition::New { .. });
        self.notes.push(UncommittedNote { file: file.clone(), id: id.clone(), intent, is_fresh });
        Ok(id.clone())
    }
}

/// Waits until another process has committed the `own` notes, or until this process gets the write
/// lock exclusively. In that case it commits them along with every other uncommitted note.
fn commit_or_wait(
    project: &Project,
    reader: Option<Reader>,
    own: &[UncommittedNote],
) -> Result<()> {
    let reader = reader.map_or_else(|| project.data_git().map(Reader::open), Ok)?;
    let git_dir = &reader.git().repo().git_dir;
    let have_no_intents = || own.iter().all(UncommittedNote::has_no_intent);
    let lock = write_lock::take_unless(git_dir, Share::Exclusive, have_no_intents)?;
    let lock = lock.filter(|_| !have_no_intents());
    // An intent is also removed when its note has vanished from the file, so only `HEAD` proves
    // that the note was committed.
    let is_done = |note: &&UncommittedNote| {
        note.has_no_intent() && is_committed(&reader, &note.file, &note.id).unwrap_or(false)
    };
    let mut own: Vec<_> = own.iter().filter(|note| !is_done(note)).cloned().collect();
    if own.is_empty() {
        return Ok(());
    }
    let lock = lock.map_or_else(|| write_lock::take(git_dir, Share::Exclusive), Ok)?;
    let writer = recovered_writer(project, reader, lock)?;
    for note in &mut own {
        note.file = project.follow(&note.file)?;
    }
    let others = writer.recover_notes(&own)?;
    let own =
        if own.iter().all(|note| note.is_fresh) { own } else { writer.uncommitted_notes(own)? };
    match writer.commit_notes(&[&others[..], &own].concat()) {
        // Another sender's note may be what git rejected, so try again with this sender's alone.
        Err(error) if !others.is_empty() && error.downcast_ref::<GitError>().is_some() => {
            writer.commit_notes(&own)
        }
        outcome => outcome,
    }
}
