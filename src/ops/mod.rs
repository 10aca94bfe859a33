//! What a person, an agent or a hook can ask for. Each operation is written once, and the command
//! line, the MCP server and the board all call it.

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
