//! Telling a new model context about taskpost and about its task, and queuing the task's mail.

use super::source::{Beginning, HookSource};
use crate::gate::{Topic, frame};
use crate::model::TaskId;
use crate::ops::claims::LockedClaims;
use crate::ops::holders::task_of;
use crate::report::{IoError, Result};
use crate::sessions::{Lock, Mail, Session, State};

/// Queues the notices that a new model context needs: what taskpost is, and which task the session
/// holds. `choose` picks that task. The record is saved last, so if the hook is killed on the way,
/// the next hook registers a new session again from the start.
pub fn introduce(
    state: &State,
    state_lock: Lock,
    session: &mut Session,
    lock: &Lock,
    source: &HookSource,
    choose: impl FnOnce(&LockedClaims) -> Result<Option<TaskId>>,
) -> Result<()> {
    session.record.conversation.clone_from(&source.conversation);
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
    let has_no_task =
        || project.as_ref().is_some_and(|it| it.has_tasks() && task_of(session, it).is_none());
    if source.beginning == Beginning::Resumed
        && !session.mailbox().has(&Mail::Notice(Topic::Task))
        && has_no_task()
    {
        session.put_notice(lock, Topic::Task, &frame::resumed_without_task())?;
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
    let Some(wanted) = task.clone().or_else(|| task_of(session, locked.project)) else {
        return Ok(());
    };
    let file = locked.project.task(&wanted)?;
    locked.refuse_other_holder(&wanted, Some(&session.key))?;
    if task.is_none() {
        // No claim is made for a task that is held by a task lock. A claim would keep the task held
        // after aitasks releases that lock.
        return locked.brief(session, lock, &file);
    }
    locked.take_from_holder(&wanted, Some(&session.key), "another session claimed it")?;
    locked.assign(session, lock, &file)
}

/// Gives the session the user messages that wait for a task whose task lock it took after it
/// started. aitasks takes that lock in the middle of a session, and no hook reports it. Looking for
/// it means opening the repository, so this is done only while mail waits for some task.
pub fn collect_mail_for_late_lock(state: &State, session: &mut Session) -> Result<()> {
    let could_be_locker = session.record.task.is_none() && session.runs_by_itself();
    let Some(project) = session.project().filter(|_| could_be_locker) else { return Ok(()) };
    if state.tasks_with_mail(&project)?.is_empty() {
        return Ok(());
    }
    let Some(task) = task_of(session, &project) else { return Ok(()) };
    let locked = LockedClaims::with_lock(state, &project, state.lock()?);
    let _lock = session.lock()?;
    locked.collect_waiting_mail(session, &task)
}
