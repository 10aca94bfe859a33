//! The inbox format: notes and receipts as quoted blocks in a task file.
//!
//! The format is aitasks', byte for byte; `docs/format.md` describes it. A block is a marker line,
//! such as `> **✉ note:t7** id=…`, and the quoted lines below it. `parse` finds the blocks, `entry`
//! validates their markers, and `write` makes and inserts new blocks. [`Inbox`] works out from the
//! blocks which notes are unread; that is never stored.

mod body;
mod contents;
mod entry;
mod parse;
mod provenance;
#[cfg(test)]
mod tests;
mod write;

pub use self::body::{BadBody, Body};
pub use self::contents::{Inbox, NoteMatch};
pub use self::entry::{Entry, Note, Receipt, ReceiptMode, Sender, is_project_name};
pub use self::parse::{Block, blocks};
pub use self::provenance::{Base, Provenance};
pub use self::write::{insert, note_block, receipt_block, remove};
