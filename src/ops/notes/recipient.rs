//! An agent as the recipient of its own task's notes: whether a task is its own, and which of the
//! notes it has been shown.

use std::collections::HashSet;

use super::note_state::NoteStates;
use crate::model::{NoteId, TaskId};
use crate::ops::caller::Caller;
use crate::report::Result;
use crate::sessions::{Mail, Mailbox, ShownNotes};

pub struct Recipient {
    asked_for: ShownNotes,
    /// `None` for an agent that has no session.
    injected: Option<Mailbox>,
}

impl Recipient {
    /// The caller as the recipient of the task's notes. `None` if the task is not its own.
    pub fn of(caller: &Caller, task: &TaskId) -> Result<Option<Self>> {
        let (state, project) = (&caller.state, caller.project()?);
        let is_own = match caller.held_task()? {
            Some(held) => held == *task,
            // A variable or a worktree only suggests a task, which some session may really hold.
            None => {
                caller.suggested_task()?.as_ref() == Some(task)
                    && NoteStates::of(state, project, task)?.session.is_none()
            }
        };
        Ok(is_own.then(|| match &caller.session {
            Some(session) => Self {
                asked_for: ShownNotes::of_session(session),
                injected: Some(session.injected()),
            },
            None => Self { asked_for: ShownNotes::of_task(state, project, task), injected: None },
        }))
    }

    /// The notes that were injected into the agent's context, or that it read with `show`.
    pub fn shown(&self) -> Result<HashSet<NoteId>> {
        let mut shown = self.asked_for.ids()?;
        for entry in self.injected.as_ref().map(Mailbox::entries).transpose()?.unwrap_or_default() {
            if let Mail::Note(note) = entry {
                shown.insert(note.id);
            }
        }
        Ok(shown)
    }

    /// Records that `show` gave the agent these notes. They stay queued, because the output may
    /// have gone to a subagent or into a pipe.
    pub fn was_shown<'a>(&self, notes: impl Iterator<Item = &'a NoteId>) -> Result<()> {
        Ok(self.asked_for.add(notes)?)
    }
}
