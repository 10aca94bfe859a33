//! What a hook does: it finds its session, and gives the agent what waits for it.

mod dequeue;
mod gather;
mod register;
mod run_step;

pub use self::register::{HookSource, end_session, find_or_register};
pub use self::run_step::{CurrentBatch, Quirks, run_step};
