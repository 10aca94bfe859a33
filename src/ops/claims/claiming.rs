//! Claiming a task and releasing it.

use std::path::PathBuf;

use super::error::ClaimError;
use super::locked_claims::LockedClaims;
use crate::model::{SessionId, TaskId};
use crate::mux::{PaneId, Server};
use crate::ops::address::finished_warning;
use crate::ops::caller::Caller;
use crate::report::{Result, ResultLine, Warning};
use crate::sessions::{Claim, Claims, SessionKey, registry};

#[derive(Debug)]
pub struct Claimed {
    pub task: TaskId,
    pub by: Claimant,
    /// The task is finished, which is probably not what the caller meant.
    pub warning: Option<Warning>,
}

/// What a task was claimed for.
#[derive(Debug)]
pub enum Claimant {
    Session(SessionId),
    /// A pane in which no hook has run yet.
    Pane(PaneId),
    /// A worktree, whose next agent takes the task.
    Worktree(PathBuf),
}

impl Claimed {
    pub fn line(&self) -> ResultLine {
        let line = ResultLine::new("CLAIMED").field("task", &self.task);
        match &self.by {
            Claimant::Session(name) => line.field("session", name),
            Claimant::Pane(id) => line.field("pane", id),
            Claimant::Worktree(path) => line.field("worktree", path.display()),
        }
    }
}

/// Claims a task for `pane` if one is given, else for the calling session, else for the caller's
/// worktree. `force` takes the task from its holder. Only a person may use `pane` or `force`.
pub fn claim(
    caller: &Caller,
    task: &TaskId,
    pane: Option<&PaneId>,
    force: bool,
) -> Result<Claimed> {
    if force || pane.is_some() {
        caller.must_be_a_person()?;
    }
    let (state, project) = (&caller.state, caller.project()?);
    let file = project.task(task)?;
    let pane_process = pane.map(|id| Server::current().pane_process(id)).transpose()?;

    let locked = LockedClaims::open(state, project)?;
    let session = match &pane_process {
        Some(process) => registry::under(state, process)?,
        None => caller.session.clone(),
    };
    let pane_key = pane_process.map(SessionKey::of);
    let claimant = session.as_ref().map(|session| &session.key).or(pane_key.as_ref());
    if !force {
        locked.refuse_other_holder(task, claimant)?;
    }
    let why =
        if force { "a person gave it to another session" } else { "another session claimed it" };
    locked.take_from_holder(task, claimant, why)?;
    let by = match (session, pane.zip(pane_key)) {
        (Some(mut session), _) => {
            let lock = session.lock()?;
            locked.assign(&mut session, &lock, &file)?;
            session.save(&lock)?;
            drop(lock);
            if !session.mailbox().guidance()?.is_empty() {
                session.wake()?;
            }
            Claimant::Session(session.id())
        }
        (None, Some((id, key))) => {
            let holder = Some(key);
            locked.replace(task, Claim { holder: holder.clone(), ..Claim::default() }, |old| {
                old.holder == holder
            })?;
            Claimant::Pane(id.clone())
        }
        (None, None) => {
            locked.bind_worktree(task)?;
            Claimant::Worktree(project.worktree().into())
        }
    };
    Ok(Claimed { task: task.clone(), by, warning: finished_warning(&file) })
}

/// Ends a claim, and fails if there is none. An agent cannot end another live holder's claim.
pub fn release(caller: &Caller, task: &TaskId) -> Result<ResultLine> {
    if !end(caller, task, "it was released")? {
        return Err(ClaimError::NotClaimed(task.clone()).into());
    }
    Ok(ResultLine::new("RELEASED").field("task", task))
}

/// Ends the task's claim, and tells its holder `why`. Returns whether there was a claim.
pub fn end(caller: &Caller, task: &TaskId, why: &str) -> Result<bool> {
    let locked = LockedClaims::open(&caller.state, caller.project()?)?;
    let Some(claim) = locked.claims.get(task)? else { return Ok(false) };
    may_end(caller, task)?;
    if claim.live_holder().is_some() {
        locked.take_from_holder(task, None, why)?;
    }
    locked.claims.remove(&locked.lock, task)?;
    Ok(true)
}

/// Fails if the caller is an agent and the task is claimed by another live holder.
pub fn may_end(caller: &Caller, task: &TaskId) -> Result<()> {
    let claim = Claims::of(&caller.state, caller.project()?).get(task)?.unwrap_or_default();
    let own = caller.session.as_ref().map(|session| &session.key);
    match claim.live_holder() {
        Some(holder) if Some(holder) != own => caller.must_be_a_person(),
        _ => Ok(()),
    }
}
