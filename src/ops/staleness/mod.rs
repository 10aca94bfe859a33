//! Telling the reader of a note how their worktree differs from the note's *base*, which is the
//! commit that the sender had checked out.
//!
//! `checker` runs the comparison. It uses `cite` to find the files and lines that the note names,
//! `checkout` to read them from git and the disk, and `follow` to see where the lines went. The
//! result is a `finding`, to which `verdict` adds a level and `wording` adds sentences.

mod checker;
mod checkout;
mod cite;
mod finding;
mod follow;
mod verdict;
mod wording;

pub use self::checker::Checker;
pub use self::verdict::{Level, Staleness};
