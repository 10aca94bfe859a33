//! Sending a note: commit it, queue it to the task's holder, and only then push.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::sync::Arc;

use super::find;
use super::note::{self, NewNote, Stored};
use super::replies::REPLY_PREFIX;
use super::routes::Routes;
use super::send_request::{Recipients, SendError, SendRequest};
use super::to_session::{self, Kept};
use crate::aitasks::lock_proof;
use crate::model::TaskId;
use crate::model::inbox::{Body, Note, Sender};
use crate::ops::caller::Caller;
use crate::ops::queue::{self, QueueOutcome};
use crate::ops::vacancy::Vacancy;
use crate::ops::{holders, sync};
use crate::report::{Error, Result, ResultLine, Warning};
use crate::store::{Renumbered, TaskFinder};

/// An event in the sending of a note. Each is reported only after it has happened.
#[derive(Debug)]
pub enum Progress<'a> {
    Stored(&'a Stored),
    Kept(&'a Kept),
    /// The note was not stored for one of the recipients.
    Refused(&'a Error),
    /// The result of queuing the note to the recipient's holder.
    Live(&'a QueueOutcome),
    Renumbered(&'a Renumbered),
    Unpushed(&'a Error),
}

impl Progress<'_> {
    pub fn line(&self) -> Option<ResultLine> {
        match self {
            Self::Stored(stored) => Some(stored.line()),
            Self::Kept(kept) => Some(kept.line()),
            Self::Refused(error) => Some(note::error_line(error)),
            Self::Live(live) => Some(live.line()),
            Self::Renumbered(_) | Self::Unpushed(_) => None,
        }
    }

    /// What the sender should know, and what could be done about it.
    pub fn warning(&self) -> Option<Warning> {
        match self {
            Self::Stored(stored) => stored.warning(),
            Self::Kept(_) => None,
            Self::Refused(error) => Some(Warning::from(*error)),
            Self::Live(live) => live.warning(),
            Self::Renumbered(renumbered) => Some(Warning::new(renumbered)),
            Self::Unpushed(error) => {
                let warning = sync::unpushed_warning("the note", error);
                let hint =
                    warning.hint.as_ref().map(|hint| format!("do not send it again; {hint}"));
                Some(Warning { hint, ..warning })
            }
        }
    }
}

/// Sends the note to each recipient, and reports progress to `tell`. Returns whether every note was
/// committed or kept; a failure to queue or push does not affect that. After an `Err`, no note was
/// written.
pub fn send(caller: &Caller, request: SendRequest, mut tell: impl FnMut(Progress)) -> Result<bool> {
    let named = if let Recipients::Named(named) = &request.to { named.as_slice() } else { &[] };
    let Routes { tasks, foreign_tasks, sessions } = Routes::find(caller, named)?;
    let mut is_complete = true;
    if named.is_empty() || !tasks.is_empty() {
        is_complete = send_to_tasks(caller, tasks, request.clone(), &mut tell)?;
    }
    let mut outcomes = Vec::new();
    for (project, task) in foreign_tasks {
        // The caller's task, if any, is one of another project, and means nothing there.
        let request = SendRequest { from: Some(TaskId::unidentified()), ..request.clone() };
        outcomes.push(send_to_tasks(
            &caller.clone().within(project),
            vec![task],
            request,
            &mut tell,
        ));
    }
    for session in sessions {
        outcomes.push(to_session::keep(caller, session, &request).map(|(kept, queued)| {
            tell(Progress::Kept(&kept));
            tell(Progress::Live(&queued));
            true
        }));
    }
    for outcome in outcomes {
        is_complete &= outcome.inspect_err(|error| tell(Progress::Refused(error))).unwrap_or(false);
    }
    Ok(is_complete)
}

/// Sends the note to the `named` tasks or, if there are none, to those that the request implies.
fn send_to_tasks(
    caller: &Caller,
    named: Vec<TaskId>,
    request: SendRequest,
    mut tell: impl FnMut(Progress),
) -> Result<bool> {
    let (state, project, urgent) = (&caller.state, caller.project()?, request.urgent);
    let (targets, new_note) = address(caller, named, request)?;
    let outcomes = note::write(project, &targets, &new_note);

    // Queue to all the holders that are known locally first, so that none of them has to wait for
    // the network.
    let queue = |stored: &Stored| queue::queue(state, project, &stored.file, &stored.id, urgent);
    let committed = |outcome: &'_ Result<Stored>| outcome.as_ref().is_ok_and(Stored::is_committed);
    let local: Vec<_> =
        outcomes.iter().map(|it| it.as_ref().ok().filter(|_| committed(it)).map(queue)).collect();

    let fetch = OnceCell::new();
    for (outcome, local) in outcomes.iter().zip(local) {
        tell(outcome.as_ref().map_or_else(Progress::Refused, Progress::Stored));
        let (Ok(stored), Some(mut live)) = (outcome, local) else { continue };

        // No holder is known, but the local copy of the task locks may be out of date. One fetch
        // brings the locks of all tasks, so it is made at most once.
        if matches!(&live, QueueOutcome::Nobody(vacancy) if *vacancy != Vacancy::NoSessionMatch) {
            let fetched =
                fetch.get_or_init(|| project.task_locks().fetch(&stored.file.id).map_err(Arc::new));
            live = fetched
                .as_ref()
                .map_or_else(|error| QueueOutcome::Failed(error.clone()), |_| queue(stored));
        }
        tell(Progress::Live(&live));
    }
    if outcomes.iter().any(committed) {
        let synced = sync::publish(project);
        synced.renumbered.iter().map(Progress::Renumbered).for_each(&mut tell);
        synced.failure.iter().map(Progress::Unpushed).for_each(&mut tell);
    }
    Ok(outcomes.iter().all(committed))
}

/// Works out the recipients and the sender, and builds the note.
fn address(
    caller: &Caller,
    tasks: Vec<TaskId>,
    request: SendRequest,
) -> Result<(Vec<TaskId>, NewNote)> {
    let SendRequest { to, from: named, mut body, reply_to, key, .. } = request;
    let held = caller.held_task()?;
    let mut from = match named.clone().or_else(|| held.clone()) {
        Some(task) => task,
        None => caller.suggested_task()?.unwrap_or_else(TaskId::unidentified),
    };
    let original = reply_to.map(|typed| original(caller, &from, &typed)).transpose()?;
    if let Some(original) = &original {
        body = Body::from_text(format!("{REPLY_PREFIX}{}\n{}", original.id, body.text()))?;
    }
    // When a person names no sender, the task of their worktree or environment is only a guess.
    // That task may still be a recipient. The sender is then unidentified, because a task cannot
    // send a note to itself.
    let suggested = named.is_none() && held.is_none() && caller.tool_call.is_none();
    let sender = Some(&from).filter(|_| !suggested);
    let mut targets =
        if tasks.is_empty() { implied_tasks(caller, to, sender, original)? } else { tasks };
    let mut seen = HashSet::new();
    targets.retain(|task| seen.insert(task.clone()));
    if suggested && targets.contains(&from) {
        from = TaskId::unidentified();
    }
    let verified = (caller.session.is_some() && held.as_ref() == Some(&from))
        || lock_proof::holds_known_lock(&caller.project()?.task_locks(), &from);
    Ok((targets, NewNote { from: Sender::local(from), verified, body, key }))
}

/// Finds the note that a reply answers, and checks that its sender can be replied to. The inbox of
/// `from` is tried first, which usually saves searching every task.
fn original(caller: &Caller, from: &TaskId, typed: &str) -> Result<Note> {
    let project = caller.project()?;
    let own =
        project.task(from).and_then(|file| Ok(find::in_inbox(&file.inbox()?, typed)?.clone()));
    let note = own.or_else(|_| find::anywhere(project, typed).map(|(_, note)| note))?;
    match &note.from {
        Sender { task, .. } if task.is_unidentified() => {
            Err(SendError::UnidentifiedSender(note.id).into())
        }
        Sender { task, project: Some(project), .. } => {
            let (task, project) = (task.clone(), project.clone());
            Err(SendError::ForeignSender { note: note.id, project, task }.into())
        }
        Sender { .. } => Ok(note),
    }
}

/// The tasks to send to when none is named. A broadcast leaves out its `sender`.
fn implied_tasks(
    caller: &Caller,
    to: Recipients,
    sender: Option<&TaskId>,
    original: Option<Note>,
) -> Result<Vec<TaskId>> {
    let project = caller.project()?;
    let (mut tasks, kind): (Vec<_>, _) = match to {
        Recipients::Named(_) => return Ok(vec![original.ok_or(SendError::NoTarget)?.from.task]),
        Recipients::Live => {
            let holders = holders::holders(&caller.state, project)?;
            (holders.into_keys().collect(), "task with a live holder".into())
        }
        Recipients::ChildrenOf(parent) => {
            project.task(&parent)?;
            let children = TaskFinder::new(project).open_children(&parent)?;
            (children, format!("open child of task {parent}"))
        }
    };
    tasks.retain(|task| Some(task) != sender);
    if tasks.is_empty() { Err(SendError::NobodyToTell(kind).into()) } else { Ok(tasks) }
}
