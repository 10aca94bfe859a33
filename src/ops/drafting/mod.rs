//! A model writes or rewrites one task's text, and git keeps every version.
//!
//! [`run`] blocks its thread and prints nothing: progress goes to a callback, and a [`Cancel`]
//! stops it from elsewhere. It holds no lock while the model runs.

mod announce;
mod cancel;
mod cause;
mod complete;
mod content;
mod context;
mod draft;
mod history;
mod model;
mod progress;
mod references;
mod reply;
mod revert;
mod save;
mod server;
mod slash_commands;
mod title;
mod tool_loop;
mod tools;

pub use self::announce::Announced;
pub use self::cancel::{Cancel, Cancelled};
pub use self::complete::{Completer, Completion};
pub use self::draft::{DraftRequest, Drafted, run};
pub use self::history::{History, Version};
pub use self::progress::DraftEvent;
pub use self::revert::revert;
pub use self::save::ContentChange;
pub use self::server::ModelServer;
