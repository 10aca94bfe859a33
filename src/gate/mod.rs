//! The gate decides what happens at each step of a session, for every agent. It does no I/O.
//!
//! [`decide()`] takes a [`Step`] from an agent's adapter, the session's [`Pending`] mail and its
//! [`Memory`], and returns a [`Decision`], which the adapter turns into a reply. [`frame`] has the
//! text that a decision gives to the model.

mod decide;
mod event;
pub mod frame;
mod interface;
mod pending;
#[cfg(test)]
mod tests;

pub use self::decide::{Wording, decide};
pub use self::event::{Action, Decision, Event, PromptAuthor, Step};
pub use self::interface::Interface;
pub use self::pending::{Activity, Item, Loop, Memory, Pending, PendingNote, Topic, UserText};
