//! What only a person may do to a session: steer it, give it guidance, pause it, or make it loop.
//!
//! Each function in `actions` finds and locks its addressee through `target`, changes the mailbox
//! or the session's record, and returns an `outcome`. The session's next hook does the rest.

mod actions;
mod addressee;
mod error;
mod outcome;

pub use self::actions::{
    clear_guidance, clear_steer, guide, pause, resume, start_loop, steer, stop_loop,
};
pub use self::error::SteerError;
pub use self::outcome::SteeringOutcome;
