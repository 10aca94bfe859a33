//! The inbox of one task file: its notes, its receipts, and which notes are unread.

use std::collections::{HashMap, HashSet};

use super::entry::{Entry, Note, Receipt};
use super::parse::{Block, blocks};
use crate::model::note_id::NoteId;
use crate::model::task::{self, lines};

/// The notes, receipts and invalid blocks that were parsed from one task file.
#[derive(Clone, Debug, Default)]
pub struct Inbox {
    exists: bool,
    notes: Vec<Note>,
    receipts: Vec<Receipt>,
    /// For each acknowledged note, the index in `receipts` of the first receipt that names it.
    acknowledged: HashMap<NoteId, usize>,
    malformed: Vec<Malformed>,
}

/// An invalid block. It is reported, but counts as neither a note nor a receipt.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Malformed {
    /// The line number of the block's marker, counted from 1.
    pub line: usize,
    /// What follows `note:` in the marker.
    pub name: String,
}

/// The notes that match an id, which may be shortened.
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

    /// Like [`Self::parse`], but skips the receipt with this id. The store uses this for a receipt
    /// that is written but not committed, and so may still be undone.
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

    /// Whether the file has an inbox heading. Without that heading, every block is ignored.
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

    /// The id of every valid note and receipt.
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
