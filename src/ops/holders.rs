//! From a task to its holder, that holder's session and its pane.
//!
//! "Nobody is there" is a [`Vacancy`]; "could not look" is an error. The two never mix.

use std::collections::BTreeMap;
use std::fmt;

use crate::aitasks::{LockHolder, TaskLock, tmux_server};
use crate::model::TaskId;
use crate::model::task::Parts;
use crate::mux::{Pane, PaneFinder, Server};
use crate::report::{Error, Explain, Line, Result};
use crate::sessions::{Claims, Liveness, Session, State, registry, seen_agents};
use crate::store::{Project, TaskMissing};
use crate::sys::process::Process;

#[derive(Debug, thiserror::Error)]
pub enum ResolveError {
    #[error("the holder of task {0} cannot be seen from inside this sandbox")]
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

#[derive(Clone, Debug)]
pub struct Holder {
    /// The process that the claim or the lock names.
    pub process: Process,
    /// `None` where no hook has run.
    pub session: Option<Session>,
}

impl Holder {
    fn at(state: &State, project: &Project, process: Process) -> Result<Self> {
        let session = registry::under(state, &process)?.filter(|session| session.is_in(project));
        Ok(Self { process, session })
    }

    pub fn name(&self) -> String {
        self.session.as_ref().map_or_else(|| format!("pid-{}", self.process.pid), Session::name)
    }

    /// The process to look for in a pane.
    pub fn agent_process(&self) -> &Process {
        self.session.as_ref().map_or(&self.process, |session| &session.identity.process)
    }
}

/// Why a task has no endpoint.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Vacancy {
    Unlocked,
    /// As [`Self::Unlocked`], where no hook has ever run, so `taskpost install` may be missing.
    NoHooksYet,
    RemoteHost,
    HolderDead,
    HolderUnknown,
    AgentUnknown,
    AgentUnsupported(String),
    NoPane,
    NoSessionMatch,
}

impl Vacancy {
    pub fn line(&self) -> Line {
        Line::new("LIVE_NONE").field("reason", self)
    }

    pub fn hint(&self) -> Option<&'static str> {
        match self {
            Self::NoSessionMatch => Some(
                "run `taskpost install` and restart that agent; Codex also needs a first prompt",
            ),
            Self::NoHooksYet => Some(
                "no agent has run taskpost's hooks yet; if one is at work on this task, run `taskpost install` and restart it",
            ),
            _ => None,
        }
    }

    pub fn sentence(&self) -> &'static str {
        match self {
            Self::Unlocked | Self::NoHooksYet => "nobody holds the task",
            Self::RemoteHost => "the task's holder is on another machine",
            Self::HolderDead => "the task's holder has ended",
            Self::HolderUnknown => "the task's lock names no process that can be checked",
            Self::AgentUnknown | Self::AgentUnsupported(_) | Self::NoPane => {
                "the task's holder is in no tmux pane"
            }
            Self::NoSessionMatch => "the task's holder has not run taskpost's hooks",
        }
    }
}

impl fmt::Display for Vacancy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Unlocked | Self::NoHooksYet => "unlocked",
            Self::RemoteHost => "remote_host",
            Self::HolderDead => "holder_dead",
            Self::HolderUnknown => "holder_unknown",
            Self::AgentUnknown => "agent_unknown",
            Self::AgentUnsupported(family) => return write!(f, "agent_unsupported:{family}"),
            Self::NoPane => "no_pane",
            Self::NoSessionMatch => "no_session_match",
        })
    }
}

pub type Lookup = Result<Holder, Vacancy>;

/// Finds the holder, asking the remote only if nobody on this machine is known to be it.
pub fn holder(state: &State, project: &Project, task: &TaskId) -> Result<Lookup> {
    let here = {
        let _settled = state.lock_for_reading()?;
        holder_here(state, project, task)?
    };
    if here.is_ok() {
        return Ok(here);
    }

    project.task_locks().fetch(task)?;
    holder_here(state, project, task)
}

