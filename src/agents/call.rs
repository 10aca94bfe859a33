//! One run of a hook, in terms that are the same for every agent.

use crate::gate::Step;
use crate::ops::delivery::HookSource;

/// One run of a hook.
#[derive(Debug)]
pub struct HookCall {
    pub source: HookSource,
    /// The agent's own name for the event.
    pub event_name: String,
    pub request: HookRequest,
}

#[derive(Debug, PartialEq, Eq)]
pub enum HookRequest {
    Step(Step),
    /// Answered with a decision that has only a toast.
    Command(TypedCommand),
    /// Nothing to decide; the adapter only has something to tell its agent.
    Register,
}

/// What a person typed into the agent's own input.
#[derive(Debug, PartialEq, Eq)]
pub enum TypedCommand {
    Steer(String),
    Guide(String),
    Pause,
    Resume,
    /// Plain text during a turn. It is guidance in a loop; otherwise there is no toast, and the
    /// agent keeps it.
    Typed(String),
}

impl TypedCommand {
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

#[derive(Debug, Default, PartialEq, Eq)]
pub struct HookReply {
    pub stdout: String,
    pub stderr: String,
    pub status: u8,
}
