//! Sending a note to a session that has no task whose inbox could take it.

use jiff::Timestamp;

use super::note::{NoteError, keyed_digits};
use super::send_request::{SendError, SendRequest};
use crate::model::{NoteId, SessionId, SessionNote};
use crate::ops::caller::Caller;
use crate::ops::queue::{QueueOutcome, WakeOutcome};
use crate::report::{Result, ResultLine};
use crate::sessions::Session;
use crate::sys::random_hex;

/// A note that is synced to its session's mailbox.
#[derive(Debug)]
pub struct Kept {
    pub id: NoteId,
    pub session: SessionId,
}

impl Kept {
    pub fn line(&self) -> ResultLine {
        ResultLine::new("NOTE_KEPT").field("id", &self.id).field("session", &self.session)
    }
}

/// Stores the note in the session's mailbox, which also queues it.
pub fn keep(
    caller: &Caller,
    mut session: Session,
    request: &SendRequest,
) -> Result<(Kept, QueueOutcome)> {
    let (from, to) = (caller.session.as_ref().map(Session::id), session.id());
    if caller.tool_call.is_some() && from.as_ref() == Some(&to) {
        return Err(SendError::ToOwnSession(to).into());
    }
    let digits = match &request.key {
        Some(key) => keyed_digits(from.as_ref().map_or("", SessionId::as_str), &to, key),
        None => random_hex(NoteId::BYTES),
    };
    let (body, urgent) = (request.body.text(), request.urgent);

    let lock = session.lock()?;
    // Only a keyed note can have been sent before.
    let earlier = match request.key {
        Some(_) => {
            [session.mailbox().session_notes()?, session.injected().session_notes()?].concat()
        }
        None => Vec::new(),
    };
    let id = match earlier.into_iter().find(|note| note.id.digits() == digits) {
        Some(first) if first.body == body => first.id,
        Some(first) => return Err(NoteError::KeyReused(first.id).into()),
        None => {
            let written = Timestamp::now();
            let id = NoteId::new(written, &digits)?;
            session.mailbox().put_session_note(SessionNote {
                id: id.clone(),
                written,
                from,
                body,
                urgent,
            })?;
            id
        }
    };
    drop(lock);

    let wake = WakeOutcome::attempt(&session, urgent);
    let queued = QueueOutcome::Queued { session: to.clone(), note: id.clone(), wake };
    Ok((Kept { id, session: to }, queued))
}
