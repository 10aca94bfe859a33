//! How steering turned out: as a result line, and as a sentence for a terminal or a toast.

use std::fmt;

use crate::model::{SessionId, TaskId};
use crate::ops::vacancy::Vacancy;
use crate::report::Line;
use crate::report::text::{counted, one_line};

const QUOTE_WIDTH: usize = 200;
const CANNOT_WAKE: &str = "; this agent cannot be woken, so if it is idle, give it a prompt";

/// Where a person's words were left.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    Session(SessionId),
    Held { task: TaskId, why: Vacancy },
}

impl Place {
    fn line(&self, queued: &'static str, held: &'static str) -> Line {
        match self {
            Self::Session(name) => Line::new(queued).field("session", name),
            Self::Held { task, .. } => Line::new(held).field("task", task),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Noted { place: Place, replaced: Option<String> },
    NoteCleared { place: Place, text: Option<String> },
    Guided { place: Place, position: usize, can_wake: bool },
    GuidanceCleared { place: Place, count: usize },
    Paused { session: SessionId },
    Resumed { session: SessionId, was_paused: bool },
    LoopStarted { session: SessionId, max: u32, can_wake: bool },
    LoopStopped { session: SessionId, iterations: Option<u32> },
}

impl Outcome {
    pub fn line(&self) -> Line {
        match self {
            Self::Noted { place, .. } => place.line("STEER_QUEUED", "STEER_HELD"),
            Self::NoteCleared { place, text } => {
                place.line("STEER_CLEARED", "STEER_CLEARED").field("count", text.iter().count())
            }
            Self::Guided { place, position, .. } => {
                place.line("GUIDE_QUEUED", "GUIDE_HELD").field("position", position)
            }
            Self::GuidanceCleared { place, count } => {
                place.line("GUIDE_CLEARED", "GUIDE_CLEARED").field("count", count)
            }
            Self::Paused { session } => Line::new("PAUSED").field("session", session),
            Self::Resumed { session, .. } => Line::new("RESUMED").field("session", session),
            Self::LoopStarted { session, max, .. } => {
                Line::new("LOOP_STARTED").field("session", session).field("max", max)
            }
            Self::LoopStopped { session, iterations } => Line::new("LOOP_STOPPED")
                .field("session", session)
                .field("iterations", iterations.unwrap_or(0)),
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quoted = |text: &str| format!("\"{}\"", one_line(text, QUOTE_WIDTH));
        let held = |task: &TaskId, why: &Vacancy| {
            format!(
                "held for the next session to take task {task} on this machine ({})",
                why.sentence()
            )
        };
        let wake = |can_wake: &bool| if *can_wake { "" } else { CANNOT_WAKE };
        match self {
            Self::Noted { place, replaced } => {
                match place {
                    Place::Session(_) => {
                        f.write_str("note queued for the next tool call or prompt")?
                    }
                    Place::Held { task, why } => write!(f, "note {}", held(task, why))?,
                }
                replaced.iter().try_for_each(|text| write!(f, "; it replaced {}", quoted(text)))
            }
            Self::NoteCleared { text: Some(text), .. } => write!(f, "withdrew {}", quoted(text)),
            Self::NoteCleared { text: None, .. } => f.write_str("no note was waiting"),
            Self::Guided { place: Place::Held { task, why }, .. } => {
                write!(f, "guidance {}", held(task, why))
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
