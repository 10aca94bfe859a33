//! The agents: one adapter for each, which only translates, and the hook that runs them.

mod adapter;
mod call;
mod claude_code;
mod codex;
mod error;
mod gemini;
mod generic;
mod hook;
mod hook_output;
mod opencode;
mod payload;
mod pi;
mod plugin;
mod skill;
mod supported;
mod who_calls;

pub use self::adapter::Adapter;
pub use self::hook::run_hook;
pub use self::supported::ADAPTERS;
pub use self::who_calls::{caller, mcp_session};
