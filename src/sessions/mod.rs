//! What is true on this machine now: sessions, who holds which task, and what waits for whom.

mod claims;
pub mod delivery_log;
mod identity;
mod mailbox;
pub mod pause;
pub mod registry;
pub mod seen_agents;
mod session;
mod state;
mod unconfirmed;

pub use self::claims::{Claim, Claims};
pub use self::identity::{Identity, Liveness};
pub use self::mailbox::{Entry, Letter, Mailbox, Pointer};
pub use self::session::{Record, Session, Wake};
pub use self::state::{Lock, State, read_json, replace, to_json};
pub use self::unconfirmed::{InFlight, Unconfirmed};

/// Names the task that an agent is started for.
pub const TASK_VARIABLE: &str = "TASKPOST_TASK";
