//! What a hook does: it finds its session, and gives the agent the mail that waits for it.
//!
//! `register` finds or creates the session. `run_step` then handles one step: `gather` reads the
//! mailbox, the gate decides, the agent is answered, and `dequeue` removes the mail that was used.

mod briefing;
mod candidate;
mod dequeue;
mod gather;
mod predecessor;
mod register;
mod run_step;
mod source;

pub use self::dequeue::ReplyLoss;
pub use self::register::{Registered, end_session, find_or_register};
pub use self::run_step::{CurrentBatch, Quirks, run_step};
pub use self::source::{Beginning, HookSource, Hosting};
