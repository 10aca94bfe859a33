//! One run of a hook, in terms that are the same for every agent.

use crate::gate::Step;
use crate::ops::delivery::HookSource;

/// What an adapter made of a hook's arguments and input.
#[derive(Debug)]
pub struct HookCall {
    pub source: HookSource,
    /// The agent's own name for the event.
    pub event_name: String,
    pub request: HookRequest,
}

/// What the agent asks of taskpost.
#[derive(Debug, PartialEq, Eq)]
pub enum HookRequest {
    /// An event for the gate to decide on.
    Step(Step),
    /// A person's command. The decision that answers it contains at most a toast.
    Command(TypedCommand),
    /// Only finds or registers the session, so that the adapter can reply with facts about it, such
    /// as the path of its bell.
    Register,
}

/// What a person typed into the agent's own input.
#[derive(Debug, PartialEq, Eq)]
pub enum TypedCommand {
    Steer(String),
    Guide(String),
    Pause,
    Resume,
    /// Plain text typed during a turn. In a loop it becomes guidance. Otherwise the reply has no
    /// toast, which tells the agent to handle the text as usual.
    Typed(String),
}

impl TypedCommand {
    /// The command that an agent's plugin or slash command calls `name`.
    pub fn named(name: &str, text: String) -> Option<Self> {
        Some(match name {
            "note" => Self::Steer(text),
            "guide" => Self::Guide(text),
            "pause" => Self::Pause,
            "resume" => Self::Resume,
            "typed" => Self::Typed(text),
            _ => return None,
        })
    }
}

/// What the hook prints, and its exit status.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct HookReply {
    pub stdout: String,
    pub stderr: String,
    pub status: u8,
}
