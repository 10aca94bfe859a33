//! Changing who holds a task, and telling the sessions concerned.

use super::error::ClaimError;
use crate::gate::{Topic, frame};
use crate::model::TaskId;
use crate::ops::holders::{self, Lookup};
use crate::report::Result;
use crate::sessions::{
    Claim, Claims, DeliveryLog, Lock, Mailbox, Session, SessionKey, Stage, State, ending,
};
use crate::store::{Project, TaskFile};

/// One project's claims, with the lock on local state taken so that two sessions cannot claim the
/// same task at once.
pub struct LockedClaims<'a> {
    state: &'a State,
    pub project: &'a Project,
    pub claims: Claims,
    pub(super) lock: Lock,
}

impl<'a> LockedClaims<'a> {
    /// Takes the lock on local state, and removes dead sessions.
    pub(super) fn open(state: &'a State, project: &'a Project) -> Result<Self> {
        Ok(Self::with_lock(state, project, ending::lock_and_remove_dead(state)?))
    }

    /// For a caller that has already taken the lock on local state.
    pub fn with_lock(state: &'a State, project: &'a Project, lock: Lock) -> Self {
        Self { state, project, claims: Claims::of(state, project), lock }
    }

    /// Fails if the task has a holder other than `claimant`. Three kinds of holder do not count. A
    /// task lock whose process has no session is outranked by a claim. A claim for the pane in which
    /// `claimant` runs was made for it. And a container that cannot be seen has most likely exited.
    pub fn refuse_other_holder(&self, task: &TaskId, claimant: Option<&SessionKey>) -> Result<()> {
        let claim = self.claims.get(task)?.unwrap_or_default();
        if claim.live_holder().is_some_and(|holder| holder.host.is_in_unseen_container()) {
            return Ok(());
        }
        let Lookup::Held(holder) = holders::holder_here(self.state, self.project, task)? else {
            return Ok(());
        };
        let in_the_way = match &holder.session {
            Some(session) => Some(&session.key) != claimant,
            None => {
                claim.live_holder().is_some()
                    && !claimant
                        .is_some_and(|key| key.process().lineage().contains(&holder.process))
            }
        };
        if in_the_way {
            Err(ClaimError::Held { task: task.clone(), holder: holder.id() }.into())
        } else {
            Ok(())
        }
    }

    /// Takes the task from whichever session has it, unless that is `successor`, and tells that
    /// session `why`. The caller must remove or replace the claim itself.
    pub fn take_from_holder(
        &self,
        task: &TaskId,
        successor: Option<&SessionKey>,
        why: &str,
    ) -> Result<()> {
        let claim = self.claims.get(task).ok().flatten().unwrap_or_default();
        let claimed =
            claim.live_holder().and_then(|key| Session::open(self.state, key.clone()).ok()?);
        let found =
            || holders::holder_here(self.state, self.project, task).ok()?.into_session().ok();
        let Some(mut session) = claimed.or_else(found).filter(|it| Some(&it.key) != successor)
        else {
            return Ok(());
        };
        let lock = session.lock()?;
        session.record.task.take_if(|own| own == task);
        session.save(&lock)?;
        session.return_mail_of(&lock, task, &self.task_mailbox(task))?;
        Ok(session.put_notice(&lock, Topic::Task, &frame::not_holding(task, why))?)
    }

    fn task_mailbox(&self, task: &TaskId) -> Mailbox {
        Mailbox::at(self.state.task_mailbox(self.project, task))
    }

    /// Gives the task to a session, in place of any task that the session had claimed. The caller
    /// must save the session afterwards.
    pub fn assign(&self, session: &mut Session, lock: &Lock, file: &TaskFile) -> Result<()> {
        let same_project = session.is_in(self.project);
        if let (Some(project), Some(former)) = (&session.record.project, &session.record.task)
            && !(same_project && *former == file.id)
        {
            Claims::of(self.state, project).remove(&self.lock, former)?;
            let task_mailbox = Mailbox::at(self.state.task_mailbox(project, former));
            session.return_mail_of(lock, former, &task_mailbox)?;
        }
        if !same_project {
            session.record.project = Some(self.project.clone());
        }
        // A claim on the session's worktree stays, so that the next agent there goes on with the task.
        let worktree = self.project.worktree();
        let bound = self.claims.get(&file.id).ok().flatten().filter(|claim| claim.binds(worktree));
        let place = bound.map_or_else(Claim::default, |_| Claim::for_worktree(worktree));
        let claim = Claim { holder: Some(session.key.clone()), ..place };
        self.claims.put(&self.lock, &file.id, &claim)?;
        session.record.task = Some(file.id.clone());
        self.brief(session, lock, file)
    }

    /// Tells a session which task it holds, and queues to it the task's waiting user messages and
    /// unread notes.
    pub fn brief(&self, session: &Session, lock: &Lock, file: &TaskFile) -> Result<()> {
        self.collect_waiting_mail(session, &file.id)?;
        let (title, inbox) = file.title_and_inbox()?;
        let notice = frame::holding(&file.id, &title, inbox.unread().count());
        session.put_notice(lock, Topic::Task, &notice)?;
        let mut queued = Vec::new();
        for note in inbox.unread() {
            if session.enqueue(lock, file, &note.id, false)? {
                queued.push(&note.id);
            }
        }
        Ok(DeliveryLog::of(self.state, self.project, &file.id).record(
            Stage::Queued,
            &session.id(),
            queued,
        )?)
    }

    /// Moves to the session's mailbox the user messages that were left while the task had no
    /// holder.
    pub fn collect_waiting_mail(&self, session: &Session, task: &TaskId) -> Result<()> {
        let waiting = self.task_mailbox(task);
        waiting.move_all_to(&session.mailbox())?;
        let _ = std::fs::remove_dir(waiting.folder());
        Ok(())
    }

    /// Makes the task wait for the next agent that starts in the caller's worktree.
    pub(super) fn bind_worktree(&self, task: &TaskId) -> Result<()> {
        let worktree = self.project.worktree();
        self.replace(task, Claim::for_worktree(worktree), |old| old.binds(worktree))
    }

    /// Records a claim for a pane or a worktree. Each of those can wait for only one task, so the
    /// earlier claims that `same_place` picks out are removed. An earlier claim that has both a
    /// holder and a worktree loses only the worktree.
    pub(super) fn replace(
        &self,
        task: &TaskId,
        claim: Claim,
        same_place: impl Fn(&Claim) -> bool,
    ) -> Result<()> {
        for (other, old) in self.claims.all()?.into_iter().filter(|(_, old)| same_place(old)) {
            if old.worktree.is_some() && old.holder.is_some() {
                self.claims.put(&self.lock, &other, &Claim { worktree: None, ..old })?;
            } else {
                self.claims.remove(&self.lock, &other)?;
            }
        }
        Ok(self.claims.put(&self.lock, task, &claim)?)
    }
}
