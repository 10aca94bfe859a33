//! The interfaces. Each parses its input, calls one operation and prints the outcome.

mod board;
pub mod cli;
mod doctor;
mod mcp;
mod tmux;
mod widgets;
