//! The gate: for every agent, the one decision of what happens at an event.

mod decide;
mod event;
pub mod frame;
mod pending;
#[cfg(test)]
mod tests;

pub use self::decide::{Wording, decide};
pub use self::event::{Action, Decision, Event, PromptAuthor, Step};
pub use self::pending::{Activity, Item, Loop, Memory, Pending, PendingNote, Topic, UserText};
