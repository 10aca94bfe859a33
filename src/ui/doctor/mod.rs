//! A check-up of all that a note depends on. It changes nothing, and each finding has its fix.

mod agents;
mod diagnosis;
mod machine;
mod repository;

pub use self::diagnosis::{Diagnosis, Severity};
use crate::sessions::State;

pub fn examine(state: &State) -> Vec<Diagnosis> {
    [machine::examine(state), repository::examine(), agents::examine(state)].concat()
}
