//! Local state: the sessions that run on this machine, the tasks that they hold, and their mail.
//!
//! [`State`] is the folder in which all of this is kept. Each [`Session`] has a folder there, with
//! a record and a [`Mailbox`]; [`registry`] lists the sessions and removes dead ones. [`Claims`]
//! records who holds each task. `docs/architecture.md` lists the files.

mod claims;
mod delivery_log;
mod ended;
pub mod ending;
pub mod fault_log;
pub mod files;
mod identity;
mod key;
mod lock;
mod mailbox;
pub mod pause;
mod record;
pub mod registry;
pub mod seen_agents;
mod session;
mod shown_notes;
mod state;
mod unconfirmed;
mod version;

pub use self::claims::{Claim, Claims};
pub use self::delivery_log::{DeliveryLog, Stage};
pub use self::ended::EndedSession;
pub use self::identity::{Liveness, ProcessIdentity};
pub use self::key::SessionKey;
pub use self::lock::Lock;
pub use self::mailbox::{Mail, Mailbox, QueuedNote, UserMessage};
pub use self::record::{SessionRecord, ShownBy, WakeMethod};
pub use self::session::Session;
pub use self::shown_notes::ShownNotes;
pub use self::state::State;
pub use self::unconfirmed::{InFlight, Unconfirmed};
pub use self::version::Version;
