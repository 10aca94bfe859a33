//! A note whose address is a session that holds no task. It is in no inbox, so it has no receipt.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::note_id::NoteId;
use super::session_id::SessionId;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SessionNote {
    pub id: NoteId,
    /// Orders the notes of one second, which their ids cannot.
    pub written: Timestamp,
    /// The session in which the note was sent, if any.
    pub from: Option<SessionId>,
    pub body: String,
    pub urgent: bool,
}
