//! Storing a note: appending it to the task's inbox, then committing it. Nothing here queues a note
//! to a session or pushes it.

use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;
use sha2::{Digest, Sha256};

use super::checkout_state;
use crate::git::GitError;
use crate::model::inbox::{self, Base, Body, Inbox, Provenance, Sender};
use crate::model::{NoteId, TaskId, timestamp};
use crate::ops::address::finished_warning;
use crate::report::text::hex;
use crate::report::{Error, Explain, IoError, RelayedError, Result, ResultLine, Warning};
use crate::store::{
    Addition, CommitOutcome, InOutbox, NoteBatch, Outbox, Project, TaskFile, TaskFinder,
    TaskMissing,
};
use crate::sys::{hostname, random_hex};

/// The code of the result line for a failure.
pub const ERROR: &str = "NOTE_ERROR";

#[derive(Clone, Debug)]
pub struct NewNote {
    pub from: Sender,
    /// Whether the caller is known to hold the sending task.
    pub verified: bool,
    pub body: Body,
    /// Makes retrying safe: a second attempt with the same sender, task and key returns the first
    /// attempt's note, and stores nothing new.
    pub key: Option<String>,
}

/// A note that is in its task file, or in an outbox. It must not be sent again, committed or not.
#[derive(Debug)]
pub struct Stored {
    pub id: NoteId,
    pub file: TaskFile,
    /// Why the note is not committed yet. The next write to the task data commits it.
    pub uncommitted: Option<Arc<Error>>,
}

#[derive(Debug, thiserror::Error)]
pub enum NoteError {
    #[error("task {0} cannot send a note to itself")]
    ToSelf(TaskId),
    #[error("the key was already used for a different note, {0}")]
    KeyReused(NoteId),
    #[error("another program overwrote {0} before the note was committed")]
    Erased(String),
    #[error("the note's fields would not make a valid block")]
    Invalid,
}

impl Explain for NoteError {
    fn reason(&self) -> String {
        match self {
            Self::ToSelf(task) => format!("note-to-self:{task}"),
            Self::KeyReused(id) => format!("key-reused:{id}"),
            Self::Erased(_) => "append-write-failed".into(),
            Self::Invalid => "append-produced-no-id".into(),
        }
    }

    fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::ToSelf(_) => {
                "edit the task's own text instead, or name another sender with --from"
            }
            Self::KeyReused(_) => "use a new key for each new note",
            Self::Erased(_) => "the note is not stored; send it again",
            Self::Invalid => return None,
        };
        Some(hint.into())
    }
}

impl Stored {
    pub fn is_committed(&self) -> bool {
        self.uncommitted.is_none()
    }

    pub fn line(&self) -> ResultLine {
        self.line_at(&self.file.relative_path)
    }

    /// The result line with `path` as the task file's path, for a caller that reaches the file by
    /// another path, as from another project.
    pub fn line_at(&self, path: &Path) -> ResultLine {
        let line = |code| ResultLine::new(code).field("id", &self.id).field("path", path.display());
        match &self.uncommitted {
            None => line("NOTE_APPENDED"),
            Some(error) => line("NOTE_APPENDED_UNCOMMITTED").field("why", failed_step(error)),
        }
    }

    /// What to tell the sender: why the note is not committed and what to do, or else that its task is
    /// finished.
    pub fn warning(&self) -> Option<Warning> {
        let Some(error) = &self.uncommitted else { return finished_warning(&self.file) };
        let warning = Warning::caused_by("the note is saved but not committed", error);
        let is_in_outbox = error.downcast_ref::<InOutbox>().is_some();
        if is_in_outbox || error.downcast_ref().is_some_and(IoError::is_forbidden) {
            let keep = if is_in_outbox { "Keep this worktree until then. " } else { "" };
            return Some(warning.with_hint(format!(
                "Do not send the note again, by any means: the next write from outside the sandbox \
                 commits and queues it. {keep}Send later notes with taskpost's MCP tool `send`"
            )));
        }
        let remedy = error.hint().map(|hint| format!("{hint}. ")).unwrap_or_default();
        let finish = "Do not send the note again: `taskpost sync`, or the next note, commits it";
        Some(warning.with_hint(format!("{remedy}{finish}")))
    }
}

/// The result line for a note that was not stored.
pub fn error_line(error: &Error) -> ResultLine {
    if let Some(missing) = error.downcast_ref::<TaskMissing>() {
        ResultLine::new("NOTE_TARGET_MISSING").field("task", &missing.id)
    } else if let Some(NoteError::ToSelf(task)) = error.downcast_ref() {
        ResultLine::new("NOTE_SELF").field("task", task)
    } else {
        ResultLine::error(ERROR, error)
    }
}

/// Stores the note for each task, all in one commit. The outcomes are in the order of `targets`.
pub fn write(project: &Project, targets: &[TaskId], note: &NewNote) -> Vec<Result<Stored>> {
    let mut finder = TaskFinder::new(project);
    let find = |id: &TaskId| {
        let file = finder.find_writable(id)?;
        refuse_self(&note.from, id).map(|()| file)
    };
    store(project, targets.iter().map(find), note, None)
}

/// Fails if a task would send a note to itself.
pub fn refuse_self(from: &Sender, target: &TaskId) -> Result<()> {
    if from.project.is_none() && from.task == *target {
        return Err(NoteError::ToSelf(target.clone()).into());
    }
    Ok(())
}

