//! A sentence at the foot of the board. It stays until the next key, so no timer has to run.

use std::fmt::Display;

use crate::report::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Busy,
    Done,
    Warning,
    Failure,
}

#[derive(Clone, Debug)]
pub struct Notice {
    pub tone: Tone,
    pub text: String,
    pub hint: Option<String>,
    /// What the user had typed for a job that failed.
    pub unsent: Option<String>,
}

impl Notice {
    pub fn busy(text: impl Display) -> Self {
        Self::new(Tone::Busy, text)
    }

    pub fn done(text: impl Display) -> Self {
        Self::new(Tone::Done, text)
    }

    pub fn warning(text: impl Display) -> Self {
        Self::new(Tone::Warning, text)
    }

    pub fn failure(error: &Error) -> Self {
        Self::new(Tone::Failure, error).hint(error.hint())
    }

    #[must_use]
    pub fn hint(self, hint: Option<String>) -> Self {
        Self { hint, ..self }
    }

    pub fn is_bad(&self) -> bool {
        matches!(self.tone, Tone::Warning | Tone::Failure)
    }

    fn new(tone: Tone, text: impl Display) -> Self {
        Self { tone, text: text.to_string(), hint: None, unsent: None }
    }
}
