//! What a hook does: it finds its session, and gives the agent what waits for it.

mod dequeue;
mod gather;
mod register;
mod run_step;

pub use self::register::{Visitor, end_session, enrol};
pub use self::run_step::{Quirks, Rebatch, run_step};
