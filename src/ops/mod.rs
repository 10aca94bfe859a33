//! The operations that a person, an agent or a hook can ask for. Each operation is written once,
//! and the command line, the MCP server and the board all call it.
//!
//! Most operations start from a `caller`, which says who is asking and in which project. `notes`
//! stores a note, `holders` finds the session that holds its task, `queue` puts the note in that
//! session's mailbox, and `sync` pushes it. `steering` puts a person's text in the same mailbox,
//! and `delivery` is the hook's side, which hands the mail to the agent.

mod activity;
pub mod address;
pub mod caller;
pub mod claims;
pub mod delivery;
pub mod drafting;
mod holders;
pub mod notes;
pub mod queue;
pub mod resolve;
pub mod settings;
pub mod staleness;
pub mod status;
pub mod steering;
pub mod sync;
pub mod tasks;
pub mod vacancy;
