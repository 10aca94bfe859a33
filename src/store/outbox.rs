//! Outboxes: where a sandboxed sender in a linked worktree saves its notes. Such a sender can write
//! only that worktree, and the task data lies outside it.
//!
//! Each note is a file, named after its task, that contains the note's block. The next writer moves
//! it to the task's inbox. That writer is outside the sandbox, so it trusts nothing in the file: it
//! takes no path from it, and writes a new block, whose sender is never verified.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::committed::{has_block, is_committed};
use super::error::AppendFailed;
use super::intents::IntentKind;
use super::note_batch::{Addition, CommitOutcome};
use super::project::{Project, checked_folder};
use super::task_file::TaskFile;
use super::write_lock;
use super::writer::Writer;
use crate::aitasks::mutex::MutexUnavailable;
use crate::git::{Reader, Repo, checkout_at, follow_link};
use crate::model::inbox::{self, Body, Entry, Inbox, Note, Provenance};
use crate::model::{NoteId, TaskId};
use crate::report::{Error, Explain, IoContext, Result};
use crate::sys::flock::Share;
use crate::sys::fs::{
    make_plain_folder, names_in, read_regular, remove, sync_folder, write_durably,
};
use crate::sys::hostname;

const FOLDER: &str = ".taskpost-outbox";
const SUFFIX: &str = ".note";
/// More than any block takes. It keeps a huge file from being read into memory.
const MAX_FILE_BYTES: u64 = 64 * 1024;

/// Why a note that was saved in an outbox is not committed.
#[derive(Debug, thiserror::Error)]
#[error("the task data cannot be written from here, so the note waits in {}", .0.display())]
pub struct InOutbox(PathBuf);

impl Explain for InOutbox {
    fn reason(&self) -> String {
        "sandboxed".into()
    }
}

/// The outbox of one linked worktree. Its folder need not exist.
pub struct Outbox<'a> {
    project: &'a Project,
    worktree: PathBuf,
    folder: PathBuf,
}

/// A valid note in an outbox.
struct SavedNote {
    path: PathBuf,
    task: TaskId,
    note: Note,
    /// The block for the task's inbox.
    block: String,
}

impl<'a> Outbox<'a> {
    /// The caller's outbox, if it has one and `error` says that it may not write the task data.
    pub fn after(project: &'a Project, error: &Error) -> Option<Self> {
        let cause = match (error.downcast_ref(), error.downcast_ref()) {
            (Some(AppendFailed(cause)), _) | (_, Some(MutexUnavailable::Broken(_, cause))) => cause,
            _ => return None,
        };
        let all = cause.is_forbidden().then(|| Self::all(project))?;
        all.into_iter().find(|outbox| outbox.worktree == project.worktree())
    }

    /// Saves a note durably, in the way that [`super::NoteBatch::append`] would append it.
    pub fn add(
        &self,
        file: &TaskFile,
        make: impl FnOnce(&[u8]) -> Result<Addition>,
    ) -> Result<(NoteId, CommitOutcome)> {
        self.create()?;
        let _one_at_a_time = write_lock::take(&self.folder, Share::Exclusive)?;
        // A writer puts a note in the task file before it takes it out of the outbox. Reading in
        // the opposite order cannot miss the note of an earlier attempt.
        let earlier = self.notes().into_iter().filter(|saved| saved.task == file.id);
        let blocks: String = earlier.map(|saved| saved.block + "\n").collect();
        let bytes = file.read()?;
        let id = match make(&inbox::insert(&bytes, blocks.as_bytes()))? {
            Addition::New { id, block } => {
                file.check_size(&inbox::insert(&bytes, (blocks + &block).as_bytes()))?;
                let path = self.folder.join(format!("{}.{}{SUFFIX}", file.id, id.digits()));
                // A write that fails after its rename has still saved the note.
                match write_durably(&path, block.as_bytes()) {
                    Err(error) if !path.exists() => return Err(AppendFailed(error).into()),
                    _ => id,
                }
            }
            Addition::Present(id) => {
                if is_committed(&Reader::open(self.project.data_git()?), file, &id)? {
                    return Ok((id, CommitOutcome::Committed));
                }
                id
            }
        };
        Ok((id, CommitOutcome::Uncommitted(Arc::new(InOutbox(self.folder.clone()).into()))))
    }

