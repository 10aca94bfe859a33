//! Turning a session's mailbox into the plain values that the gate takes.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::fs;

use jiff::Timestamp;

use crate::gate::{Pending, PendingNote, Step, UserText};
use crate::git::Reader;
use crate::model::NoteId;
use crate::model::inbox::{Inbox, Note, ReceiptMode};
use crate::report::{Error, IoContext, Result};
use crate::sessions::{Mail, QueuedNote, Session, State, fault_log};
use crate::store::{Project, TaskFile};

/// Reads the session's mailbox. Mail that cannot be read is logged and left queued, and the rest
/// goes ahead: if a broken task file failed the hook, a paused tool call would be let through.
pub fn gather(state: &State, session: &Session, step: &Step) -> Result<Pending> {
    let mut pending = Pending::default();
    let mut queued_notes = Vec::new();
    let log = |error: Error| fault_log::record(state, session.record.agent.as_str(), &error);
    for entry in session.mailbox().entries()? {
        match entry {
            Mail::Paused => pending.paused = true,
            Mail::Notice(topic) => {
                let path = session.mailbox().path(&entry);
                match fs::read_to_string(&path).context("read", path) {
                    Ok(text) => pending.notices.push((topic, text)),
                    Err(error) => log(error.into()),
                }
            }
            Mail::Steer => pending.steer = user_text(session, &entry).map_err(log).ok().flatten(),
            Mail::Guidance(_) if pending.guidance.is_none() => {
                pending.guidance = user_text(session, &entry).map_err(log).ok().flatten();
            }
            Mail::Note(queued) if !step.subagent => queued_notes.push(queued),
            Mail::SessionNote(id) if !step.subagent => {
                let note = session.mailbox().session_note(&id).map_err(|error| log(error.into()));
                pending.session_notes.extend(note.ok().flatten());
            }
            Mail::Guidance(_) | Mail::Note(_) | Mail::SessionNote(_) => {}
        }
    }
    pending.session_notes.sort_by_key(|note| note.written);
    for of_one_task in queued_notes.chunk_by(|a, b| a.task == b.task) {
        pending.notes.extend(read_notes(session, of_one_task).map_err(log).unwrap_or_default());
    }
    Ok(pending)
}

/// Reads a steer or guidance. If it was not written to this session but inherited with the task,
/// the result also says how long it has waited.
fn user_text(session: &Session, entry: &Mail) -> Result<Option<UserText>> {
    Ok(session.mailbox().message(entry)?.map(|message| {
        let waited = Timestamp::now().duration_since(message.written).as_secs();
        let has_task = message.fallback.is_some() || session.record.task.is_some();
        let inherited = has_task && message.addressee.as_ref() != Some(session.origin());
        UserText {
            text: message.text,
            written: message.written,
            waited: inherited.then_some(waited),
        }
    }))
}

/// Reads the queued notes of one task from that task's inbox, in inbox order. A queued note is
/// removed from the mailbox if an agent has acknowledged it meanwhile, or if it was taken back. A
/// person's receipt says only that the person has read it.
fn read_notes(session: &Session, queued_notes: &[QueuedNote]) -> Result<Vec<PendingNote>> {
    let (Some(project), Some(first)) = (&session.record.project, queued_notes.first()) else {
        return Ok(Vec::new());
    };
    let mailbox = session.mailbox();
    let link = mailbox.path(&Mail::Note(first.clone()));
    let path = fs::read_link(&link).context("read", link)?;
    let file = project.task_at(first.task.clone(), &path)?;
    let inbox = file.inbox()?;
    let present = inbox.ids();
    let committed = LazyCell::new(|| committed_ids(&project.confined(), &file).ok());
    // A note that is only missing from the file may have been overwritten by an editor, and the next
    // write brings it back.
    let is_taken_back = |id: &NoteId| {
        !present.contains(id) && committed.as_ref().is_some_and(|ids| !ids.contains(id))
    };

    let mut waiting = HashMap::new();
    for queued in queued_notes {
        let receipt = inbox.receipt_for(&queued.id);
        if receipt.is_some_and(|it| it.mode == ReceiptMode::Auto) || is_taken_back(&queued.id) {
            mailbox.remove(&Mail::Note(queued.clone()))?;
        } else {
            waiting.insert(&queued.id, queued.urgent);
        }
    }
    let pending_note = |note: &Note| {
        Some(PendingNote {
            task: first.task.clone(),
            note: note.clone(),
            urgent: *waiting.get(&note.id)?,
        })
    };
    Ok(inbox.notes().filter_map(pending_note).collect())
}

fn committed_ids(project: &Project, file: &TaskFile) -> Result<HashSet<NoteId>> {
    let bytes = Reader::open(project.data_git()?).committed(&file.path)?;
    Ok(Inbox::parse(&bytes.unwrap_or_default()).ids())
}
