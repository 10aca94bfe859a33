//! Reporting which sessions are live, what each is doing, and what mail waits for them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::Serialize;

use super::activity::{Observer, corrected_memory};
use super::caller::Caller;
use super::holders::{self, Holder, pane_finder};
use crate::gate::{Activity, Loop};
use crate::model::{AgentId, SessionId, TaskId};
use crate::mux::{Pane, PaneFinder};
use crate::report::text::counted;
use crate::report::{Result, Warning};
use crate::sessions::{Claims, EndedSession, Mail, Mailbox, State, ending, registry};
use crate::store::exchange::{Unpushed, unpushed};
use crate::store::{Project, TaskFinder};
use crate::sys::process::Process;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Status {
    /// The holders come first, in task order, and then the sessions that hold no task.
    pub agents: Vec<AgentStatus>,
    /// Tasks that are bound to a worktree but have no holder, or for whose next holder a steer or
    /// guidance waits.
    pub waiting: Vec<UnheldTask>,
    /// `None` where task data is not shared.
    pub unpushed: Option<Unpushed>,
    /// Failures that left part of the status out.
    pub warnings: Vec<Warning>,
}

/// One session, or one holder that has run no hook.
#[derive(Clone, Debug, Serialize)]
pub struct AgentStatus {
    pub session: SessionId,
    /// `None` for a holder that has run no hook.
    pub agent: Option<AgentId>,
    pub pid: u32,
    pub pane: Option<Pane>,
    pub repository: Option<PathBuf>,
    pub task: Option<TaskSummary>,
    pub activity: Activity,
    /// Whether the activity can change with no hook, and so with no write to local state.
    #[serde(skip)]
    pub may_change_unreported: bool,
    #[serde(rename = "loop")]
    pub looping: Option<Loop>,
    #[serde(flatten)]
    pub mail: MailSummary,
}

#[derive(Clone, Debug, Serialize)]
pub struct TaskSummary {
    pub id: TaskId,
    pub title: String,
    pub unread: usize,
}

/// A task that waits for its next holder.
#[derive(Clone, Debug, Serialize)]
pub struct UnheldTask {
    pub task: TaskId,
    pub worktree: Option<PathBuf>,
    #[serde(flatten)]
    pub mail: MailSummary,
}

