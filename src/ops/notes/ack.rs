//! Acknowledging notes with little typing: the task defaults to the caller's own, and notes can be
//! named by short ids or as "all unread".
//!
//! A person may acknowledge anything. An agent may acknowledge only its own task's notes, and for it
//! "all" means those that it was shown. Otherwise it could hide a note that nobody has read.

use super::find;
use super::receipt::{self, Acknowledged};
use super::recipient::Recipient;
use crate::model::TaskId;
use crate::model::inbox::ReceiptMode;
use crate::ops::caller::Caller;
use crate::report::{Explain, Result};

/// Which notes to acknowledge.
#[derive(Clone, Debug)]
pub enum Notes {
    /// Note ids as they were typed. Each may be abbreviated.
    Named(Vec<String>),
    AllUnread,
}

#[derive(Debug, thiserror::Error)]
#[error("an agent acknowledges only the notes of the task that it holds, and task {0} is not that")]
struct NotOwnTask(TaskId);

impl Explain for NotOwnTask {
    fn reason(&self) -> String {
        format!("not-own-task:{}", self.0)
    }

    fn hint(&self) -> Option<String> {
        Some("leave its notes unread for its holder; if it is your work, claim it first".into())
    }
}

pub fn may_acknowledge(caller: &Caller, task: &TaskId) -> bool {
    as_agent(caller, task).is_ok()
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
    let agent = as_agent(caller, &file.id)?;
    let (ids, not_shown): (Vec<_>, Vec<_>) = match notes {
        Notes::AllUnread => {
            let shown = agent.as_ref().map(Recipient::shown).transpose()?;
            let unread = inbox.unread().map(|note| note.id.clone());
            unread.partition(|id| shown.as_ref().is_none_or(|shown| shown.contains(id)))
        }
        Notes::Named(typed) => {
            let id = |typed: &String| Ok(find::in_inbox(&inbox, typed)?.id.clone());
            (typed.iter().map(id).collect::<Result<_>>()?, Vec::new())
        }
    };
    let mode = if agent.is_some() { ReceiptMode::Auto } else { ReceiptMode::Explicit };
    let done = receipt::store(project, file, &ids, mode)?.publish(project);
    Ok(Acknowledged { not_shown: not_shown.len(), ..done })
}

/// The calling agent as the recipient of the task's notes, or `None` for a person. Fails for an
/// agent whose task this is not.
fn as_agent(caller: &Caller, task: &TaskId) -> Result<Option<Recipient>> {
    let recipient = || Ok(Recipient::of(caller, task)?.ok_or_else(|| NotOwnTask(task.clone()))?);
    caller.tool_call.is_some().then(recipient).transpose()
}
