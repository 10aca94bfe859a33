//! Moving a task's local state to its new id after a sync has renumbered the task.

use super::locked_claims::LockedClaims;
use crate::gate::{Topic, frame};
use crate::model::TaskId;
use crate::report::{IoContext, Result};
use crate::sessions::{DeliveryLog, Mailbox, Session, State};
use crate::store::Project;
use crate::sys::fs::if_found;

/// Moves the task's mailbox, delivery log and claim from the id `from` to the id `to`, and tells
/// the session that has claimed it.
pub fn follow_renumbering(
    state: &State,
    project: &Project,
    from: &TaskId,
    to: &TaskId,
) -> Result<()> {
    let locked = LockedClaims::open(state, project)?;
    let [old_mailbox, new_mailbox] = [from, to].map(|task| state.task_mailbox(project, task));
    if_found(std::fs::rename(&old_mailbox, &new_mailbox)).context("move", &old_mailbox)?;
    Mailbox::at(new_mailbox.clone()).change_fallback(&old_mailbox, &new_mailbox)?;
    DeliveryLog::of(state, project, from).move_to(&DeliveryLog::of(state, project, to))?;
    let Some(claim) = locked.claims.get(from)? else { return Ok(()) };
    locked.claims.put(&locked.lock, to, &claim)?;
    let session = claim.live_holder().map(|holder| Session::open(state, holder.clone()));
    if let Some(mut session) = session.transpose()?.flatten() {
        let lock = session.lock()?;
        session.record.task = Some(to.clone());
        session.save(&lock)?;
        session.mailbox().change_fallback(&old_mailbox, &new_mailbox)?;
        // No user message falls back to the old mailbox any more, so this only forgets the notes.
        session.return_mail_of(&lock, from, &Mailbox::at(old_mailbox))?;
        session.put_notice(&lock, Topic::Task, &frame::renumbered(from, to))?;
    }
    Ok(locked.claims.remove(&locked.lock, from)?)
}