/// What waits in one mailbox.
#[derive(Clone, Debug, Default, Serialize)]
pub struct MailSummary {
    pub paused: bool,
    #[serde(rename = "user_note")]
    pub steer: Option<WaitingSteer>,
    pub guidance: usize,
    /// The number of notes that are queued and not injected yet.
    pub queued: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct WaitingSteer {
    pub text: String,
    pub written: Timestamp,
}

impl AgentStatus {
    /// What the agent is doing, in a few words.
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

/// The status of one project or, with `None`, of every session on this machine.
pub fn status(state: &State, project: Option<&Project>, observe: Observer) -> Result<Status> {
    let mut builder =
        StatusBuilder { state, observe, panes: pane_finder(), status: Status::default() };
    // Removing a dead session moves its mail to where the code below finds it. A failure is ignored,
    // because a sandbox may forbid the writes and `status` must work there too.
    let _ = ending::remove_dead(state);
    let mut sessions = registry::live(state)?;
    sessions.retain(|session| !session.record.is_spare);
    let mut projects: BTreeMap<_, _> =
        project.iter().map(|&project| (project.root(), project)).collect();
    if project.is_none() {
        projects
            .extend(sessions.iter().flat_map(|it| &it.record.project).map(|it| (it.root(), it)));
    }
    for project in projects.values() {
        builder.holders(project)?;
    }
    for session in
        sessions.iter().filter(|session| project.is_none_or(|project| session.is_in(project)))
    {
        if builder.status.agents.iter().all(|listed| listed.session != session.id()) {
            let holder =
                Holder { process: session.key.process().clone(), session: Some(session.clone()) };
            builder.agent(&holder, session.record.project.as_ref(), None)?;
        }
    }
    if let Some(project) = project {
        builder.waiting(project)?;
        if project.has_tasks() {
            builder.status.unpushed = builder.or_warn(unpushed(project));
        }
    }
    builder.status.warnings.extend(unread_warnings(state, project));
    Ok(builder.status)
}

/// Tells the person of mail whose session ended lately without reading it.
fn unread_warnings(state: &State, project: Option<&Project>) -> Vec<Warning> {
    let warning = |ended: &EndedSession| {
        let record = ended.record().filter(|record| project.is_none_or(|it| record.is_in(it)))?;
        let mail = mail(&ended.mailbox()).ok()?;
        let counts = [
            (mail.queued, "note"),
            (mail.guidance + usize::from(mail.steer.is_some()), "user message"),
        ];
        let unread: Vec<_> = counts
            .iter()
            .filter(|it| it.0 > 0)
            .map(|&(count, kind)| counted(count, kind))
            .collect();
        let id = record.origin.filter(|_| !unread.is_empty())?.id(&record.agent);
        let warning = Warning::new(format!("{id} ended with {} unread", unread.join(" and ")));
        Some(warning.with_hint("resume that conversation, and it gets what it missed"))
    };
    EndedSession::all(state).iter().filter(|ended| ended.is_recent()).filter_map(warning).collect()
}

/// One session in brief, cheap enough for a status line.
pub struct PaneStatus {
    pub session: SessionId,
    pub project: Option<Project>,
    pub task: Option<TaskSummary>,
    pub paused: bool,
}

/// The session that runs in the pane whose own process is `pane`.
pub fn pane_status(state: &State, pane: &Process) -> Result<Option<PaneStatus>> {
    let Some(session) = registry::under(state, pane)? else { return Ok(None) };
    let (name, paused) = (session.id(), session.mailbox().has(&Mail::Paused));
    let (project, mut task) = (session.record.project.clone(), None);
    if let Some(project) = &project {
        let agent = Caller::new(state.clone(), Some(session), None).within(project.clone());
        if let Some(id) = agent.held_task()? {
            let (title, unread) =
                title_and_unread(&mut TaskFinder::new(project), &id).unwrap_or_default();
            task = Some(TaskSummary { id, title, unread });
        }
    }
    Ok(Some(PaneStatus { session: name, project, task, paused }))
}

/// A task's title, and how many of its notes are unread.
fn title_and_unread(finder: &mut TaskFinder, task: &TaskId) -> Result<(String, usize)> {
    let (title, inbox) = finder.find(task)?.title_and_inbox()?;
    Ok((title, inbox.unread().count()))
}

struct StatusBuilder<'a> {
    state: &'a State,
    observe: Observer,
    panes: PaneFinder,
    status: Status,
}

impl StatusBuilder<'_> {
    fn holders(&mut self, project: &Project) -> Result<()> {
        let mut finder = TaskFinder::new(project);
        for (id, holder) in holders::holders(self.state, project)? {
            let (title, unread) = self.or_warn(title_and_unread(&mut finder, &id));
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
        let pane = holder.shown_by().map_or(Ok(None), |process| self.panes.pane_of(process));
        let record = holder.session.as_ref().map(|session| &session.record);
        let pane = self.or_warn(pane.map_err(Into::into));
        let session = holder.session.as_ref();
        let observed = session.and_then(|session| (self.observe)(session, pane.as_ref()));
        let memory = session.map(|it| corrected_memory(it, observed)).unwrap_or_default();
        let agent = AgentStatus {
            session: holder.id(),
            agent: record.map(|record| record.agent.clone()),
            pid: holder.session.as_ref().map_or(&holder.process, |it| it.key.process()).pid,
            pane,
            repository: project.map(|project| project.root().into()),
            task,
            activity: memory.activity,
            may_change_unreported: observed.is_some() && memory.is_busy(),
            looping: memory.looping,
            mail: self.or_warn(
                holder
                    .session
                    .as_ref()
                    .map_or(Ok(MailSummary::default()), |it| mail(&it.mailbox())),
            ),
        };
        self.status.agents.push(agent);
        Ok(())
    }

    fn waiting(&mut self, project: &Project) -> Result<()> {
        let mut worktrees: BTreeMap<_, _> =
            self.state.tasks_with_mail(project)?.into_iter().map(|task| (task, None)).collect();
        for (task, claim) in Claims::of(self.state, project).all()? {
            if let Some(worktree) = claim.bound_worktree()
                && claim.live_holder().is_none()
            {
                worktrees.insert(task, Some(worktree.into()));
            }
        }
        for (task, worktree) in worktrees {
            let mail = self.or_warn(mail(&Mailbox::at(self.state.task_mailbox(project, &task))));
            if worktree.is_some() || mail.steer.is_some() || mail.guidance > 0 {
                self.status.waiting.push(UnheldTask { task, worktree, mail });
            }
        }
        Ok(())
    }

    /// Turns an error into a warning and a default value, so that one failure does not hide the
    /// rest of the status.
    fn or_warn<T: Default>(&mut self, result: Result<T>) -> T {
        result.map_err(|error| self.status.warnings.push(Warning::from(&error))).unwrap_or_default()
    }
}

fn mail(mailbox: &Mailbox) -> Result<MailSummary> {
    let mut mail = MailSummary::default();
    for entry in mailbox.entries()? {
        match entry {
            Mail::Paused => mail.paused = true,
            Mail::Steer => {
                let message = mailbox.message(&entry)?;
                mail.steer = message
                    .map(|message| WaitingSteer { text: message.text, written: message.written });
            }
            Mail::Guidance(_) => mail.guidance += 1,
            Mail::Note(_) | Mail::SessionNote(_) => mail.queued += 1,
            Mail::Notice(_) => {}
        }
    }
    Ok(mail)
}
