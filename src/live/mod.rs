//! What is true on this machine now: sessions, who holds which task, and what waits for whom.

pub mod caller;
pub mod claims;
pub mod identity;
pub mod journal;
pub mod mailbox;
pub mod pause;
pub mod registry;
pub mod resolver;
pub mod session;
pub mod state;
pub mod tmux;
pub mod unconfirmed;

pub use self::caller::Caller;
pub use self::session::Session;
pub use self::state::State;

/// Names the task that an agent is started for.
pub const TASK_VARIABLE: &str = "TASKPOST_TASK";