    /// The outbox of each linked worktree that does not contain the task data.
    fn all(project: &'a Project) -> Vec<Self> {
        let Ok(git) = project.root_git() else { return Vec::new() };
        let (code, data_top) = (git.repo(), project.data_top());
        // The outbox of a project in a subfolder is in that subfolder, so that two projects in one
        // repository do not take each other's notes.
        let place = code.relative(project.root()).join(FOLDER);
        let outbox = |worktree: PathBuf| {
            let folder = checked_folder(&worktree, &place).ok()?;
            (!data_top.starts_with(&worktree)).then_some(Self { project, worktree, folder })
        };
        linked_worktrees(code).filter_map(outbox).collect()
    }

    /// Makes the folder, and hides it from `git status` before any note is in it.
    fn create(&self) -> Result<()> {
        let ignore = self.folder.join(".gitignore");
        let create = || {
            make_plain_folder(&self.folder).context("create", &self.folder)?;
            write_durably(&ignore, b"*\n")?;
            sync_folder(self.folder.parent().unwrap_or(&self.folder))
        };
        if ignore.exists() { Ok(()) } else { Ok(create().map_err(AppendFailed)?) }
    }

    /// The valid notes, oldest first. Any other file is left alone.
    fn notes(&self) -> Vec<SavedNote> {
        let names = names_in(&self.folder).unwrap_or_default();
        let mut notes: Vec<_> =
            names.iter().filter_map(|name| SavedNote::read(&self.folder, name)).collect();
        // A note's own time is in whole seconds, which cannot order the notes of one command line.
        notes.sort_by_cached_key(|saved| saved.path.metadata().and_then(|it| it.modified()).ok());
        notes
    }
}

impl SavedNote {
    fn read(folder: &Path, name: &str) -> Option<Self> {
        let task = name.strip_suffix(SUFFIX)?.split_once('.')?.0.parse().ok()?;
        let path = folder.join(name);
        let bytes = read_regular(&path, MAX_FILE_BYTES).ok().filter(|it| !it.contains(&0))?;
        let note = only_note(&bytes)?;
        let provenance = Provenance::Observed {
            verified: false,
            base: note.base.clone(),
            dirty: note.dirty.as_deref() == Some("yes"),
            host: hostname(),
        };
        let body = Body::from_file(note.body.as_bytes()).ok()?;
        let block = inbox::note_block(&note.id, &note.from, &note.at, &provenance, &body);
        Some(Self { path, task, note: only_note(block.as_bytes())?, block })
    }

    /// Whether the task file has this note. A retry with the same key, made outside the sandbox,
    /// has stored it under an id that differs in its time.
    fn is_in(&self, file: &[u8]) -> bool {
        let Note { id, body, .. } = &self.note;
        let is_retry = |other: &Note| {
            other.id.digits() == id.digits()
                && other.body.split_whitespace().eq(body.split_whitespace())
        };
        has_block(file, id) || Inbox::parse(file).notes().any(is_retry)
    }
}

impl Writer<'_> {
    /// Moves the notes in every outbox to their task files, each with an intent that gets it
    /// committed and queued. A note that cannot be moved stays for the next writer.
    pub(super) fn empty_outboxes(&self) {
        for saved in Outbox::all(self.project).iter().flat_map(Outbox::notes) {
            let _ = self.move_to_inbox(&saved);
        }
    }

    fn move_to_inbox(&self, saved: &SavedNote) -> Result<()> {
        let file = self.project.task(&saved.task)?;
        let _mutex = self.lock_task(&file.id)?;
        let old = file.read()?;
        self.intents.add_for_sandbox(&file.intent(IntentKind::Note(saved.note.id.clone())))?;
        // The note is there already if a writer died between these two steps.
        if !saved.is_in(&old) {
            file.append(&old, &saved.block)?;
        }
        Ok(remove(&saved.path)?)
    }
}

/// The note in `bytes`, if they contain one block and it is a valid note.
fn only_note(bytes: &[u8]) -> Option<Note> {
    let mut entries = inbox::blocks(bytes).map(|block| block.entry);
    match (entries.next()??, entries.next()) {
        (Entry::Note(note), None) => Some(note),
        _ => None,
    }
}

/// The top of each linked worktree. One counts only if it points back at this repository, because
/// Claude Code's sandbox lets an agent edit git's list and so name any other folder.
fn linked_worktrees(repo: &Repo) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(repo.common_dir.join("worktrees")).into_iter().flatten().flatten();
    entries.filter_map(|entry| {
        let dot_git = follow_link(&entry.path().join("gitdir"), "")?;
        let checkout = checkout_at(dot_git.parent()?)?;
        (checkout.git_dir == entry.path()).then_some(checkout.work_tree)
    })
}
