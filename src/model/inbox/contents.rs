//! What the blocks of one task file amount to: its notes, its receipts, and what is unread.

use std::collections::{HashMap, HashSet};

use super::entry::{Entry, Note, Receipt};
use super::parse::{Block, blocks};
use crate::model::note_id::NoteId;
use crate::model::task::{self, lines};

/// What one task file's blocks amount to.
#[derive(Clone, Debug, Default)]
pub struct Inbox {
    exists: bool,
    notes: Vec<Note>,
    receipts: Vec<Receipt>,
    /// For each acknowledged note, its first receipt.
    acknowledged: HashMap<NoteId, usize>,
    malformed: Vec<Malformed>,
}

/// A block that is not valid, and so counts for nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Malformed {
    /// Of the marker, from 1.
    pub line: usize,
    pub name: String,
}

/// The notes that a short id fits.
#[derive(Debug, PartialEq, Eq)]
pub enum NoteMatch<'a> {
    None,
    One(&'a Note),
    Several(Vec<&'a Note>),
}

impl Inbox {
    pub fn parse(file: &[u8]) -> Self {
        Self::parse_ignoring(file, None)
    }

    /// As [`Self::parse`], but as if the receipt with this id were not there.
    pub fn parse_ignoring(file: &[u8], receipt: Option<&NoteId>) -> Self {
        let exists = memchr::memmem::find(file, task::INBOX.as_bytes()).is_some()
            && lines::aitasks(file).any(|line| task::is_heading(&line, task::INBOX));
        let mut inbox = Self { exists, ..Self::default() };
        if !exists {
            return inbox;
        }
        let mut seen = HashSet::new();
        for Block { entry, line, name, .. } in blocks(file) {
            match entry {
                Some(Entry::Note(note)) if seen.insert(note.id.clone()) => inbox.notes.push(note),
                Some(Entry::Receipt(found)) if Some(&found.id) != receipt => {
                    for id in &found.ids {
                        inbox.acknowledged.entry(id.clone()).or_insert(inbox.receipts.len());
                    }
                    inbox.receipts.push(found);
                }
                Some(_) => {}
                None => inbox.malformed.push(Malformed { line, name }),
            }
        }
        inbox
    }

    /// Whether the file has an inbox heading. Without one, no block counts.
    pub fn exists(&self) -> bool {
        self.exists
    }

    /// Every valid note, in file order, each id once.
    pub fn notes(&self) -> impl DoubleEndedIterator<Item = &Note> + Clone {
        self.notes.iter()
    }

    pub fn unread(&self) -> impl DoubleEndedIterator<Item = &Note> + Clone {
        self.notes().filter(|note| !self.acknowledged.contains_key(&note.id))
    }

    /// The id of every note and receipt that counts.
    pub fn ids(&self) -> HashSet<NoteId> {
        let notes = self.notes.iter().map(|note| &note.id);
        notes.chain(self.receipts.iter().map(|receipt| &receipt.id)).cloned().collect()
    }

    pub fn receipts(&self) -> &[Receipt] {
        &self.receipts
    }

    pub fn receipt_for(&self, note: &NoteId) -> Option<&Receipt> {
        self.acknowledged.get(note).map(|&index| &self.receipts[index])
    }

    pub fn malformed(&self) -> &[Malformed] {
        &self.malformed
    }

    /// Looks a note up by its full id, or by the start of its id or of its hex digits.
    pub fn find(&self, typed: &str) -> NoteMatch<'_> {
        let notes: Vec<_> = self.notes().filter(|note| note.id.is_named_by(typed)).collect();
        match notes[..] {
            [] => NoteMatch::None,
            [note] => NoteMatch::One(note),
            _ => NoteMatch::Several(notes),
        }
    }
}
