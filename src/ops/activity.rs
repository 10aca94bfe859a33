//! Working out what a session is doing now.
//!
//! Hooks leave changes out. None runs when a permission is granted, for example, and some agents
//! run none when a turn is interrupted. So what the hooks last reported is checked against the
//! signs that the agent itself gives. The result is only shown, and delivery never depends on it.

use std::time::Duration;

use crate::gate::{Activity, Memory};
use crate::mux::Pane;
use crate::sessions::Session;

/// Reads what a session is doing from signs other than its hooks. It returns `None` if it has
/// nothing to add to them, and [`Activity::Unknown`] if they cannot be trusted either.
pub type Observer = fn(&Session, Option<&Pane>) -> Option<Activity>;

/// How long an agent's own signs may lag behind the hook that reported a step of a turn.
const LAG: Duration = Duration::from_secs(1);

/// The gate's memory of the session, as it would be if the agent reported everything.
pub fn corrected_memory(session: &Session, observed: Option<Activity>) -> Memory {
    let mut memory = session.record.memory.clone();
    let is_fresh = || session.unchanged_for().is_some_and(|age| age < LAG);
    match observed {
        Some(Activity::Idle | Activity::Unknown) if memory.is_busy() && is_fresh() => {}
        Some(Activity::Idle) if memory.is_busy() => memory.end_unreported_turn(),
        Some(activity) => memory.activity = activity,
        None => {}
    }
    memory
}
