//! Finding or registering the session behind a hook, choosing its task, and introducing taskpost to
//! a new model context.

use std::path::PathBuf;

use jiff::Timestamp;

use crate::gate::{Event, Memory, Step, Topic, frame};
use crate::model::{AgentId, ConversationId, TaskId};
use crate::ops::caller::TASK_VARIABLE;
use crate::ops::claims::{ClaimError, LockedClaims};
use crate::ops::holders::task_of;
use crate::report::{IoError, Result};
use crate::sessions::{
    Claim, Lock, ProcessIdentity, Session, SessionRecord, State, WakeMethod, registry, seen_agents,
};
use crate::store::Project;
use crate::sys::process::Process;
use crate::sys::{env, random_hex};

/// What an adapter knows of the agent that ran its hook.
#[derive(Clone, Debug)]
pub struct HookSource {
    pub agent: AgentId,
    /// The agent's process. The session lasts as long as this process, and is in the same pane.
    pub process: Process,
    pub conversation: Option<ConversationId>,
    /// Where the agent was started.
    pub folder: PathBuf,
    /// Whether the hook inherited the agent's environment. It does not when a daemon starts it.
    pub shares_environment: bool,
    /// How the agent can be woken, if this hook shows that. `None` keeps the recorded method.
    pub wake: Option<WakeMethod>,
}

impl HookSource {
    /// The task that [`TASK_VARIABLE`] names in the agent's environment.
    fn named_task(&self) -> Option<String> {
        let inherited = self.shares_environment.then(|| env::text(TASK_VARIABLE)).flatten();
        inherited.or_else(|| self.process.variable(TASK_VARIABLE))
    }
}

/// Returns the session of the agent that ran the hook, and registers it if it is new. If the
/// model's context is new, the introduction and the unread notes are queued again. For a known
/// session at an ordinary step, this costs one small read.
pub fn find_or_register(
    state: &State,
    source: &HookSource,
    step: Option<&Step>,
) -> Result<Session> {
    let Some(mut session) = Session::of(state, &source.process)? else {
        return register(state, source);
    };
    let event = step.filter(|step| !step.subagent).map(|step| &step.event);
    let prompted = matches!(event, Some(Event::Prompt(_)));
    let switched = prompted && source.conversation != session.record.conversation;
    if event == Some(&Event::Start) || switched {
        let state_lock = state.lock()?;
        let lock = session.lock()?;
        session.forget_injected(&lock)?;
        let own = session.record.task.clone();
        introduce(state, state_lock, &mut session, &lock, source, |_| Ok(own))?;
    } else if source.wake.as_ref().is_some_and(|wake| *wake != session.record.wake) {
        let lock = session.lock()?;
        session.record.wake = source.wake.clone().unwrap_or_default();
        session.save(&lock)?;
    } else if prompted {
        adopt_for_late_lock(state, &mut session)?;
    }
    Ok(session)
}

fn register(state: &State, source: &HookSource) -> Result<Session> {
    let project = Project::discover(&source.folder).ok();
    let state_lock = registry::lock_and_remove_dead(state)?;
    if let Some(by_another_hook) = Session::of(state, &source.process)? {
        return Ok(by_another_hook);
    }
    let lineage = source.process.lineage();
    let parent = Session::nearest(state, &lineage)?;
    let record = SessionRecord {
        agent: source.agent.clone(),
        conversation: None,
        project,
        task: None,
        started_with: source.named_task(),
        nested: parent.is_some(),
        mark: random_hex(4),
        since: Timestamp::now(),
        wake: WakeMethod::Never,
        memory: Memory::default(),
    };
    // An agent that another agent started inherits the task variable. If the value is the same as
    // the parent's, it names the parent's task, which the nested agent must not take.
    let inherited = parent.as_ref().is_some_and(|it| it.record.started_with == record.started_with);
    let named = record.started_with.clone().filter(|_| !inherited);

    let mut session = Session::create(state, ProcessIdentity::of(source.process.clone()), record)?;
    let lock = session.lock()?;
    introduce(state, state_lock, &mut session, &lock, source, |locked| match parent {
        Some(_) => parse_named(named),
        None => choose_task(locked, source, &lineage, named),
    })?;
    seen_agents::record(state, &source.agent)?;
    Ok(session)
}

