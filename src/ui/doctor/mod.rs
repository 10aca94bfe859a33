//! A check-up of all that a note depends on. It changes nothing, and each finding has its fix.

mod agents;
mod finding;
mod machine;
mod repository;

pub use self::finding::{Finding, Level};
use crate::sessions::State;

pub fn examine(state: &State) -> Vec<Finding> {
    [machine::examine(state), repository::examine(), agents::examine(state)].concat()
}
