//! Finding the session behind a hook, or starting one if the conversation is new to its process.

use jiff::Timestamp;

use super::briefing::{collect_mail_for_late_lock, introduce};
use super::candidate::Candidate;
use super::predecessor::Predecessor;
use super::source::{Beginning, HookSource, Hosting};
use crate::gate::{Event, Memory, Step, Topic, frame};
use crate::ops::caller::TASK_VARIABLE;
use crate::report::Result;
use crate::sessions::fault_log::log_if_failed;
use crate::sessions::{
    EndedSession, Session, SessionRecord, ShownBy, State, Version, ending, seen_agents,
};
use crate::store::Project;
use crate::sys::random_hex;

pub struct Registered {
    pub session: Session,
    /// What the person should be told about how the session began.
    pub toast: Option<String>,
}

/// Returns the session of the agent that ran the hook, and registers it if it is new. If the
/// model's context is new, the introduction and the unread notes are queued again. For a known
/// session at an ordinary step, this costs one small read.
pub fn find_or_register(
    state: &State,
    source: &HookSource,
    step: Option<&Step>,
) -> Result<Registered> {
    let event = step.filter(|step| !step.subagent).map(|step| &step.event);
    let Some(mut session) = Session::open(state, source.key())? else {
        return register(state, source, event, None);
    };
    let is_prompt = matches!(event, Some(Event::Prompt(_)));
    let has_switched = source.conversation != session.record.conversation;
    let is_new_context = event == Some(&Event::Start) || is_prompt && has_switched;
    let is_first_use = is_prompt && session.record.is_spare;
    if is_first_use || is_new_context && has_switched && is_other_session(state, source, &session) {
        return register(state, source, event, Some(session));
    }

    if is_new_context {
        let state_lock = state.lock()?;
        let lock = session.lock()?;
        session.forget_injected(&lock)?;
        let own = session.record.task.clone();
        introduce(state, state_lock, &mut session, &lock, source, |_| Ok(own))?;
    } else if is_prompt {
        // A killed session reports nothing, so this is how a sender learns that its note is unread.
        log_if_failed(state, &session, ending::remove_dead(state));
        collect_mail_for_late_lock(state, &mut session)?;
    }
    // A subagent may work in a worktree of its own, which is not the session's.
    if step.is_none_or(|step| !step.subagent) && has_news(source, &session.record) {
        let lock = session.lock()?;
        take_news(source, &mut session.record);
        session.save(&lock)?;
    }
    Ok(Registered { session, toast: None })
}

/// Ends the session behind a hook, if there is one.
pub fn end_session(state: &State, source: &HookSource) -> Result<()> {
    let lock = state.lock()?;
    let Some(session) = Session::open(state, source.key())? else { return Ok(()) };
    Ok(ending::remove_session(state, &lock, &session.key)?)
}

/// Whether a process has switched to a conversation that is not its session's. A conversation that
/// taskpost has never seen is taken for a cleared context, as long as it is in the same project.
fn is_other_session(state: &State, source: &HookSource, session: &Session) -> bool {
    let Some(conversation) = &source.conversation else { return false };
    let is_elsewhere = Project::discover(&source.folder).is_ok_and(|it| !session.is_in(&it));
    let is_known = EndedSession::of(state, &source.agent, conversation).record().is_some();
    session.record.conversation.is_some() && (source.beginning == Beginning::Fork || is_elsewhere)
        || is_known
}

/// Starts a session, in place of the `former` one of the same process if there is one.
fn register(
    state: &State,
    source: &HookSource,
    event: Option<&Event>,
    former: Option<Session>,
) -> Result<Registered> {
    let project = Project::discover(&source.folder).ok();
    let state_lock = ending::lock_and_remove_dead(state)?;
    if let Some(present) = Session::open(state, source.key())? {
        // A parallel hook may have registered the session while this one waited for the lock.
        if former.as_ref().is_none_or(|former| former.record.since != present.record.since) {
            return Ok(Registered { session: present, toast: None });
        }
        ending::vacate_session(state, &state_lock, &present)?;
    }
    let former = former.map(|it| it.record).filter(|record| !record.is_spare);
    let predecessor = Predecessor::find(state, &state_lock, source)?;
    let is_move = predecessor.as_ref().is_some_and(Predecessor::is_move);

    let lineage = if source.is_in_daemon() { Vec::new() } else { source.process.lineage() };
    let parent = Session::nearest(state, &lineage);
    let mut record = SessionRecord {
        version: Version,
        agent: source.agent.clone(),
        conversation: None,
        project,
        task: None,
        started_with: source.task_variable(),
        nested: parent.is_some(),
        mark: random_hex(4),
        since: Timestamp::now(),
        wake: former.as_ref().map(|former| former.wake.clone()).unwrap_or_default(),
        memory: Memory::default(),
        loop_task: None,
        folder: None,
        origin: None,
        shown_by: if source.is_in_daemon() { ShownBy::Nothing } else { ShownBy::OwnProcess },
        is_spare: source.hosting == Hosting::Worker
            && !is_move
            && source.beginning == Beginning::Ordinary
            && event == Some(&Event::Start),
    };
    take_news(source, &mut record);
    let mut session = Session::create(state, source.key(), record)?;
    let lock = session.lock()?;
    if let Some(predecessor) = &predecessor {
        predecessor.hand_over(&state_lock, &mut session)?;
    }
    if source.beginning == Beginning::Fork {
        session.put_notice(&lock, Topic::Task, &frame::forked())?;
    }

    let candidate = Candidate {
        source,
        record: session.record.clone(),
        lineage: &lineage,
        parent: parent.as_ref(),
        is_move,
        replaces_another: former.is_some(),
    };
    introduce(state, state_lock, &mut session, &lock, source, |locked| {
        candidate.choose_task(locked)
    })?;
    seen_agents::record(state, &source.agent)?;
    let left_behind = former.and_then(|it| it.task).filter(|_| source.beginning == Beginning::Fork);
    let toast = match left_behind {
        Some(task) => Some(format!(
            "taskpost: this fork is a new session, with no task, pause or loop. To go on with task {task}, tell it to claim that task"
        )),
        None => toast_for_daemon(source, &session).filter(|_| !is_move),
    };
    Ok(Registered { session, toast })
}

/// Whoever set the task variable for a session in a daemon must learn that it had no effect.
fn toast_for_daemon(source: &HookSource, session: &Session) -> Option<String> {
    let SessionRecord { task, is_spare, project, .. } = &session.record;
    let could_have_task = !is_spare && project.as_ref().is_some_and(Project::has_tasks);
    (source.is_in_daemon() && task.is_none() && could_have_task).then(|| {
        format!("taskpost: this session holds no task, because {TASK_VARIABLE} does not reach it. Tell it which task to claim")
    })
}

fn has_news(source: &HookSource, record: &SessionRecord) -> bool {
    source.wake.as_ref().is_some_and(|wake| *wake != record.wake)
        || source.working_folder.is_some() && source.working_folder != record.folder
}

/// Records how the agent can be woken, and where it works now.
fn take_news(source: &HookSource, record: &mut SessionRecord) {
    if let Some(wake) = &source.wake {
        record.wake = wake.clone();
    }
    if let Some(folder) = &source.working_folder {
        let entered = record.project.as_ref().and_then(|project| project.entered(folder));
        record.project = entered.or(record.project.take());
        record.folder = Some(folder.clone());
    }
}
