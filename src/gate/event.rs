//! The gate's input and output: what an agent reports and what it is told, in a form that is the
//! same for every agent.

use super::pending::Item;

/// Something that happens in a session. No agent reports every kind of event.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// The model's context is new: a start, a resume, a clear or a compaction.
    Start,
    Prompt(PromptAuthor),
    /// A turn is running, and the adapter is sure to hear how it ends, even by an interrupt.
    Watching,
    /// The turn that was being watched is over. Unless its end has been reported already, it ended
    /// early.
    WatchEnd,
    BeforeTool {
        tool: String,
        /// Identifies the batch, that is, the tool calls of one model reply. Later replies may
        /// reuse the value if the agent reports [`Event::BatchEnd`]. It is `None` for an agent
        /// whose calls come one at a time.
        batch: Option<String>,
    },
    AfterTool,
    /// Every tool call of a model reply has its result, and the agent is about to send the next
    /// request to the model.
    BatchEnd,
    /// The agent is waiting for the person to allow a tool call.
    PermissionWait,
    /// The turn ended early, because the person stopped it or because of an error.
    Interrupt,
    TurnEnd {
        /// How often in a row the agent lets a turn be extended with no tool call between.
        max_streak: Option<u32>,
    },
    /// Something tried to wake the session, and the adapter asks whether to start a turn.
    WakeCheck,
    /// The session is over.
    End,
}

/// Who wrote a prompt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PromptAuthor {
    Person,
    /// taskpost wrote the prompt, to start a turn after [`Action::Wake`].
    Wake,
    /// The agent wrote the prompt itself, for example to say that a background job is done.
    Agent,
}

/// An event, together with what the adapter knows about its circumstances.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    pub event: Event,
    pub subagent: bool,
    /// The agent's own id for the turn, where it has one.
    pub turn: Option<String>,
    /// How many bytes of text for the model the reply to this event can carry without being cut. It
    /// is 0 if the reply cannot carry any.
    pub room: usize,
}

impl Step {
    /// A step of the main agent.
    pub fn new(event: Event, room: usize) -> Self {
        Self { event, subagent: false, turn: None, room }
    }
}

/// What the agent is to do at a step.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Action {
    #[default]
    Proceed,
    /// Do not run the tool; this text is its result.
    Refuse(String),
    /// Pause the tool call until the session is resumed, then ask the gate again.
    Wait,
    /// Take another turn, with the decision's context as its text.
    Continue,
    /// Start a turn whose prompt is reported as [`PromptAuthor::Wake`].
    Wake,
    /// The wake is no longer needed, so drop the prompt that it made.
    CancelWake,
}

impl Action {
    pub fn refusal(&self) -> Option<&str> {
        if let Self::Refuse(reason) = self { Some(reason) } else { None }
    }
}

/// The gate's answer to one [`Step`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Decision {
    pub action: Action,
    /// Text for the model; empty when there is none.
    pub context: String,
    /// Text for the person.
    pub toast: Option<String>,
    /// The mail that this decision delivers. The caller removes it from the mailbox only after the
    /// agent has been given the reply.
    pub used: Vec<Item>,
    /// Whether the caller must wake the session, because mail or a loop needs a turn that this
    /// reply cannot start.
    pub needs_wake: bool,
}
