//! What waits for a session, and what the gate remembers of it between events.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::TaskId;
use crate::model::inbox::Note;

/// Turns that urgent peer notes may start or extend between two prompts of a person.
pub const WAKE_BUDGET: u32 = 8;

#[derive(Clone, Debug, Default)]
pub struct Pending {
    pub paused: bool,
    pub notices: Vec<(Topic, String)>,
    pub steer: Option<UserText>,
    /// The oldest piece of guidance.
    pub guidance: Option<UserText>,
    /// In inbox order.
    pub notes: Vec<PendingNote>,
}

/// What taskpost itself tells a session. A newer notice replaces an older one on its topic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    Introduction,
    Task,
}

/// Text that a person wrote.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UserText {
    pub text: String,
    pub written: Timestamp,
    /// Its age in seconds, if it was written before this session could have received it.
    pub waited: Option<i64>,
}

#[derive(Clone, Debug)]
pub struct PendingNote {
    pub task: TaskId,
    pub note: Note,
    pub urgent: bool,
}

/// Names one pending thing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Item {
    Notice(Topic),
    Steer,
    Guidance(Timestamp),
    /// By its place in [`Pending::notes`].
    Note(usize),
}

/// What a session was last seen doing. It is a belief: agents leave some changes unreported.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Activity {
    #[default]
    Unknown,
    Working,
    AwaitingPermission,
    Idle,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Loop {
    pub prompt: String,
    pub max: u32,
    /// Iterations started so far.
    pub iteration: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    pub activity: Activity,
    pub turn: Option<String>,
    /// Counts turns that began or were cut short, so that a held call can tell it was abandoned.
    pub epoch: u64,
    /// The end of the running turn will be reported, so a wake need not race it.
    pub watched: bool,
    /// The batch in which a user note replaced a call.
    #[serde(rename = "held_batch")]
    pub steered_batch: Option<String>,
    /// Spent of [`WAKE_BUDGET`].
    pub wakes: u32,
    /// Extensions of the running turn since its last tool call.
    pub streak: u32,
    pub looping: Option<Loop>,
}

impl Memory {
    pub fn is_busy(&self) -> bool {
        matches!(self.activity, Activity::Working | Activity::AwaitingPermission)
    }

    pub fn has_wakes_left(&self) -> bool {
        self.wakes < WAKE_BUDGET
    }
}
