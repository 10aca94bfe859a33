//! Durable notes and live steering for coding agents that work side by side.
//!
//! Each layer uses only those below it; `docs/architecture.md` has the map.

// Doors: parse, call one operation, print.
pub mod agent;
pub mod board;
pub mod cli;
pub mod doctor;
pub mod mcp;
pub mod tmux;
mod tui;

// Operations: what a user asks for, written once.
pub mod claim;
pub mod deliver;
pub mod draft;
pub mod post;
pub mod staleness;
pub mod status;
pub mod steer;
pub mod sync;
pub mod tasks;

// Effects: git, files, processes and tmux.
pub mod live;
pub mod store;

// Pure: plain values in, plain values out.
pub mod gate;
pub mod inbox;
pub mod task;

// Shared by every layer.
pub mod error;
pub mod report;
pub mod settings;
pub mod sys;
pub mod text;
