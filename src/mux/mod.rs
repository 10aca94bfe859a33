//! The terminal multiplexer: which panes exist, and which process runs in which.

pub mod tmux;
