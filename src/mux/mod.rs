//! The terminal multiplexer, tmux: which panes exist, and which process runs in which pane.
//!
//! [`Server`] runs commands on one tmux server. [`PaneFinder`] searches servers for a process's
//! pane.

mod pane_finder;
mod tmux;

pub use self::pane_finder::PaneFinder;
pub use self::tmux::{Pane, PaneId, Server, TmuxError};
