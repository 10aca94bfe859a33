//! Taking a task and letting it go.

pub mod commands;
