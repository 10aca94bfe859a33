//! What only a person may do to a session: leave a note or guidance, pause it, run it in a loop.

mod commands;
mod error;
mod outcome;
mod target;

pub use self::commands::{
    clear_guidance, clear_note, guide, note, pause, resume, start_loop, stop_loop,
};
pub use self::error::SteerError;
pub use self::outcome::Outcome;
pub use self::target::Target;
