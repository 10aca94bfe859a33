//! Acknowledging made easy: the caller's own task, short ids, or all that is unread.

use super::find;
use super::receipt::{self, Acknowledged};
use crate::model::TaskId;
use crate::model::inbox::ReceiptMode;
use crate::ops::caller::Caller;
use crate::report::Result;

#[derive(Clone, Debug)]
pub enum Notes {
    /// Ids, or enough of each.
    Named(Vec<String>),
    AllUnread,
}

/// Commits a receipt and pushes it. With no task named or held, the first id says which it is.
pub fn acknowledge(caller: &Caller, task: Option<TaskId>, notes: &Notes) -> Result<Acknowledged> {
    let project = caller.project()?;
    let file = match (caller.task_or_own(task), notes) {
        (Err(_), Notes::Named(ids)) if !ids.is_empty() => find::anywhere(project, &ids[0])?.0,
        (task, _) => project.task(&task?)?,
    };
    let inbox = file.inbox()?;
    let ids: Vec<_> = match notes {
        Notes::AllUnread => inbox.unread().map(|note| note.id.clone()).collect(),
        Notes::Named(typed) => typed
            .iter()
            .map(|typed| Ok(find::in_inbox(&inbox, typed)?.id.clone()))
            .collect::<Result<_>>()?,
    };
    let mode = if caller.tool_call.is_some() { ReceiptMode::Auto } else { ReceiptMode::Explicit };
    Ok(receipt::store(project, file, &ids, mode)?.publish(project))
}
