//! Durable notes and live steering for coding agents that work side by side.
//!
//! The modules below are the layers, from the top down. Each uses only those below it, which
//! `scripts/test --lint` checks. `docs/architecture.md` has the map and the glossary.

mod ui;

mod agents;

mod install;

mod ops;

mod sessions;

mod store;

mod aitasks;

mod git;

mod mux;

mod gate;

mod model;

mod sys;

mod report;

#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals;

pub use crate::agents::run_hook;
pub use crate::ui::cli::{definition, run};
