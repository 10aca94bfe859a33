//! The mail that waits for a session, and what the gate remembers about the session between steps.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::inbox::Note;
use crate::model::{NoteId, SessionNote, TaskId};

/// How many turns urgent notes may start or extend between two prompts from a person. Without a
/// limit, two agents could keep waking each other for ever.
pub const WAKE_BUDGET: u32 = 8;

/// The contents of a session's mailbox, as plain values.
#[derive(Clone, Debug, Default)]
pub struct Pending {
    pub paused: bool,
    pub notices: Vec<(Topic, String)>,
    pub steer: Option<UserText>,
    /// The oldest piece of guidance.
    pub guidance: Option<UserText>,
    /// In inbox order.
    pub notes: Vec<PendingNote>,
    /// Oldest first.
    pub session_notes: Vec<SessionNote>,
}

/// The subject of a notice, which is a message from taskpost itself to the model. A newer notice
/// replaces a waiting notice on the same topic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    /// How steers and notes arrive, and how to recognise real ones.
    Introduction,
    /// Which task the session holds.
    Task,
    /// Which of the session's notes were unread when their readers ended.
    Unread,
}

/// A steer or a piece of guidance.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UserText {
    pub text: String,
    pub written: Timestamp,
    /// The text's age in seconds, if it was not addressed to this session but waited for the task's
    /// next holder.
    pub waited: Option<i64>,
}

/// A note from the inbox of `task` that is queued to the session.
#[derive(Clone, Debug)]
pub struct PendingNote {
    pub task: TaskId,
    pub note: Note,
    pub urgent: bool,
}

/// Identifies one piece of mail in [`Pending`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Item {
    Notice(Topic),
    Steer,
    Guidance(Timestamp),
    /// A note, by its index in [`Pending::notes`].
    Note(usize),
    SessionNote(NoteId),
}

/// What a session was last seen doing. This can be wrong, because agents leave some changes
/// unreported.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Activity {
    #[default]
    Unknown,
    Working,
    AwaitingPermission,
    Idle,
}

/// A person's prompt that is given to the model again each time a turn ends, up to `max` times.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Loop {
    pub prompt: String,
    pub max: u32,
    /// Iterations started so far.
    pub iteration: u32,
}

/// What the gate remembers about a session between steps. It is saved in the session's record.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    pub activity: Activity,
    /// The agent's own id for the latest turn, if the agent has such ids.
    pub turn: Option<String>,
    /// Goes up whenever a turn begins or is interrupted. A paused tool call that finds a different
    /// value after the pause knows that its turn was abandoned.
    pub epoch: u64,
    /// Whether the adapter is sure to report the end of the running turn. If so, that step delivers
    /// the waiting mail, and no wake is needed.
    pub watched: bool,
    /// The batch in which a steer replaced a tool call. Its other calls are refused too.
    #[serde(rename = "held_batch")]
    pub steered_batch: Option<String>,
    /// How much of [`WAKE_BUDGET`] has been used since a person's last prompt.
    pub wakes: u32,
    /// How many times the running turn has been extended since its last tool call.
    pub streak: u32,
    pub looping: Option<Loop>,
    /// The model has been given the text for a turn, but the conversation moved before that began.
    pub owes_turn: bool,
    /// Mail went with a person's prompt, and the model has shown no sign yet of having answered it.
    pub prompt_unanswered: bool,
}

impl Memory {
    pub fn is_busy(&self) -> bool {
        matches!(self.activity, Activity::Working | Activity::AwaitingPermission)
    }

    /// Records that the turn was interrupted at some earlier time. That stopped its loop, but a loop
    /// with no iteration yet may have been started since, and is kept.
    pub fn end_unreported_turn(&mut self) {
        self.activity = Activity::Idle;
        self.epoch += 1;
        self.looping.take_if(|it| it.iteration > 0);
    }

    pub fn has_wakes_left(&self) -> bool {
        self.wakes < WAKE_BUDGET
    }
}

impl Pending {
    pub fn has_notes(&self) -> bool {
        !self.notes.is_empty() || !self.session_notes.is_empty()
    }

    pub fn has_urgent_note(&self) -> bool {
        self.notes.iter().any(|it| it.urgent) || self.session_notes.iter().any(|it| it.urgent)
    }
}
