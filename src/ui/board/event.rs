//! What the board's other threads report to the thread that draws.

use std::collections::HashMap;

use super::message::Message;
use super::task_contents::TaskContents;
use crate::model::{NoteId, TaskId};
use crate::ops::drafting::{self, Completer, History};
use crate::ops::staleness::Staleness;
use crate::ops::status::Status;
use crate::ops::tasks::Summary;
use crate::report::Result;
use crate::ui::widgets::Input;

/// What kind of data has changed on disk, which decides what the board reads again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Changed {
    /// A task's file, or whether a receipt in it is committed.
    Tasks,
    /// Local state: a session, a claim or a mailbox.
    Live,
    /// A branch: that of the code, of the task data or of aitasks' locks.
    Branches,
}

impl Changed {
    pub const ALL: [Self; 3] = [Self::Tasks, Self::Live, Self::Branches];
}

pub enum BoardEvent {
    Input(Input),
    Changed(Changed),
    Tasks(Vec<Summary>),
    Status(Status),
    Opened(TaskId, Result<TaskContents>),
    Checked(HashMap<NoteId, Staleness>),
    Completer(Completer),
    History(TaskId, Box<History>),
    Draft(drafting::DraftEvent),
    DraftEnded,
    Jumped,
    Message(Message),
}

impl From<Input> for BoardEvent {
    fn from(input: Input) -> Self {
        Self::Input(input)
    }
}
