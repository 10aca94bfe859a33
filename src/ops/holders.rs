//! Finding who holds a task on this machine: by a claim, or else by an aitasks task lock.
//!
//! "Nobody is there" is a [`Vacancy`], and "could not look" is an error. A sender reacts to the two
//! differently, so one is never reported as the other.

use std::collections::BTreeMap;

use super::vacancy::Vacancy;
use crate::aitasks::{LockHolder, tmux_server};
use crate::model::{SessionId, TaskId};
use crate::mux::{PaneFinder, Server};
use crate::report::{Explain, Result};
use crate::sessions::{Claims, Liveness, Session, SessionKey, State, registry, seen_agents};
use crate::store::Project;
use crate::sys::process::Process;

#[derive(Debug, thiserror::Error)]
pub enum ResolveError {
    #[error("the holder of task {0} cannot be seen from inside this sandbox or container")]
    Hidden(TaskId),
    #[error("task {0} has a holder but no file")]
    NoFile(TaskId),
}

impl Explain for ResolveError {
    fn reason(&self) -> String {
        match self {
            Self::Hidden(_) => "sandboxed".into(),
            Self::NoFile(task) => format!("task_not_found:{task}"),
        }
    }

    fn hint(&self) -> Option<String> {
        matches!(self, Self::Hidden(_))
            .then(|| "taskpost's MCP tools run outside the sandbox".into())
    }
}

/// The live process on this machine that holds a task.
#[derive(Clone, Debug)]
pub struct Holder {
    /// The process that the claim or the task lock names. It may be a pane's shell, with the agent
    /// running below it.
    pub process: Process,
    /// `None` if no agent at or below `process` has run a hook in this project.
    pub session: Option<Session>,
}

impl Holder {
    fn at(state: &State, project: &Project, process: Process) -> Result<Self> {
        let session = registry::under(state, &process)?.filter(|session| session.is_in(project));
        Ok(Self { process, session })
    }

    /// The holder that a claim names: a session, or else a pane in which one may have started.
    fn claiming(state: &State, project: &Project, key: &SessionKey) -> Result<Self> {
        let process = key.process().clone();
        match Session::open(state, key.clone()).ok().flatten() {
            Some(session) => Ok(Self { process, session: Some(session) }),
            None => Self::at(state, project, process),
        }
    }

    pub fn id(&self) -> SessionId {
        self.session
            .as_ref()
            .map_or_else(|| SessionId::of_unknown_agent(self.process.pid), Session::id)
    }

    /// The process to look for in a pane.
    pub fn shown_by(&self) -> Option<&Process> {
        self.session.as_ref().map_or(Some(&self.process), Session::shown_by)
    }
}

/// The result of looking for a task's holder.
pub enum Lookup {
    Held(Box<Holder>),
    Vacant(Vacancy),
}

impl Lookup {
    /// The holder's session, or why there is none to queue anything to.
    pub fn into_session(self) -> Result<Session, Vacancy> {
        match self {
            Self::Held(holder) => holder.session.ok_or(Vacancy::NoSessionMatch),
            Self::Vacant(vacancy) => Err(vacancy),
        }
    }
}

/// Finds the task's holder. Fetches the task locks from the remote only if no holder is known on
/// this machine.
pub fn holder(state: &State, project: &Project, task: &TaskId) -> Result<Lookup> {
    let here = {
        // The lock keeps a claim from being read while the task changes hands. It is released
        // before the fetch, so that a slow remote cannot block claims and new sessions.
        let _lock = state.lock_for_reading()?;
        holder_here(state, project, task)?
    };
    if matches!(here, Lookup::Held(_)) {
        return Ok(here);
    }
    project.task_locks().fetch(task)?;
    holder_here(state, project, task)
}

/// Finds the task's holder without using the network: by its claim, or else by its task lock as
/// last fetched.
pub fn holder_here(state: &State, project: &Project, task: &TaskId) -> Result<Lookup> {
    let held = |process| Ok(Lookup::Held(Holder::at(state, project, process)?.into()));
    let hidden = || Err(ResolveError::Hidden(task.clone()).into());
    let claim = Claims::of(state, project).get(task)?.unwrap_or_default();
    if let Some(holder) = claim.live_holder() {
        let is_hidden = holder.liveness() == Liveness::Hidden;
        return if is_hidden {
            hidden()
        } else {
            Ok(Lookup::Held(Holder::claiming(state, project, holder)?.into()))
        };
    }
    let vacancy = match project.task_locks().cached(task)?.map(|lock| lock.holder()) {
        Some(LockHolder::Alive(process)) => return held(process),
        // A sandbox that hides every session's process would hide the task lock's process too, so
        // that process may only look dead.
        Some(LockHolder::Dead) if registry::are_all_hidden(state)? => return hidden(),
        Some(LockHolder::Dead) => Vacancy::HolderDead,
        Some(LockHolder::Remote) => Vacancy::RemoteHost,
        Some(LockHolder::Unknown) => Vacancy::HolderUnknown,
        None if claim.holder.is_some() => Vacancy::HolderDead,
        None if seen_agents::any(state) => Vacancy::Unlocked,
        None => Vacancy::NoHooksYet,
    };
    Ok(Lookup::Vacant(vacancy))
}

/// Every task with a live holder on this machine. A holder that cannot be seen is left out, except
/// inside a sandbox: there none can be seen, and an empty answer would be false.
pub fn holders(state: &State, project: &Project) -> Result<BTreeMap<TaskId, Holder>> {
    let mut holders = BTreeMap::new();
    for (task, process) in project.task_locks().held_here()? {
        holders.insert(task, Holder::at(state, project, process)?);
    }
    for (task, claim) in Claims::of(state, project).all()? {
        let Some(key) = claim.holder.as_ref().filter(|_| !claim.ended) else { continue };
        match key.liveness() {
            Liveness::Alive => drop(holders.insert(task, Holder::claiming(state, project, key)?)),
            Liveness::Hidden if !state.is_writable() => {
                return Err(ResolveError::Hidden(task).into());
            }
            Liveness::Hidden | Liveness::Dead => {}
        }
    }
    Ok(holders)
}

/// Finds the panes of agents, whether aitasks or the user started them.
pub fn pane_finder() -> PaneFinder {
    PaneFinder::new(vec![tmux_server(), Server::current()])
}

/// The task that a session holds, by a claim or else by a task lock. A nested session (an agent
/// started by another agent) never holds by a task lock, which would be its parent's.
pub fn task_of(session: &Session, project: &Project) -> Option<TaskId> {
    let by_lock = || locked_by(project, &session.key.process().lineage());
    session.record.task.clone().or_else(|| session.runs_by_itself().then(by_lock)?)
}

/// The task whose task lock names one of the processes in `lineage`. aitasks locks a parent task
/// and its child together; the work is then on the child, so the child is preferred.
pub fn locked_by(project: &Project, lineage: &[Process]) -> Option<TaskId> {
    let locks = project.task_locks().held_here().unwrap_or_default();
    let own =
        locks.into_iter().filter(|(_, anchor)| lineage.contains(anchor)).map(|(task, _)| task);
    own.max_by_key(|task| task.parent().is_some())
}
