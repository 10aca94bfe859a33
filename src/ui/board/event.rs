//! What the board's other threads report to the thread that draws.

use std::collections::HashMap;

use super::notice::Notice;
use super::task_contents::Contents;
use crate::model::{NoteId, TaskId};
use crate::ops::drafting::{self, Completer, History};
use crate::ops::staleness::Staleness;
use crate::ops::status::Status;
use crate::ops::tasks::Summary;
use crate::report::Result;
use crate::ui::widgets::Input;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// A task's file, or whether a receipt in it is committed.
    Tasks,
    /// A session, a claim or a queue.
    Live,
    /// A branch: that of the code, of the task data or of aitasks' locks.
    Branches,
}

impl Change {
    pub const ALL: [Self; 3] = [Self::Tasks, Self::Live, Self::Branches];
}

pub enum Event {
    Input(Input),
    Changed(Change),
    Tasks(Vec<Summary>),
    Status(Status),
    Opened(TaskId, Result<Contents>),
    Checked(HashMap<NoteId, Staleness>),
    Completer(Completer),
    History(TaskId, Box<History>),
    Draft(drafting::Event),
    DraftEnded,
    Jumped,
    Notice(Notice),
}

impl From<Input> for Event {
    fn from(input: Input) -> Self {
        Self::Input(input)
    }
}
