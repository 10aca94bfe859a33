//! The gate: for every agent, the one decision of what happens at an event.

mod decide;
mod event;
pub mod frame;
mod pending;
#[cfg(test)]
mod tests;

pub use self::decide::{Voice, decide};
pub use self::event::{Action, Decision, Event, Origin, Step};
pub use self::pending::{Activity, Item, Loop, Memory, Peer, Pending, Topic, Words};
