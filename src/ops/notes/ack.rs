//! Acknowledging notes with little typing: the task defaults to the caller's own, and notes can be
//! named by short ids or as "all unread".

use super::find;
use super::receipt::{self, Acknowledged};
use crate::model::TaskId;
use crate::model::inbox::ReceiptMode;
use crate::ops::caller::Caller;
use crate::report::Result;

/// Which notes to acknowledge.
#[derive(Clone, Debug)]
pub enum Notes {
    /// Note ids as they were typed. Each may be abbreviated.
    Named(Vec<String>),
    AllUnread,
}

/// Commits a receipt and pushes it. If no task is named and the caller has none of its own, the
/// task is the one whose inbox contains the first note.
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