/// Finds the holder from what this machine already knows: a claim, else the last fetched lock.
pub fn holder_here(state: &State, project: &Project, task: &TaskId) -> Result<Lookup> {
    let claim = Claims::of(state, project).get(task)?.unwrap_or_default();
    let process = match claim.standing_holder() {
        Some(holder) if holder.liveness() == Liveness::Hidden => {
            return Err(ResolveError::Hidden(task.clone()).into());
        }
        Some(holder) => Ok(holder.process.clone()),
        None => match project.task_locks().cached(task)? {
            Some(lock) => match locker(&lock) {
                // Where no session's process can be seen, neither could the lock's.
                Err(Vacancy::HolderDead) if registry::is_out_of_sight(state)? => {
                    return Err(ResolveError::Hidden(task.clone()).into());
                }
                found => found,
            },
            None if claim.holder.is_some() => Err(Vacancy::HolderDead),
            None if !seen_agents::any(state) => Err(Vacancy::NoHooksYet),
            None => Err(Vacancy::Unlocked),
        },
    };
    Ok(match process {
        Ok(process) => Ok(Holder::at(state, project, process)?),
        Err(vacancy) => Err(vacancy),
    })
}

/// Every task with a live holder on this machine.
pub fn holders(state: &State, project: &Project) -> Result<BTreeMap<TaskId, Holder>> {
    let mut processes: BTreeMap<_, _> = project.task_locks().held_here()?.into_iter().collect();
    for (task, claim) in Claims::of(state, project).all()? {
        match claim.standing_holder() {
            Some(holder) if holder.liveness() == Liveness::Hidden => {
                return Err(ResolveError::Hidden(task).into());
            }
            Some(holder) => drop(processes.insert(task, holder.process.clone())),
            None => {}
        }
    }
    processes
        .into_iter()
        .map(|(task, process)| Ok((task, Holder::at(state, project, process)?)))
        .collect()
}

fn locker(lock: &TaskLock) -> Result<Process, Vacancy> {
    match lock.holder() {
        LockHolder::Alive(process) => Ok(process),
        LockHolder::Remote => Err(Vacancy::RemoteHost),
        LockHolder::Dead => Err(Vacancy::HolderDead),
        LockHolder::Unknown => Err(Vacancy::HolderUnknown),
    }
}

#[derive(Debug)]
pub enum Resolution {
    Pane { pane: Pane, pid: u32, family: String },
    None(Vacancy),
    Error(Error),
}

impl Resolution {
    pub fn line(&self) -> Line {
        match self {
            Self::Pane { pane, pid, family } => Line::new("LIVE_PANE")
                .field("pane", &pane.id)
                .field("target", pane.target())
                .field("pid", pid)
                .keyed("agent", family),
            Self::None(vacancy) => vacancy.line(),
            Self::Error(error) => Line::error("LIVE_ERROR", error),
        }
    }
}

/// Finds the pane in which a task is being worked on.
pub fn resolve(project: &Project, task: &TaskId) -> Resolution {
    find_pane(project, task).unwrap_or_else(Resolution::Error)
}

fn find_pane(project: &Project, task: &TaskId) -> Result<Resolution> {
    let holder = match holder(&State::locate()?, project, task)? {
        Ok(holder) => holder,
        Err(vacancy) => return Ok(Resolution::None(vacancy)),
    };
    // Families are spelled as aitasks does, with no hyphen.
    let family = match &holder.session {
        Some(session) => Some(session.record.agent.replace('-', "")),
        None => recorded_family(project, task)?,
    };
    Ok(match (pane_finder().pane_of(holder.agent_process())?, family) {
        (Some(pane), family) => {
            let family = family.unwrap_or_else(|| "unknown".into());
            Resolution::Pane { pane, pid: holder.process.pid, family }
        }
        (None, None) => Resolution::None(Vacancy::AgentUnknown),
        (None, Some(family)) if holder.session.is_none() && family != "claudecode" => {
            Resolution::None(Vacancy::AgentUnsupported(family))
        }
        (None, Some(_)) => Resolution::None(Vacancy::NoPane),
    })
}

/// The agent that aitasks wrote into the task, as `family/model`, when its planning ended.
fn recorded_family(project: &Project, task: &TaskId) -> Result<Option<String>> {
    let file = project.task(task).map_err(|error| match error.downcast_ref::<TaskMissing>() {
        Some(_) => ResolveError::NoFile(task.clone()).into(),
        None => error,
    })?;
    let recorded = Parts::of(&file.read()?).fields().ok().and_then(|front| front.implemented_with);
    Ok(recorded.and_then(|agent| Some(agent.split_once('/')?.0.to_owned())))
}

/// Finds the panes of agents, whether aitasks or the user started them.
pub fn pane_finder() -> PaneFinder {
    PaneFinder::new(vec![tmux_server(), Server::current()])
}
