//! Puts what an agent needs into the user's files, and takes it out again.
//!
//! An adapter says what it needs as a [`Plan`]. The [`Installer`] works out every file's new text
//! before it writes any, so a file that it cannot edit leaves that agent's other files alone too.
//! Its ledger remembers what each file held before, which is how `uninstall` gives back the very
//! bytes. Where the user has edited a file since, or the ledger is lost, ours is cut out instead.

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
