//! The checks of `taskpost doctor`, on everything that storing and delivering a note depends on.
//!
//! `machine`, `repository` and `agents` each return a list of [`Diagnosis`]. They change nothing,
//! and each problem that they find comes with its fix.

mod agents;
mod diagnosis;
mod machine;
mod repository;

pub use self::diagnosis::{Diagnosis, Severity};
use crate::sessions::State;

pub fn examine(state: &State) -> Vec<Diagnosis> {
    [machine::examine(state), repository::examine(), agents::examine(state)].concat()
}
