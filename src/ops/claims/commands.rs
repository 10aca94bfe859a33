//! Taking a task and letting it go.

use std::path::PathBuf;

use crate::gate::{Topic, frame};
use crate::model::TaskId;
use crate::mux::{PaneId, Server};
use crate::ops::caller::Caller;
use crate::ops::holders::{self, Holder};
use crate::report::{Explain, IoContext, Line, Result};
use crate::sessions::delivery_log::{Journal, Stage};
use crate::sessions::{Claim, Claims, Entry, Identity, Lock, Mailbox, Session, State, registry};
use crate::store::{Project, TaskFile};
use crate::sys::fs::if_found;
use crate::sys::process::Process;

#[derive(Debug, thiserror::Error)]
pub enum ClaimError {
    #[error("task {task} is held by {holder}")]
    Held { task: TaskId, holder: String },
    #[error("nobody has claimed task {0}")]
    NotClaimed(TaskId),
}

impl Explain for ClaimError {
    fn reason(&self) -> String {
        match self {
            Self::Held { holder, .. } => format!("held-by:{holder}"),
            Self::NotClaimed(task) => format!("not-claimed:{task}"),
        }
    }

    fn hint(&self) -> Option<String> {
        Some(match self {
            Self::Held { task, .. } => {
                format!("a person can take it over: taskpost claim {task} --force")
            }
            Self::NotClaimed(_) => "`taskpost status` shows who holds what".into(),
        })
    }
}

#[derive(Debug)]
pub struct Claimed {
    pub task: TaskId,
    pub by: Claimant,
}

#[derive(Debug)]
pub enum Claimant {
    Session(String),
    /// A pane in which no hook has run yet.
    Pane(PaneId),
    Worktree(PathBuf),
}

impl Claimed {
    pub fn line(&self) -> Line {
        let line = Line::new("CLAIMED").field("task", &self.task);
        match &self.by {
            Claimant::Session(name) => line.field("session", name),
            Claimant::Pane(id) => line.field("pane", id),
            Claimant::Worktree(path) => line.field("worktree", path.display()),
        }
    }
}

/// Binds a task to a pane's session, else to the calling session, else to the caller's worktree.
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

    let desk = Desk::open(state, project)?;
    let session = match &pane_process {
        Some(process) => registry::under(state, process)?,
        None => caller.session.clone(),
    };
    let process =
        session.as_ref().map(|session| &session.identity.process).or(pane_process.as_ref());
    if let Some(rival) = desk.rival(task, process)? {
        if !force {
            return Err(ClaimError::Held { task: task.clone(), holder: rival.name() }.into());
        }
        desk.unseat(task, rival.session, "a person gave it to another session")?;
    }
    let by = match (session, pane.zip(pane_process)) {
        (Some(mut session), _) => {
            let lock = session.lock()?;
            desk.seat(&mut session, &lock, &file)?;
            session.save(&lock)?;
            drop(lock);
            if !session.mailbox().guidance()?.is_empty() {
                session.ring()?;
            }
            Claimant::Session(session.name())
        }
        (None, Some((id, process))) => {
            let holder = Some(Identity::of(process));
            desk.replace(task, Claim { holder: holder.clone(), ..Claim::default() }, |old| {
                old.holder == holder
            })?;
            Claimant::Pane(id.clone())
        }
        (None, None) => {
            desk.bind_worktree(task)?;
            Claimant::Worktree(project.worktree().into())
        }
    };
    Ok(Claimed { task: task.clone(), by })
}

/// Ends a claim. An agent can end only its own.
pub fn release(caller: &Caller, task: &TaskId) -> Result<Line> {
    if !end(caller, task, "it was released")? {
        return Err(ClaimError::NotClaimed(task.clone()).into());
    }
    Ok(Line::new("RELEASED").field("task", task))
}

/// Ends the task's claim, if it has one, and tells its holder `why`.
pub fn end(caller: &Caller, task: &TaskId, why: &str) -> Result<bool> {
    let desk = Desk::open(&caller.state, caller.project()?)?;
    let Some(claim) = desk.claims.get(task)? else { return Ok(false) };
    may_end(caller, task)?;
    if let Some(holder) = claim.standing_holder() {
        desk.unseat(task, Session::open(&caller.state, holder.clone())?, why)?;
    }
    desk.claims.remove(&desk.lock, task)?;
    Ok(true)
}

/// Refuses an agent if another holds the task.
pub fn may_end(caller: &Caller, task: &TaskId) -> Result<()> {
    let claim = Claims::of(&caller.state, caller.project()?).get(task)?.unwrap_or_default();
    let own = caller.session.as_ref().map(|session| &session.identity);
    match claim.standing_holder() {
        Some(holder) if Some(holder) != own => caller.must_be_a_person(),
        _ => Ok(()),
    }
}

