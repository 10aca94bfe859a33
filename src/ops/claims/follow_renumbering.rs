//! Moving a claim, and all else that local state knows of a task, to the task's new id.

use super::locked_claims::Desk;
use crate::gate::{Topic, frame};
use crate::model::TaskId;
use crate::report::{IoContext, Result};
use crate::sessions::{Journal, Mailbox, Session, State};
use crate::store::Project;
use crate::sys::fs::if_found;

/// Moves all that this machine knows of a task to its new id, and tells its session.
pub fn follow_renumbering(
    state: &State,
    project: &Project,
    from: &TaskId,
    to: &TaskId,
) -> Result<()> {
    let desk = Desk::open(state, project)?;
    let [old_home, new_home] = [from, to].map(|task| state.held(project, task));
    if_found(std::fs::rename(&old_home, &new_home)).context("move", &old_home)?;
    Mailbox::at(new_home.clone()).change_home(&old_home, &new_home)?;
    Journal::of(state, project, from).move_to(&Journal::of(state, project, to))?;
    let Some(claim) = desk.claims.get(from)? else { return Ok(()) };
    desk.claims.put(&desk.lock, to, &claim)?;
    let session = claim.standing_holder().map(|holder| Session::open(state, holder.clone()));
    if let Some(mut session) = session.transpose()?.flatten() {
        let (file, lock) = (project.task(to)?, session.lock()?);
        session.record.task = Some(to.clone());
        session.save(&lock)?;
        session.forget_notes_of(&lock, from)?;
        session.mailbox().change_home(&old_home, &new_home)?;
        session.notify(&lock, Topic::Task, &frame::renumbered(from, to, &file.path))?;
    }
    Ok(desk.claims.remove(&desk.lock, from)?)
}
