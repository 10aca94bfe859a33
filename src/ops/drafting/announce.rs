//! Telling a task's holder that a draft or a revert changed the task, and pushing the change.

use super::save::ContentChange;
use crate::model::inbox::Body;
use crate::model::{SessionId, TaskId};
use crate::ops::address::Address;
use crate::ops::caller::Caller;
use crate::ops::holders::{self, Lookup};
use crate::ops::notes::send::{Progress, send};
use crate::ops::notes::send_request::SendRequest;
use crate::ops::queue::QueueOutcome;
use crate::ops::sync;
use crate::ops::vacancy::Vacancy;
use crate::report::{Result, Warning};

/// The result of announcing a change. The change is already committed, so a failure to announce it
/// is only a warning.
#[derive(Debug, Default)]
pub struct Announced {
    /// The session to which a note was queued.
    pub queued_to: Option<SessionId>,
    /// What went wrong with the note or the push, each with its remedy.
    pub warnings: Vec<Warning>,
}

/// Sends a note to the task if it has a holder, and pushes. `what` completes the note's sentence
/// "The text of this task changed: it …".
pub fn announce(caller: &Caller, change: &ContentChange, what: &str) -> Announced {
    let mut announced = Announced::default();
    if change.is_empty() {
        return announced;
    }
    let sent = announced.tell_holder(caller, change, what).unwrap_or_else(|error| {
        announced.warnings.push(Warning::caused_by("the task's holder was not told", &error));
        false
    });
    // Sending a note also pushes, so a push is needed only if no note was sent.
    if !sent && let Ok(project) = caller.project() {
        announced.warnings.extend(sync::publish(project).warnings("the change"));
    }
    announced
}

impl Announced {
    /// Sends the note if the task has a holder, here or on another machine. Returns whether a note
    /// was committed.
    fn tell_holder(&mut self, caller: &Caller, change: &ContentChange, what: &str) -> Result<bool> {
        let task = &change.task;
        let lookup = holders::holder_here(&caller.state, caller.project()?, &task.id)?;
        if !matches!(lookup, Lookup::Held(_) | Lookup::Vacant(Vacancy::RemoteHost)) {
            return Ok(false);
        }
        let (id, path) = (&task.id, task.relative_path.display());
        let is = if change.before.slug == change.after.slug { "is" } else { "is now named" };
        let body = Body::from_text(format!(
            "The text of this task changed: it {what}. Read it again before you go on.\n\
             Its file {is} {path}\n\
             `taskpost history {id}` has the earlier text."
        ))?;
        let from = caller.own_task()?.filter(|own| own != id).unwrap_or_else(TaskId::unidentified);
        let request = SendRequest {
            from: Some(from),
            ..SendRequest::new(vec![Address::Task(id.clone())], body)
        };
        send(caller, request, |progress| match progress {
            Progress::Live(QueueOutcome::Queued { session, .. }) => {
                self.queued_to = Some(session.clone())
            }
            _ => self.warnings.extend(progress.warning()),
        })
    }
}
