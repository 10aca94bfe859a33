//! What taskpost knows about each agent, and the hook that agents run at every step.
//!
//! Each agent has an [`Adapter`], listed in `supported`. `hook` has the adapter translate the
//! agent's input into the types of `call`, runs the step through the gate, and has the adapter
//! translate the decision back. OpenCode and Pi load JavaScript instead of running hooks
//! themselves, and share `plugin` for that. `who_calls` asks the adapters whether a command was run
//! by a person or by an agent's tool call, and `observe` asks them what a session is doing.

mod adapter;
mod call;
mod claude_code;
mod codex;
mod error;
mod gemini;
mod generic;
mod hook;
mod hook_output;
mod observe;
pub mod opencode;
mod payload;
mod pi;
mod plugin;
mod skill;
mod supported;
mod who_calls;

pub use self::adapter::Adapter;
pub use self::hook::run_hook;
pub use self::observe::observe;
pub use self::supported::ADAPTERS;
pub use self::who_calls::{caller, mcp_session};
