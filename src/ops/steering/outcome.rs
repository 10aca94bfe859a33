//! How steering turned out: as a result line, and as a sentence for a terminal or a toast.

use std::fmt;

use crate::model::{SessionId, TaskId};
use crate::ops::vacancy::Vacancy;
use crate::report::text::{counted, one_line};
use crate::report::{ResultLine, Warning};

/// How much of a replaced or withdrawn steer is quoted back to the person.
const QUOTE_WIDTH: usize = 200;
const CANNOT_WAKE: &str = "; this agent cannot be woken, so if it is idle, give it a prompt";

/// Where a user message was left: with a session, or waiting for a task's next holder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Destination {
    Session(SessionId),
    NextHolder { task: TaskId, why: Vacancy, warning: Option<Warning> },
}

impl Destination {
    fn line(&self, queued: &'static str, waits: &'static str) -> ResultLine {
        match self {
            Self::Session(name) => ResultLine::new(queued).field("session", name),
            Self::NextHolder { task, .. } => ResultLine::new(waits).field("task", task),
        }
    }
}

/// What a steering action did. `Display` gives the sentence for a person.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SteeringOutcome {
    Steered { destination: Destination, replaced: Option<String> },
    SteerCleared { destination: Destination, text: Option<String> },
    Guided { destination: Destination, position: usize, can_wake: bool },
    GuidanceCleared { destination: Destination, count: usize },
    Paused { session: SessionId },
    Resumed { session: SessionId, was_paused: bool },
    LoopStarted { session: SessionId, max: u32, can_wake: bool },
    LoopStopped { session: SessionId, iterations: Option<u32> },
}

impl SteeringOutcome {
    /// Says so if a steer or guidance was left for a task that is finished.
    pub fn warning(&self) -> Option<&Warning> {
        match self {
            Self::Steered { destination: Destination::NextHolder { warning, .. }, .. }
            | Self::Guided { destination: Destination::NextHolder { warning, .. }, .. } => {
                warning.as_ref()
            }
            _ => None,
        }
    }

    pub fn line(&self) -> ResultLine {
        match self {
            Self::Steered { destination, .. } => destination.line("STEER_QUEUED", "STEER_HELD"),
            Self::SteerCleared { destination, text } => destination
                .line("STEER_CLEARED", "STEER_CLEARED")
                .field("count", text.iter().count()),
            Self::Guided { destination, position, .. } => {
                destination.line("GUIDE_QUEUED", "GUIDE_HELD").field("position", position)
            }
            Self::GuidanceCleared { destination, count } => {
                destination.line("GUIDE_CLEARED", "GUIDE_CLEARED").field("count", count)
            }
            Self::Paused { session } => ResultLine::new("PAUSED").field("session", session),
            Self::Resumed { session, .. } => ResultLine::new("RESUMED").field("session", session),
            Self::LoopStarted { session, max, .. } => {
                ResultLine::new("LOOP_STARTED").field("session", session).field("max", max)
            }
            Self::LoopStopped { session, iterations } => ResultLine::new("LOOP_STOPPED")
                .field("session", session)
                .field("iterations", iterations.unwrap_or(0)),
        }
    }
}

impl fmt::Display for SteeringOutcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quoted = |text: &str| format!("\"{}\"", one_line(text, QUOTE_WIDTH));
        let waits = |task: &TaskId, why: &Vacancy| {
            format!(
                "waits for the next session to hold task {task} on this machine ({})",
                why.sentence()
            )
        };
        let wake = |can_wake: &bool| if *can_wake { "" } else { CANNOT_WAKE };
        match self {
            Self::Steered { destination, replaced } => {
                match destination {
                    Destination::Session(_) => {
                        f.write_str("steer queued for the next tool call or prompt")?
                    }
                    Destination::NextHolder { task, why, .. } => {
                        write!(f, "the steer {}", waits(task, why))?
                    }
                }
                replaced.iter().try_for_each(|text| write!(f, "; it replaced {}", quoted(text)))
            }
            Self::SteerCleared { text: Some(text), .. } => write!(f, "withdrew {}", quoted(text)),
            Self::SteerCleared { text: None, .. } => f.write_str("no steer was waiting"),
            Self::Guided { destination: Destination::NextHolder { task, why, .. }, .. } => {
                write!(f, "the guidance {}", waits(task, why))
            }
            Self::Guided { position, can_wake, .. } => {
                write!(f, "guidance queued as number {position}{}", wake(can_wake))
            }
            Self::GuidanceCleared { count, .. } => {
                write!(f, "withdrew {} of guidance", counted(*count, "piece"))
            }
            Self::Paused { .. } => f.write_str("paused: tool calls wait until you resume"),
            Self::Resumed { was_paused: true, .. } => f.write_str("resumed"),
            Self::Resumed { was_paused: false, .. } => f.write_str("it was not paused"),
            Self::LoopStarted { max, can_wake, .. } => {
                write!(f, "looping for {}{}", counted(*max as usize, "iteration"), wake(can_wake))
            }
            Self::LoopStopped { iterations: Some(_), .. } => {
                f.write_str("loop stopped; the running turn is its last")
            }
            Self::LoopStopped { iterations: None, .. } => f.write_str("no loop was running"),
        }
    }
}
