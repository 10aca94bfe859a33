//! Finding the live sessions on this machine. One that cannot be read is passed over, so that it
//! affects no other.

use super::identity::Liveness;
use super::key::SessionKey;
use super::session::Session;
use super::state::State;
use crate::model::{ConversationId, SessionId};
use crate::report::IoError;
use crate::sys::fs::names_in;
use crate::sys::process::Process;

pub fn keys(state: &State) -> Result<Vec<SessionKey>, IoError> {
    Ok(names_in(&state.sessions())?.iter().filter_map(|name| SessionKey::parse(name)).collect())
}

/// Every session that is not known to be dead, oldest first.
pub fn live(state: &State) -> Result<Vec<Session>, IoError> {
    let mut sessions = Vec::new();
    for key in keys(state)? {
        if key.liveness() != Liveness::Dead {
            sessions.extend(Session::open(state, key).ok().flatten());
        }
    }
    sessions.sort_by_key(|session| session.record.since);
    Ok(sessions)
}

/// Whether some sessions may be alive but this process can see none of them, as happens inside a
/// sandbox.
pub fn are_all_hidden(state: &State) -> Result<bool, IoError> {
    let seen: Vec<_> = keys(state)?.iter().map(SessionKey::liveness).collect();
    Ok(seen.contains(&Liveness::Hidden) && !seen.contains(&Liveness::Alive))
}

/// The newest session that is in this conversation. This works even inside a sandbox, where the
/// session's process cannot be seen.
pub fn in_conversation(
    state: &State,
    conversation: &ConversationId,
) -> Result<Option<Session>, IoError> {
    let is_in_it = |session: &Session| session.record.conversation.as_ref() == Some(conversation);
    Ok(live(state)?.into_iter().rfind(is_in_it))
}

/// The session whose process is `anchor`. Failing that, the newest session that is shown by a
/// descendant of `anchor`, as an agent descends from its pane's shell. Nested sessions do not count.
pub fn under(state: &State, anchor: &Process) -> Result<Option<Session>, IoError> {
    if let Ok(Some(own)) = Session::of(state, anchor) {
        return Ok(Some(own));
    }
    let below = |session: &Session| {
        !session.record.nested && session.shown_by().is_some_and(|it| it.lineage().contains(anchor))
    };
    Ok(live(state)?.into_iter().rfind(below))
}

pub fn with_id(state: &State, id: &SessionId) -> Result<Option<Session>, IoError> {
    Ok(live(state)?.into_iter().rfind(|session| session.id() == *id))
}
