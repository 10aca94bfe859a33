//! The terminal multiplexer: which panes exist, and which process runs in which.

mod pane_finder;
pub mod tmux;

pub use self::pane_finder::PaneFinder;
