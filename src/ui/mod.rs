//! The interfaces. Each parses its input, calls one operation and prints the outcome.
//!
//! `cli` is the entry. Its commands start the `board`, the `doctor`, the `mcp` server and the
//! `tmux` plugin. `widgets` has what the board and the tmux popup share.

mod board;
pub mod cli;
mod doctor;
mod mcp;
mod tmux;
mod widgets;
