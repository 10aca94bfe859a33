//! What only a person may do to a session: leave a note or guidance, pause it, run it in a loop.

mod actions;
mod error;
mod outcome;
mod target;

pub use self::actions::{
    clear_guidance, clear_steer, guide, pause, resume, start_loop, steer, stop_loop,
};
pub use self::error::SteerError;
pub use self::outcome::SteeringOutcome;
pub use self::target::Target;
