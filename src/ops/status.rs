//! Who is live, what each is doing, and what waits for whom.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::Serialize;

use super::caller::Caller;
use super::holders::{self, Holder, pane_finder};
use crate::gate::{Activity, Loop};
use crate::model::{AgentId, SessionId, TaskId};
use crate::mux::{Pane, PaneFinder};
use crate::report::{Result, Warning};
use crate::sessions::{Claims, Entry, Mailbox, Session, State, registry};
use crate::store::exchange::{Unpushed, unpushed};
use crate::store::{Project, TaskIndex};
use crate::sys::process::Process;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Status {
    /// Those with a task first, in task order.
    pub agents: Vec<Agent>,
    /// Tasks with no session, for which a worktree or a person's words wait.
    pub waiting: Vec<Waiting>,
    /// `None` where task data is not shared.
    pub unpushed: Option<Unpushed>,
    /// What could not be looked at.
    pub warnings: Vec<Warning>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Agent {
    pub session: SessionId,
    /// `None` for a holder that has run no hook.
    pub agent: Option<AgentId>,
    pub pid: u32,
    pub pane: Option<Pane>,
    pub repository: Option<PathBuf>,
    pub task: Option<TaskSummary>,
    pub activity: Activity,
    #[serde(rename = "loop")]
    pub looping: Option<Loop>,
    #[serde(flatten)]
    pub mail: Mail,
}

#[derive(Clone, Debug, Serialize)]
pub struct TaskSummary {
    pub id: TaskId,
    pub title: String,
    pub unread: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct Waiting {
    pub task: TaskId,
    pub worktree: Option<PathBuf>,
    #[serde(flatten)]
    pub mail: Mail,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Mail {
    pub paused: bool,
    pub user_note: Option<UserNote>,
    pub guidance: usize,
    /// Peer notes that are queued and not injected yet.
    pub queued: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct UserNote {
    pub text: String,
    pub written: Timestamp,
}

impl Agent {
    /// What it is doing, in a few words.
    pub fn doing(&self) -> String {
        let activity = match self.activity {
            _ if self.agent.is_none() => "no hooks",
            _ if self.mail.paused => "paused",
            Activity::Unknown => "unknown",
            Activity::Working => "working",
            Activity::AwaitingPermission => "awaiting permission",
            Activity::Idle => "idle",
        };
        match &self.looping {
            Some(Loop { iteration, max, .. }) => format!("{activity}, loop {iteration}/{max}"),
            None => activity.into(),
        }
    }
}

/// The status of one repository or, with `None`, of every session on this machine.
pub fn status(state: &State, project: Option<&Project>) -> Result<Status> {
    let mut survey = Survey { state, panes: pane_finder(), status: Status::default() };
    let sessions = registry::standing(state)?;
    let mut projects: BTreeMap<_, _> =
        project.iter().map(|&project| (project.root(), project)).collect();
    if project.is_none() {
        projects
            .extend(sessions.iter().flat_map(|it| &it.record.project).map(|it| (it.root(), it)));
    }
    for project in projects.values() {
        survey.holders(project)?;
    }
    for session in
        sessions.iter().filter(|session| project.is_none_or(|project| session.is_in(project)))
    {
        if survey.status.agents.iter().all(|listed| listed.session != session.id()) {
            let holder = Holder {
                process: session.identity.process.clone(),
                session: Some(session.clone()),
            };
            survey.agent(&holder, session.record.project.as_ref(), None)?;
        }
    }
    if let Some(project) = project {
        survey.waiting(project)?;
        if project.has_tasks() {
            survey.status.unpushed = survey.or_warn(unpushed(project));
        }
    }
    Ok(survey.status)
}

/// One session in brief, cheap enough for a status line.
pub struct Glance {
    pub session: SessionId,
    pub project: Option<Project>,
    pub task: Option<TaskSummary>,
    pub paused: bool,
}

/// The session that runs in the pane whose own process is `pane`.
pub fn glance(state: &State, pane: &Process) -> Result<Option<Glance>> {
    let Some(session) = registry::under(state, pane)? else { return Ok(None) };
    let (name, paused) = (session.id(), session.mailbox().has(&Entry::Paused));
    let (project, mut task) = (session.record.project.clone(), None);
    if let Some(project) = &project {
        let agent = Caller::new(state.clone(), Some(session), None).within(project.clone());
        if let Some(id) = agent.held_task()? {
            let (title, unread) = brief(&mut TaskIndex::new(project), &id).unwrap_or_default();
            task = Some(TaskSummary { id, title, unread });
        }
    }
    Ok(Some(Glance { session: name, project, task, paused }))
}

/// A task's title, and how many of its notes are unread.
fn brief(index: &mut TaskIndex, task: &TaskId) -> Result<(String, usize)> {
    let (title, inbox) = index.find(task)?.title_and_inbox()?;
    Ok((title, inbox.unread().count()))
}

struct Survey<'a> {
    state: &'a State,
    panes: PaneFinder,
    status: Status,
}

impl Survey<'_> {
    fn holders(&mut self, project: &Project) -> Result<()> {
        let mut index = TaskIndex::new(project);
        for (id, holder) in holders::holders(self.state, project)? {
            let (title, unread) = self.or_warn(brief(&mut index, &id));
            self.agent(&holder, Some(project), Some(TaskSummary { id, title, unread }))?;
        }
        Ok(())
    }

    fn agent(
        &mut self,
        holder: &Holder,
        project: Option<&Project>,
        task: Option<TaskSummary>,
    ) -> Result<()> {
        let pane = self.panes.pane_of(holder.agent_process());
        let record = holder.session.as_ref().map(|session| &session.record);
        let agent = Agent {
            session: holder.id(),
            agent: record.map(|record| record.agent.clone()),
            pid: holder.agent_process().pid,
            pane: self.or_warn(pane.map_err(Into::into)),
            repository: project.map(|project| project.root().into()),
            task,
            activity: record.map(|record| record.memory.activity).unwrap_or_default(),
            looping: record.and_then(|record| record.memory.looping.clone()),
            mail: holder
                .session
                .as_ref()
                .map(Session::mailbox)
                .as_ref()
                .map(mail)
                .transpose()?
                .unwrap_or_default(),
        };
        self.status.agents.push(agent);
        Ok(())
    }

    fn waiting(&mut self, project: &Project) -> Result<()> {
        // Sweeping brings back what dead sessions left. It is not for a sandbox to do, or to need.
        if self.state.sessions().exists() {
            let _ = registry::lock_swept(self.state);
        }
        let mut worktrees: BTreeMap<_, _> =
            self.state.held_tasks(project)?.into_iter().map(|task| (task, None)).collect();
        for (task, claim) in Claims::of(self.state, project).all()? {
            if claim.worktree.is_some() && claim.standing_holder().is_none() {
                worktrees.insert(task, claim.worktree);
            }
        }
        for (task, worktree) in worktrees {
            let mail = mail(&Mailbox::at(self.state.held(project, &task)))?;
            if worktree.is_some() || mail.user_note.is_some() || mail.guidance > 0 {
                self.status.waiting.push(Waiting { task, worktree, mail });
            }
        }
        Ok(())
    }

    fn or_warn<T: Default>(&mut self, result: Result<T>) -> T {
        result.map_err(|error| self.status.warnings.push(Warning::from(&error))).unwrap_or_default()
    }
}

fn mail(mailbox: &Mailbox) -> Result<Mail> {
    let mut mail = Mail::default();
    for entry in mailbox.entries()? {
        match entry {
            Entry::Paused => mail.paused = true,
            Entry::UserNote => {
                let letter = mailbox.letter(&entry)?;
                mail.user_note =
                    letter.map(|letter| UserNote { text: letter.text, written: letter.written });
            }
            Entry::Guidance(_) => mail.guidance += 1,
            Entry::Peer(_) => mail.queued += 1,
            Entry::Notice(_) => {}
        }
    }
    Ok(mail)
}
