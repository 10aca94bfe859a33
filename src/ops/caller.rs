//! Who is asking for an operation, and from where.

use std::cell::OnceCell;

use super::holders::{locked_by, task_of};
use crate::model::TaskId;
use crate::report::{Explain, IoContext, Result};
use crate::sessions::{Claims, Session, State};
use crate::store::Project;
use crate::sys::env;
use crate::sys::process::Process;

#[derive(Debug, thiserror::Error)]
pub enum CallerError {
    #[error("only a person may do this, and it looks like an agent's tool call ({0})")]
    NotAPerson(String),
    #[error("no task was named, and the caller holds none")]
    NoTask,
    #[error("this agent was not started in a git repository")]
    NoProject,
}

impl Explain for CallerError {
    fn reason(&self) -> String {
        match self {
            Self::NotAPerson(_) => "people-only",
            Self::NoTask => "no-task",
            Self::NoProject => "not-a-repository",
        }
        .into()
    }

    fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::NotAPerson(_) => {
                "an agent can use `taskpost send TASK --urgent TEXT`; a person can run this \
                 command in another terminal"
            }
            Self::NoTask => "name the task, or claim one with `taskpost claim TASK`",
            Self::NoProject => "ask the user to start it again from the project's folder",
        };
        Some(hint.into())
    }
}

/// The process that asks for an operation: a person's command, or an agent's tool call.
#[derive(Clone)]
pub struct Caller {
    pub state: State,
    /// The session that the caller runs in, if any.
    pub session: Option<Session>,
    /// The evidence that the caller is an agent's tool call, such as an environment variable's
    /// name. `None` means that the caller is a person.
    pub tool_call: Option<String>,
    /// The value of [`TASK_VARIABLE`], unless it was meant for someone else.
    pub task_variable: Option<String>,
    /// Tells a session that its pane no longer shows, which only its adapter can know.
    pub is_off_screen: fn(&Session) -> bool,
    project: OnceCell<Option<Project>>,
}

impl Caller {
    pub fn new(state: State, session: Option<Session>, tool_call: Option<String>) -> Self {
        let task_variable = env::text(TASK_VARIABLE);
        Self {
            state,
            session,
            tool_call,
            task_variable,
            is_off_screen: |_| false,
            project: OnceCell::new(),
        }
    }

    /// Makes the caller work in `project`, or in no project, whatever the current folder is.
    #[must_use]
    pub fn within(self, project: impl Into<Option<Project>>) -> Self {
        Self { project: OnceCell::from(project.into()), ..self }
    }

    /// The project of the current folder. If none is found there, as when an agent has changed to a
    /// folder outside its repository, this is the project of the caller's session.
    pub fn project(&self) -> Result<&Project> {
        if self.project.get().is_none() {
            let here = std::env::current_dir().context("enter", ".")?;
            let own = || self.session.as_ref()?.record.project.clone();
            let project = Project::discover(&here).or_else(|error| own().ok_or(error))?;
            self.project.get_or_init(|| Some(project));
        }
        Ok(self.project.get().and_then(Option::as_ref).ok_or(CallerError::NoProject)?)
    }

    /// Fails for an agent's tool call, so that no model can pass its own text off as a person's.
    pub fn must_be_a_person(&self) -> Result<()> {
        self.tool_call.clone().map_or(Ok(()), |sign| Err(CallerError::NotAPerson(sign).into()))
    }

    /// The task that the caller holds in this project. Without a session in the project, the caller
    /// can still hold a task by a task lock that names one of its ancestor processes.
    pub fn held_task(&self) -> Result<Option<TaskId>> {
        let project = self.project()?;
        Ok(match self.session.as_ref().filter(|session| session.is_in(project)) {
            Some(session) => task_of(session, project),
            None => Process::caller().and_then(|process| locked_by(project, &process.lineage())),
        })
    }

    /// The task that the caller works on: the task that it holds, or else [`Self::suggested_task`].
    pub fn own_task(&self) -> Result<Option<TaskId>> {
        self.held_task()?.map_or_else(|| self.suggested_task(), |held| Ok(Some(held)))
    }

    /// The task that [`TASK_VARIABLE`] names, or else the task that is bound to the caller's
    /// worktree. This is `None` inside a session, whose task is only ever the task that it holds.
    pub fn suggested_task(&self) -> Result<Option<TaskId>> {
        if self.session.is_some() {
            return Ok(None);
        }
        if let Some(named) = &self.task_variable {
            return Ok(Some(named.trim().parse()?));
        }
        let project = self.project()?;
        // Local state that cannot be read suggests nothing, and must not stop a note.
        let claims = Claims::of(&self.state, project).all().unwrap_or_default();
        Ok(claims
            .into_iter()
            .find(|(_, claim)| claim.binds(project.worktree()))
            .map(|(task, _)| task))
    }

    /// `named`, or else the caller's own task.
    pub fn task_or_own(&self, named: Option<TaskId>) -> Result<TaskId> {
        match named {
            Some(task) => Ok(task),
            None => Ok(self.own_task()?.ok_or(CallerError::NoTask)?),
        }
    }
}

/// The environment variable that names the task for which an agent is started.
pub const TASK_VARIABLE: &str = "TASKPOST_TASK";