/// Like [`write()`], for a caller that finds the task files itself. Pass `provenance` for an old
/// note whose origin is known; otherwise it is observed from the sender's checkout.
pub fn store(
    project: &Project,
    files: impl Iterator<Item = Result<TaskFile>> + Send,
    note: &NewNote,
    provenance: Option<Provenance>,
) -> Vec<Result<Stored>> {
    let git = project.worktree_git().filter(|_| provenance.is_none());
    // `git status` is slow, so all the preparation that takes no lock runs beside it in a thread.
    let prepare = || {
        let base = git.clone().map_or(Ok(Base::None), checkout_state::base);
        (files.collect::<Vec<_>>(), base, NoteBatch::new(project))
    };
    let (dirty, prepared) = std::thread::scope(|scope| {
        let prepared = scope.spawn(prepare);
        (git.as_ref().map_or(Ok(false), checkout_state::is_dirty), prepared.join())
    });
    let (files, base, batch) = prepared.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    let observed = || -> Result<Provenance> {
        Ok(Provenance::Observed {
            verified: note.verified,
            base: base?,
            dirty: dirty?,
            host: hostname(),
        })
    };
    match provenance.map_or_else(observed, Ok) {
        Ok(provenance) => commit(project, batch, files, note, &provenance),
        Err(error) => {
            files.into_iter().map(|file| file.and(Err(RelayedError::of(&error).into()))).collect()
        }
    }
}

fn commit(
    project: &Project,
    mut batch: NoteBatch,
    files: Vec<Result<TaskFile>>,
    note: &NewNote,
    provenance: &Provenance,
) -> Vec<Result<Stored>> {
    // A note that goes to an outbox has its outcome at once. The others get theirs from the commit.
    let mut append = |mut file: TaskFile| {
        let task = file.id.clone();
        let make = |bytes: &[u8]| addition(bytes, &task, note, provenance);
        let (id, outcome) = match batch.append(&mut file, make) {
            Ok(id) => (id, None),
            Err(error) => {
                // An outbox keeps only what a sender can observe, and not a migrated note's origin.
                let is_observed = matches!(provenance, Provenance::Observed { .. });
                let outbox = Outbox::after(project, &error).filter(|_| is_observed).ok_or(error)?;
                outbox.add(&file, make).map(|(id, outcome)| (id, Some(outcome)))?
            }
        };
        Ok((Stored { id, file, uncommitted: None }, outcome))
    };
    let appended: Vec<_> = files.into_iter().map(|file| file.and_then(&mut append)).collect();
    let mut outcomes = batch.commit().into_iter();
    let mut with_outcome = |(stored, outcome): (Stored, Option<_>)| match outcome
        .or_else(|| outcomes.next())
    {
        Some(CommitOutcome::Committed) => Ok(stored),
        Some(CommitOutcome::Uncommitted(why)) => Ok(Stored { uncommitted: Some(why), ..stored }),
        Some(CommitOutcome::Erased) | None => {
            Err(NoteError::Erased(stored.file.relative_path.display().to_string()).into())
        }
    };
    appended.into_iter().map(|stored| stored.and_then(&mut with_outcome)).collect()
}

/// The block to append to the task file `file`, or the id of the note that an earlier attempt with
/// the same key stored there.
fn addition(
    file: &[u8],
    task: &TaskId,
    note: &NewNote,
    provenance: &Provenance,
) -> Result<Addition> {
    let digits = match &note.key {
        Some(key) => keyed_digits(&note.from, task, key),
        None => random_hex(NoteId::BYTES),
    };
    if note.key.is_some()
        && let Some(first) = Inbox::parse(file).notes().find(|first| first.id.digits() == digits)
    {
        // Whitespace is ignored, because an editor may have trimmed the stored lines.
        if !first.body.split_whitespace().eq(note.body.text().split_whitespace()) {
            return Err(NoteError::KeyReused(first.id.clone()).into());
        }
        return Ok(Addition::Present(first.id.clone()));
    }
    let now = Timestamp::now();
    let id = NoteId::new(now, &digits)?;
    let block = inbox::note_block(&id, &note.from, &timestamp(now), provenance, &note.body);
    // Check that the block parses. An invalid block would hide this note, and turn every later
    // merge of the file into a conflict.
    if !inbox::blocks(block.as_bytes()).map(|block| block.entry.is_some()).eq([true]) {
        return Err(NoteError::Invalid.into());
    }
    Ok(Addition::New { id, block })
}

/// The digits of a keyed note's id. The inbox format has no field for a key, so the digits are a
/// hash of the key, by which a later attempt can recognise the note.
pub fn keyed_digits(from: impl Display, to: impl Display, key: &str) -> String {
    hex(&Sha256::digest(format!("{from} {to} {key}"))[..NoteId::BYTES])
}

/// The reason code for an uncommitted note. The codes follow aitasks, which runs `git add` and then
/// `git commit`, so any failure before the commit starts is reported as a failed add.
fn failed_step(error: &Error) -> &'static str {
    match error.downcast_ref() {
        Some(GitError::Failed { verb, .. }) if verb != "add" => "git-commit-failed",
        _ => "git-add-failed",
    }
}
