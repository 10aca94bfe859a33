//! One line of the check-up, with its fix.

use serde::Serialize;

use crate::report::Error;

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
    pub subject: String,
    pub level: Level,
    pub text: String,
    pub fix: Option<String>,
}

impl Finding {
    pub(super) fn fine(subject: &str, text: impl Into<String>) -> Self {
        Self { subject: subject.into(), level: Level::Fine, text: text.into(), fix: None }
    }

    pub(super) fn notice(subject: &str, text: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            subject: subject.into(),
            level: Level::Notice,
            text: text.into(),
            fix: Some(fix.into()),
        }
    }

    pub(super) fn problem(subject: &str, text: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { level: Level::Problem, ..Self::notice(subject, text, fix) }
    }

    pub(super) fn failed(subject: &str, error: &Error) -> Self {
        let fix =
            error.hint().unwrap_or_else(|| "mend that, then run `taskpost doctor` again".into());
        Self::problem(subject, error.to_string(), fix)
    }
}
