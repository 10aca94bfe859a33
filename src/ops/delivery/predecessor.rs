//! Carrying a conversation's session over from the process in which it ran before.

use super::source::{Beginning, HookSource};
use crate::report::Result;
use crate::sessions::{
    EndedSession, Lock, Session, SessionRecord, ShownBy, State, ending, pause, registry,
};
use crate::sys::process::Process;

/// The ended session of a conversation that now goes on in a new process.
pub struct Predecessor {
    ended: EndedSession,
    /// The session's last record, if the conversation has only moved. A conversation that a person
    /// resumes later gets its mail, but no pause or loop that they will long have forgotten.
    moved: Option<SessionRecord>,
    /// The process that the session has left, if that lives on to show it.
    viewer: Option<Process>,
}

impl Predecessor {
    /// If the conversation has moved here from a process that still runs, the session there is
    /// ended first. `None` if the agent has no conversation ids.
    pub fn find(state: &State, lock: &Lock, source: &HookSource) -> Result<Option<Self>> {
        let Beginning::MovedFrom(earlier) = &source.beginning else {
            let ended =
                source.conversation.as_ref().map(|it| EndedSession::of(state, &source.agent, it));
            return Ok(ended.map(|ended| Self { ended, moved: None, viewer: None }));
        };
        let left = registry::in_conversation(state, earlier)?;
        if let Some(left) = &left {
            ending::remove_session(state, lock, &left.key)?;
        }
        let ended = EndedSession::of(state, &source.agent, earlier);
        let viewer = left.and_then(|left| left.shown_by().cloned());
        Ok(Some(Self { moved: ended.record(), ended, viewer }))
    }

    pub fn is_move(&self) -> bool {
        self.moved.is_some()
    }

    /// Gives the new session the ended one's own mail and, after a move, its name, mark, pause and
    /// loop. Its task comes back through its claim.
    pub fn hand_over(&self, lock: &Lock, session: &mut Session) -> Result<()> {
        let kept = self.ended.mailbox();
        if let Some(old) = self.moved.clone() {
            let new = &mut session.record;
            (new.origin, new.mark, new.since) = (old.origin, old.mark, old.since);
            new.memory.owes_turn = old.memory.is_busy() && old.memory.streak > 0;
            (new.memory.looping, new.loop_task) = (old.memory.looping, old.loop_task);
            if let Some(viewer) = self.viewer.clone() {
                new.shown_by = ShownBy::Viewer(viewer);
            }
        } else {
            pause::end(&kept)?;
        }
        kept.move_all_to(&session.mailbox())?;
        Ok(self.ended.remove(lock)?)
    }
}
