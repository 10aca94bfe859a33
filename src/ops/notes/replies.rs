//! How a reply names the note that it answers. The inbox format has no field for that, so it is
//! the first line of the body.

use crate::model::NoteId;
use crate::model::inbox::Note;

/// Starts the first line of a reply, before the id of the note that it answers.
pub const REPLY_PREFIX: &str = "Re: ";

/// The id of the note that `note` answers, or `None` if `note` is not a reply.
pub fn answered_by(note: &Note) -> Option<NoteId> {
    note.body.lines().next()?.strip_prefix(REPLY_PREFIX)?.trim_end().parse().ok()
}
