//! Finding the tmux pane in which a task is being worked on, as aitasks' resolver does.

use super::holders::{Lookup, ResolveError, holder, pane_finder};
use super::vacancy::Vacancy;
use crate::model::TaskId;
use crate::model::task::Parts;
use crate::mux::Pane;
use crate::report::{Error, Result, ResultLine};
use crate::sessions::State;
use crate::store::{Project, TaskMissing};

/// The pane in which a task's holder runs, or why there is none. A `family` is aitasks' name for a
/// kind of agent, such as `claudecode`.
#[derive(Debug)]
pub enum Resolution {
    Pane { pane: Pane, pid: u32, family: String },
    None(Vacancy),
    Error(Error),
}

impl Resolution {
    pub fn line(&self) -> ResultLine {
        match self {
            Self::Pane { pane, pid, family } => ResultLine::new("LIVE_PANE")
                .field("pane", &pane.id)
                .field("target", pane.target())
                .field("pid", pid)
                .keyed("agent", family),
            Self::None(vacancy) => vacancy.line(),
            Self::Error(error) => ResultLine::error("LIVE_ERROR", error),
        }
    }
}

/// Finds the pane in which a task is being worked on.
pub fn resolve(project: &Project, task: &TaskId) -> Resolution {
    find_pane(project, task).unwrap_or_else(Resolution::Error)
}

fn find_pane(project: &Project, task: &TaskId) -> Result<Resolution> {
    let holder = match holder(&State::locate()?, project, task)? {
        Lookup::Held(holder) => holder,
        Lookup::Vacant(vacancy) => return Ok(Resolution::None(vacancy)),
    };
    // aitasks spells a family without hyphens, so `claude-code` becomes `claudecode`.
    let family = match &holder.session {
        Some(session) => Some(session.record.agent.as_str().replace('-', "")),
        None => recorded_family(project, task)?,
    };
    let pane = holder.shown_by().map(|process| pane_finder().pane_of(process)).transpose()?;
    Ok(match (pane.flatten(), family) {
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

/// The family in the task's `implemented_with` key, which aitasks writes as `family/model` when the
/// planning of the task ends.
fn recorded_family(project: &Project, task: &TaskId) -> Result<Option<String>> {
    let file = project.task(task).map_err(|error| match error.downcast_ref::<TaskMissing>() {
        Some(_) => ResolveError::NoFile(task.clone()).into(),
        None => error,
    })?;
    let recorded = Parts::of(&file.read()?).fields().ok().and_then(|front| front.implemented_with);
    Ok(recorded.and_then(|agent| Some(agent.split_once('/')?.0.to_owned())))
}