/// Queues the notices that a new model context needs: what taskpost is, and which task the session
/// holds. `choose` picks that task. The record is saved last, so if the hook is killed on the way,
/// the next hook registers a new session again from the start.
fn introduce(
    state: &State,
    state_lock: Lock,
    session: &mut Session,
    lock: &Lock,
    source: &HookSource,
    choose: impl FnOnce(&LockedClaims) -> Result<Option<TaskId>>,
) -> Result<()> {
    session.record.conversation.clone_from(&source.conversation);
    if let Some(wake) = &source.wake {
        session.record.wake = wake.clone();
    }
    session.put_notice(lock, Topic::Introduction, &frame::introduction(&session.record.mark))?;
    let project = session.project();
    let locked =
        project.as_ref().map(|project| LockedClaims::with_lock(state, project, state_lock));
    if let Some(locked) = &locked
        && let Err(error) = choose(locked).and_then(|task| take(locked, session, lock, task))
    {
        // An I/O error in local state may be temporary, so fail without saving and let the next
        // hook start over. Any other error is reported to the model in a notice.
        if error.downcast_ref::<IoError>().is_some_and(|io| io.path.starts_with(state.root())) {
            return Err(error);
        }
        let notice = frame::task_trouble(&error.to_string(), session.record.task.is_some());
        session.put_notice(lock, Topic::Task, &notice)?;
    }
    Ok(session.save(lock)?)
}

/// Claims `task` for the session, unless it has another holder. With `None`, only tells the session
/// about the task that it holds already, if any.
fn take(
    locked: &LockedClaims,
    session: &mut Session,
    lock: &Lock,
    task: Option<TaskId>,
) -> Result<()> {
    let process = &session.identity.process;
    let Some(wanted) = task.clone().or_else(|| task_of(session, locked.project)) else {
        return Ok(());
    };
    let file = locked.project.task(&wanted)?;
    match locked.other_holder(&wanted, Some(process))? {
        Some(other_holder) => {
            Err(ClaimError::Held { task: wanted, holder: other_holder.id() }.into())
        }
        None if task.is_some() => locked.assign(session, lock, &file),
        // No claim is made for a task that is held by a task lock. A claim would keep the task held
        // after aitasks releases that lock.
        None => locked.brief(session, lock, &file),
    }
}

/// Chooses a new session's task. In order of preference, that is: a task claimed for the agent's
/// pane, a task newly bound to its worktree, the task `named` in its environment, the task that its
/// conversation last held, and the task that was last held in its worktree.
fn choose_task(
    locked: &LockedClaims,
    source: &HookSource,
    lineage: &[Process],
    named: Option<String>,
) -> Result<Option<TaskId>> {
    let claims = locked.claims.all()?;
    let worktree = locked.project.worktree();
    let find = |wanted: &dyn Fn(&Claim) -> bool| {
        claims.iter().find(|(_, claim)| wanted(claim)).map(|(task, _)| task.clone())
    };
    let waiting =
        find(&|claim| claim.live_holder().is_some_and(|it| lineage.contains(&it.process)))
            .or_else(|| find(&|claim| claim.binds(worktree) && claim.holder.is_none()));
    if waiting.is_some() {
        return Ok(waiting);
    }
    Ok(parse_named(named)?
        .or_else(|| {
            find(&|claim| claim.conversation.is_some() && claim.conversation == source.conversation)
        })
        .or_else(|| find(&|claim| claim.binds(worktree))))
}

fn parse_named(named: Option<String>) -> Result<Option<TaskId>> {
    Ok(named.map(|task| task.trim().parse()).transpose()?)
}

/// Gives the session the user messages that wait for a task whose task lock it took after it
/// started. aitasks takes that lock in the middle of a session, and no hook reports it. Looking for
/// it means opening the repository, so this is done only while mail waits for some task.
fn adopt_for_late_lock(state: &State, session: &mut Session) -> Result<()> {
    let could_be_locker = session.record.task.is_none() && !session.record.nested;
    let Some(project) = session.project().filter(|_| could_be_locker) else { return Ok(()) };
    if state.tasks_with_mail(&project)?.is_empty() {
        return Ok(());
    }
    let Some(task) = task_of(session, &project) else {
        return Ok(());
    };
    let locked = LockedClaims::with_lock(state, &project, state.lock()?);
    let _lock = session.lock()?;
    locked.collect_waiting_mail(session, &task)
}

/// Ends the session of a process, if it has one.
pub fn end_session(state: &State, process: &Process) -> Result<()> {
    let lock = state.lock()?;
    let Some(session) = Session::of(state, process)? else { return Ok(()) };
    Ok(registry::remove_session(state, &lock, session.identity)?)
}
