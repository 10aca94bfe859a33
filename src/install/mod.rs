//! Puts what an agent needs into the user's files, and takes it out again.
//!
//! An adapter describes what it needs as a [`Plan`], which is a list of edits (`edit`, with `json`,
//! `toml` and `block` for the formats). The [`Installer`] works out every file's new text
//! (`rewrite`) before it writes any (`disk`), so if one file cannot be edited, that agent's other
//! files stay unchanged too.
//!
//! The `ledger` records what each file contained before, so that `uninstall` can restore it byte
//! for byte. If the user has edited a file since, or the ledger is lost, `uninstall` removes only
//! taskpost's entries instead.

mod block;
mod disk;
mod edit;
mod error;
mod installer;
mod json;
mod ledger;
mod locations;
mod plan;
mod revise;
mod rewrite;
#[cfg(test)]
mod tests;
mod toml;

pub use self::disk::SettingsChange;
pub use self::error::InstallError;
pub use self::installer::{InstallOptions, InstallOutcome, InstallState, Installer};
pub use self::locations::{HOOK_PROGRAM, Locations};
pub use self::plan::Plan;
