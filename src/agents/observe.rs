//! Asking a session's adapter what the session is doing.

use super::supported::adapter_for;
use crate::gate::Activity;
use crate::mux::Pane;
use crate::sessions::Session;

/// The [`Observer`](crate::ops::activity::Observer) for every supported agent.
pub fn observe(session: &Session, pane: Option<&Pane>) -> Option<Activity> {
    // A nested agent runs in its parent's pane, and what that pane shows is about the parent.
    let own_pane = pane.filter(|_| !session.record.nested);
    adapter_for(session.record.agent.as_str()).ok()?.observe(session, own_pane)
}
