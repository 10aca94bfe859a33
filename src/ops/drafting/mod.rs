//! Drafting: a model writes or rewrites one task's text, and git keeps every version.
//!
//! `draft` is the entry. It builds the prompt with `context`, talks to the model through
//! `tool_loop` and `model`, parses the answer with `reply`, commits it with `save`, and tells the
//! task's holder with `announce`. `history` reads the versions back from git, and `revert` restores
//! one.
//!
//! [`run`] blocks its thread and prints nothing: progress goes to a callback, and a [`Cancel`]
//! stops it from another thread. No lock is taken while the model runs.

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
