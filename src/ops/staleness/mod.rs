//! How the reader's worktree differs from the tree that a note speaks of.
//!
//! `cite`, `follow` and `wording` are pure. `checkout` asks git, and `checker` joins the four.

mod checker;
mod checkout;
mod cite;
mod finding;
mod follow;
mod verdict;
mod wording;

pub use self::checker::Checker;
pub use self::verdict::{Level, Staleness};
