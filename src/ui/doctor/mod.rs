//! A check-up of all that a note depends on. It changes nothing, and each finding has its fix.

mod agents;
mod machine;
mod repository;

use serde::Serialize;

use crate::report::Error;
use crate::sessions::State;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Level {
    Fine,
    /// Worth knowing, and perhaps meant.
    Notice,
    /// Notes will not be stored or will not arrive.
    Problem,
}

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub subject: &'static str,
    pub level: Level,
    pub text: String,
    pub fix: Option<String>,
}

impl Finding {
    fn fine(subject: &'static str, text: impl Into<String>) -> Self {
        Self { subject, level: Level::Fine, text: text.into(), fix: None }
    }

    fn notice(subject: &'static str, text: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { subject, level: Level::Notice, text: text.into(), fix: Some(fix.into()) }
    }

    fn problem(subject: &'static str, text: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { level: Level::Problem, ..Self::notice(subject, text, fix) }
    }

    fn failed(subject: &'static str, error: &Error) -> Self {
        let fix =
            error.hint().unwrap_or_else(|| "mend that, then run `taskpost doctor` again".into());
        Self::problem(subject, error.to_string(), fix)
    }
}

pub fn examine(state: &State) -> Vec<Finding> {
    [machine::examine(state), repository::examine(), agents::examine(state)].concat()
}
