//! A message at the foot of the board. Keys and later messages clear it, so no timer has to run.

use std::fmt::Display;

use crate::report::{Error, Warning};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Busy,
    Done,
    Warning,
    Failure,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    pub tone: Tone,
    pub body: Warning,
    /// What the user had typed for a job that failed.
    pub unsent: Option<String>,
}

impl Message {
    pub fn busy(text: impl Display) -> Self {
        Self::new(Tone::Busy, text)
    }

    pub fn done(text: impl Display) -> Self {
        Self::new(Tone::Done, text)
    }

    pub fn warning(warning: Warning) -> Self {
        Self { tone: Tone::Warning, body: warning, unsent: None }
    }

    pub fn failure(error: &Error) -> Self {
        Self { tone: Tone::Failure, body: error.into(), unsent: None }
    }

    pub fn is_bad(&self) -> bool {
        matches!(self.tone, Tone::Warning | Tone::Failure)
    }

    fn new(tone: Tone, text: impl Display) -> Self {
        Self { tone, body: Warning::new(text), unsent: None }
    }
}
