//! Choosing the task of a new session.

use super::source::{Beginning, HookSource};
use crate::model::TaskId;
use crate::ops::claims::LockedClaims;
use crate::report::Result;
use crate::sessions::{Claim, Session, SessionKey, SessionRecord};
use crate::sys::process::Process;

/// A new session, with all that bears on which task it gets.
pub struct Candidate<'a> {
    pub source: &'a HookSource,
    pub record: SessionRecord,
    /// The session's process and its ancestors. Empty in a daemon.
    pub lineage: &'a [Process],
    /// The session that started this one.
    pub parent: Option<&'a Session>,
    /// Whether the session has only moved here from another process.
    pub is_move: bool,
    /// Whether its process was started for an earlier session.
    pub replaces_another: bool,
}

impl Candidate<'_> {
    /// In order of preference: a task claimed for the agent's pane, a task newly bound to its
    /// worktree, the task named in its environment, the task that its conversation last held, and
    /// the task that was last held in its worktree.
    pub fn choose_task(&self, locked: &LockedClaims) -> Result<Option<TaskId>> {
        let claims = locked.claims.all()?;
        let find = |wanted: &dyn Fn(&Claim) -> bool| {
            claims.iter().find(|(_, claim)| wanted(claim)).map(|(task, _)| task.clone())
        };
        let conversation = match &self.source.beginning {
            Beginning::MovedFrom(earlier) => Some(earlier),
            _ => self.source.conversation.as_ref(),
        };
        let resumed = find(&|claim| {
            claim.conversation.is_some() && claim.conversation.as_ref() == conversation
        });
        if self.record.is_spare {
            return Ok(None);
        }
        if self.is_move {
            return Ok(resumed);
        }
        if self.parent.is_some() || self.source.beginning == Beginning::Fork {
            return self.named_task();
        }

        let worktree = locked.project.worktree();
        let is_for_pane = |holder: &SessionKey| {
            holder.digest.is_none() && self.lineage.contains(holder.process())
        };
        let waiting = find(&|claim| {
            claim.live_holder().is_some_and(|it| is_for_pane(it) || *it == self.source.key())
        })
        .or_else(|| find(&|claim| claim.binds(worktree) && claim.holder.is_none()));
        if waiting.is_some() {
            return Ok(waiting);
        }
        Ok(self.named_task()?.or(resumed).or_else(|| find(&|claim| claim.binds(worktree))))
    }

    /// The task in the process's environment, if that was set for this very session. A daemon
    /// inherits the variable from whoever started it, and a nested agent from its parent.
    fn named_task(&self) -> Result<Option<TaskId>> {
        let named = &self.record.started_with;
        let is_parents = self.parent.is_some_and(|parent| parent.record.started_with == *named);
        let is_own = !(is_parents || self.replaces_another || self.source.is_in_daemon());
        Ok(named.as_ref().filter(|_| is_own).map(|task| task.trim().parse()).transpose()?)
    }
}
