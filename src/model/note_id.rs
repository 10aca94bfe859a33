//! The id of a note or a receipt: `<time>.<24 hex digits>`.

use std::fmt;
use std::str::FromStr;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::time::{TIME_SHAPE, is_time, timestamp};
use crate::report::Explain;
use crate::report::text::is_hex;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct NoteId(String);

#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not a note id")]
pub struct BadNoteId(pub String);

impl Explain for BadNoteId {
    fn reason(&self) -> String {
        format!("bad-note-id:{}", self.0)
    }

    fn hint(&self) -> Option<String> {
        Some("`taskpost inbox TASK` prints full ids; `taskpost ack` also takes short ones".into())
    }
}

impl NoteId {
    /// The fewest hex digits that a shortened id may have. With fewer, a task's number or a typing
    /// mistake could match some note by chance.
    pub const FEWEST_DIGITS: usize = 4;
    /// How many bytes the hex digits stand for.
    pub const BYTES: usize = 12;

    pub fn new(time: Timestamp, digits: &str) -> Result<Self, BadNoteId> {
        format!("{}.{digits}", timestamp(time)).parse()
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The hex digits that follow the time.
    pub fn digits(&self) -> &str {
        &self.0[TIME_SHAPE.len() + 1..]
    }

    /// The first eight hex digits, which is how people see and type an id.
    pub fn short(&self) -> &str {
        &self.digits()[..8]
    }

    /// Whether `typed` is this id or a short form of it. A short form is the first few hex digits,
    /// with or without the `<time>.` before them.
    pub fn is_named_by(&self, typed: &str) -> bool {
        let (whole, digits) = match typed.split_once('.') {
            Some((_, digits)) => (self.as_str(), digits),
            None => (self.digits(), typed),
        };
        digits.len() >= Self::FEWEST_DIGITS && whole.starts_with(typed)
    }
}

impl FromStr for NoteId {
    type Err = BadNoteId;

    fn from_str(typed: &str) -> Result<Self, BadNoteId> {
        match typed.split_once('.') {
            Some((time, digits)) if is_time(time) && is_hex(digits, 2 * Self::BYTES) => {
                Ok(Self(typed.into()))
            }
            _ => Err(BadNoteId(typed.into())),
        }
    }
}

impl TryFrom<String> for NoteId {
    type Error = BadNoteId;

    fn try_from(typed: String) -> Result<Self, BadNoteId> {
        typed.parse()
    }
}

impl fmt::Display for NoteId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
