//! The terminal multiplexer: which panes exist, and which process runs in which.

mod pane_finder;
mod tmux;

pub use self::pane_finder::PaneFinder;
pub use self::tmux::{Pane, PaneId, Server, TmuxError};
