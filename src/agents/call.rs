//! One run of a hook, in terms that are the same for every agent.

use crate::gate::Step;
use crate::ops::delivery::Visitor;

/// One run of a hook.
#[derive(Debug)]
pub struct Call {
    pub visitor: Visitor,
    /// The agent's own name for the event.
    pub event_name: String,
    pub request: Request,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Request {
    Step(Step),
    /// Answered with a decision that has only a toast.
    Command(Command),
    /// Nothing to decide; the adapter only has something to tell its agent.
    Greeting,
}

/// What a person typed into the agent's own input.
#[derive(Debug, PartialEq, Eq)]
pub enum Command {
    Note(String),
    Guide(String),
    Pause,
    Resume,
    /// Plain text during a turn. It is guidance in a loop; otherwise there is no toast, and the
    /// agent keeps it.
    Typed(String),
}

impl Command {
    pub fn named(name: &str, text: String) -> Option<Self> {
        Some(match name {
            "note" => Self::Note(text),
            "guide" => Self::Guide(text),
            "pause" => Self::Pause,
            "resume" => Self::Resume,
            "typed" => Self::Typed(text),
            _ => return None,
        })
    }
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Reply {
    pub stdout: String,
    pub stderr: String,
    pub status: u8,
}
