//! What an agent reports and what it is told, in terms that no agent owns.

use super::pending::Item;

/// A moment in a session. No agent reports them all.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// The model's context is new: a start, a resume, a clear or a compaction.
    Start,
    Prompt(PromptAuthor),
    /// The adapter is sure to hear how the running turn ends, even by an interrupt.
    Watching,
    BeforeTool {
        tool: String,
        /// Equal for the calls of one model reply. It may also be equal for later replies if the
        /// agent reports [`Event::BatchEnd`]. `None` where calls come one at a time.
        batch: Option<String>,
    },
    AfterTool,
    /// Every call of a model reply has its result, and the next request is about to go.
    BatchEnd,
    PermissionWait,
    /// The turn ended early, by the person's hand or by an error.
    Interrupt,
    TurnEnd {
        /// How often in a row the agent lets a turn be extended with no tool call between.
        max_streak: Option<u32>,
    },
    /// The session's bell rang: is there a reason to start a turn?
    WakeCheck,
    End,
}

/// Who wrote a prompt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PromptAuthor {
    Person,
    /// taskpost, after [`Action::Wake`].
    Wake,
    /// The agent itself, such as its notice that a background job is done.
    Agent,
}

/// An event, with what the adapter knows around it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    pub event: Event,
    pub subagent: bool,
    /// The agent's own id for the turn, where it has one.
    pub turn: Option<String>,
    /// Bytes of context that the reply to this event can carry whole.
    pub room: usize,
}

impl Step {
    /// A step of the main agent.
    pub fn new(event: Event, room: usize) -> Self {
        Self { event, subagent: false, turn: None, room }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Action {
    #[default]
    Proceed,
    /// Do not run the tool; this text is its result.
    Refuse(String),
    /// Hold the call until the session is resumed, then ask again.
    Wait,
    /// Take another turn, with the decision's context as its text.
    Continue,
    /// Start a turn whose prompt is reported as [`PromptAuthor::Wake`].
    Wake,
    /// The reason for a wake is gone: drop its prompt.
    CancelWake,
}

impl Action {
    pub fn refusal(&self) -> Option<&str> {
        if let Self::Refuse(reason) = self { Some(reason) } else { None }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Decision {
    pub action: Action,
    /// Text for the model; empty when there is none.
    pub context: String,
    /// Text for the person.
    pub toast: Option<String>,
    /// What leaves the queue once the reply has been handed over.
    pub used: Vec<Item>,
    /// Something is left that only a wake can deliver.
    pub needs_wake: bool,
}
