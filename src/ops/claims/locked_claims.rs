//! Changing who holds a task, and telling the sessions concerned.

use crate::gate::{Topic, frame};
use crate::model::TaskId;
use crate::ops::holders::{self, Holder};
use crate::report::Result;
use crate::sessions::{Claim, Claims, DeliveryLog, Lock, Mailbox, Session, Stage, State, registry};
use crate::store::{Project, TaskFile};
use crate::sys::process::Process;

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
        Ok(Self::with_lock(state, project, registry::lock_and_remove_dead(state)?))
    }

    /// For a caller that has already taken the lock on local state.
    pub fn with_lock(state: &'a State, project: &'a Project, lock: Lock) -> Self {
        Self { state, project, claims: Claims::of(state, project), lock }
    }

    /// The holder that keeps `claimant` from taking the task, if any. A task lock whose process has
    /// no session does not count, because a claim outranks a task lock. Nor does a claim for the
    /// pane in which `claimant` runs.
    pub fn other_holder(
        &self,
        task: &TaskId,
        claimant: Option<&Process>,
    ) -> Result<Option<Holder>> {
        let Some(holder) = holders::holder_here(self.state, self.project, task)?.into_holder()
        else {
            return Ok(None);
        };
        let in_the_way = match &holder.session {
            Some(session) => Some(&session.identity.process) != claimant,
            None => {
                let claimed =
                    self.claims.get(task)?.is_some_and(|claim| claim.live_holder().is_some());
                claimed
                    && !claimant.is_some_and(|process| process.lineage().contains(&holder.process))
            }
        };
        Ok(in_the_way.then_some(holder))
    }

    /// Gives the task to a session, in place of any task that the session had claimed. The caller
    /// must save the session afterwards.
    pub fn assign(&self, session: &mut Session, lock: &Lock, file: &TaskFile) -> Result<()> {
        let same_project = session.is_in(self.project);
        if let (Some(project), Some(former)) = (&session.record.project, &session.record.task)
            && !(same_project && *former == file.id)
        {
            Claims::of(self.state, project).remove(&self.lock, former)?;
            session.forget_notes_of(lock, former)?;
        }
        if !same_project {
            session.record.project = Some(self.project.clone());
        }
        let bound = self.claims.get(&file.id)?.and_then(|claim| claim.worktree);
        let worktree = bound.filter(|worktree| worktree == self.project.worktree());
        let claim = Claim { holder: Some(session.identity.clone()), worktree, ..Claim::default() };
        self.claims.put(&self.lock, &file.id, &claim)?;
        session.record.task = Some(file.id.clone());
        self.brief(session, lock, file)
    }

    /// Tells a session which task it holds, and queues to it the task's waiting user messages and
    /// unread notes.
    pub fn brief(&self, session: &Session, lock: &Lock, file: &TaskFile) -> Result<()> {
        self.collect_waiting_mail(session, &file.id)?;
        let (title, inbox) = file.title_and_inbox()?;
        let notice = frame::holding(&file.id, &title, &file.path, inbox.unread().count());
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
        let waiting = Mailbox::at(self.state.task_mailbox(self.project, task));
        waiting
            .entries()?
            .iter()
            .try_for_each(|entry| waiting.move_to(entry, &session.mailbox()))?;
        let _ = std::fs::remove_dir(waiting.folder());
        Ok(())
    }

    /// Takes the task from its session, unqueues the task's notes, and tells the session `why`. The
    /// caller must remove or replace the claim itself.
    pub(super) fn unassign(
        &self,
        task: &TaskId,
        session: Option<Session>,
        why: &str,
    ) -> Result<()> {
        let Some(mut session) = session else { return Ok(()) };
        let lock = session.lock()?;
        session.record.task.take_if(|own| own == task);
        session.save(&lock)?;
        session.forget_notes_of(&lock, task)?;
        Ok(session.put_notice(&lock, Topic::Task, &frame::not_holding(task, why))?)
    }

    /// Makes the task wait for the next agent that starts in the caller's worktree.
    pub(super) fn bind_worktree(&self, task: &TaskId) -> Result<()> {
        let worktree = self.project.worktree();
        self.replace(task, Claim { worktree: Some(worktree.into()), ..Claim::default() }, |old| {
            old.binds(worktree)
        })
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
