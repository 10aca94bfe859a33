//! Turning a session's mailbox into the plain values that the gate takes.

use std::collections::HashMap;
use std::fs;

use jiff::Timestamp;

use crate::gate::{Peer, Pending, Step, Words};
use crate::model::inbox::Note;
use crate::report::{Error, IoContext, Result};
use crate::sessions::{Entry, Pointer, Session, State, fault_log};

/// Whatever cannot be read is logged and left queued, and the rest goes ahead: a broken task file
/// must not lift a pause.
pub fn gather(state: &State, session: &Session, step: &Step) -> Result<Pending> {
    let mut pending = Pending::default();
    let mut pointers = Vec::new();
    let log = |error: Error| fault_log::record(state, session.record.agent.as_str(), &error);
    for entry in session.mailbox().entries()? {
        match entry {
            Entry::Paused => pending.paused = true,
            Entry::Notice(topic) => {
                let path = session.mailbox().path(&entry);
                match fs::read_to_string(&path).context("read", path) {
                    Ok(text) => pending.notices.push((topic, text)),
                    Err(error) => log(error.into()),
                }
            }
            Entry::UserNote => {
                pending.user_note = words(session, &entry).map_err(log).ok().flatten()
            }
            Entry::Guidance(_) if pending.guidance.is_none() => {
                pending.guidance = words(session, &entry).map_err(log).ok().flatten();
            }
            Entry::Peer(pointer) if !step.subagent => pointers.push(pointer),
            Entry::Guidance(_) | Entry::Peer(_) => {}
        }
    }
    for of_one_task in pointers.chunk_by(|a, b| a.task == b.task) {
        pending.peers.extend(follow(session, of_one_task).map_err(log).unwrap_or_default());
    }
    Ok(pending)
}

fn words(session: &Session, entry: &Entry) -> Result<Option<Words>> {
    Ok(session.mailbox().letter(entry)?.map(|letter| {
        let waited = Timestamp::now().duration_since(letter.written).as_secs();
        let inherited = letter.addressee.as_ref() != Some(&session.identity);
        Words { text: letter.text, written: letter.written, waited: inherited.then_some(waited) }
    }))
}

/// Reads the notes from the inbox, in its order. Pointers to acknowledged ones are dropped.
fn follow(session: &Session, pointers: &[Pointer]) -> Result<Vec<Peer>> {
    let (Some(project), Some(first)) = (&session.record.project, pointers.first()) else {
        return Ok(Vec::new());
    };
    let mailbox = session.mailbox();
    let link = mailbox.path(&Entry::Peer(first.clone()));
    let path = fs::read_link(&link).context("read", link)?;
    let inbox = project.task_at(first.task.clone(), &path)?.inbox()?;

    let mut waiting = HashMap::new();
    for pointer in pointers {
        if inbox.receipt_for(&pointer.id).is_some() {
            mailbox.remove(&Entry::Peer(pointer.clone()))?;
        } else {
            waiting.insert(&pointer.id, pointer.urgent);
        }
    }
    let peer = |note: &Note| {
        Some(Peer { task: first.task.clone(), note: note.clone(), urgent: *waiting.get(&note.id)? })
    };
    Ok(inbox.unread().filter_map(peer).collect())
}