/// Moves all that this machine knows of a task to its new id, and tells its session.
pub fn renumber(state: &State, project: &Project, from: &TaskId, to: &TaskId) -> Result<()> {
    let desk = Desk::open(state, project)?;
    let [old_home, new_home] = [from, to].map(|task| state.held(project, task));
    if_found(std::fs::rename(&old_home, &new_home)).context("move", &old_home)?;
    Mailbox::at(new_home.clone()).change_home(&old_home, &new_home)?;
    Journal::of(state, project, from).move_to(&Journal::of(state, project, to))?;
    let Some(claim) = desk.claims.get(from)? else { return Ok(()) };
    desk.claims.put(&desk.lock, to, &claim)?;
    let session = claim.standing_holder().map(|holder| Session::open(state, holder.clone()));
    if let Some(mut session) = session.transpose()?.flatten() {
        let (file, lock) = (project.task(to)?, session.lock()?);
        session.record.task = Some(to.clone());
        session.save(&lock)?;
        drop_pointers(&session, from)?;
        session.mailbox().change_home(&old_home, &new_home)?;
        session.notify(&lock, Topic::Task, &frame::renumbered(from, to, &file.path))?;
    }
    Ok(desk.claims.remove(&desk.lock, from)?)
}

/// One repository's claims, locked and with the dead swept away.
pub struct Desk<'a> {
    state: &'a State,
    pub project: &'a Project,
    pub claims: Claims,
    lock: Lock,
}

impl<'a> Desk<'a> {
    fn open(state: &'a State, project: &'a Project) -> Result<Self> {
        Ok(Self::with_lock(state, project, registry::lock_swept(state)?))
    }

    pub fn with_lock(state: &'a State, project: &'a Project, lock: Lock) -> Self {
        Self { state, project, claims: Claims::of(state, project), lock }
    }

    /// Who stands between `claimant` and the task. An aitasks lock does so only through a session,
    /// since a claim outranks it.
    pub fn rival(&self, task: &TaskId, claimant: Option<&Process>) -> Result<Option<Holder>> {
        let Ok(holder) = holders::holder_here(self.state, self.project, task)? else {
            return Ok(None);
        };
        let in_the_way = match &holder.session {
            Some(session) => Some(&session.identity.process) != claimant,
            None => {
                let claimed =
                    self.claims.get(task)?.is_some_and(|claim| claim.standing_holder().is_some());
                claimed
                    && !claimant.is_some_and(|process| process.lineage().contains(&holder.process))
            }
        };
        Ok(in_the_way.then_some(holder))
    }

    /// Gives the task to a session in place of any it had. The caller saves the session.
    pub fn seat(&self, session: &mut Session, lock: &Lock, file: &TaskFile) -> Result<()> {
        let same_project = session.is_in(self.project);
        if let (Some(project), Some(former)) = (&session.record.project, &session.record.task)
            && !(same_project && *former == file.id)
        {
            Claims::of(self.state, project).remove(&self.lock, former)?;
            drop_pointers(session, former)?;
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

    /// Tells a session about its task, and queues all that waits for that task's holder.
    pub fn brief(&self, session: &Session, lock: &Lock, file: &TaskFile) -> Result<()> {
        self.adopt_letters(session, &file.id)?;
        let (title, inbox) = file.title_and_inbox()?;
        let notice = frame::holding(&file.id, &title, &file.path, inbox.unread().count());
        session.notify(lock, Topic::Task, &notice)?;
        let mut queued = Vec::new();
        for note in inbox.unread() {
            if session.enqueue(lock, file, &note.id, false)? {
                queued.push(&note.id);
            }
        }
        Ok(Journal::of(self.state, self.project, &file.id).record(
            Stage::Queued,
            &session.name(),
            queued,
        )?)
    }

    /// Hands a session what a person left while the task had no holder.
    pub fn adopt_letters(&self, session: &Session, task: &TaskId) -> Result<()> {
        let held = Mailbox::at(self.state.held(self.project, task));
        held.entries()?.iter().try_for_each(|entry| held.hand_over(entry, &session.mailbox()))?;
        let _ = std::fs::remove_dir(held.folder());
        Ok(())
    }

    fn unseat(&self, task: &TaskId, session: Option<Session>, why: &str) -> Result<()> {
        let Some(mut session) = session else { return Ok(()) };
        let lock = session.lock()?;
        session.record.task.take_if(|own| own == task);
        session.save(&lock)?;
        drop_pointers(&session, task)?;
        Ok(session.notify(&lock, Topic::Task, &frame::not_holding(task, why))?)
    }

    fn bind_worktree(&self, task: &TaskId) -> Result<()> {
        let worktree = self.project.worktree();
        self.replace(task, Claim { worktree: Some(worktree.into()), ..Claim::default() }, |old| {
            old.binds(worktree)
        })
    }

    /// Records a claim for a place, which stops waiting for any other task.
    fn replace(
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

fn drop_pointers(session: &Session, task: &TaskId) -> Result<()> {
    for mailbox in [session.mailbox(), session.given()] {
        for entry in mailbox.entries()? {
            if matches!(&entry, Entry::Peer(pointer) if pointer.task == *task) {
                mailbox.remove(&entry)?;
            }
        }
    }
    Ok(())
}
