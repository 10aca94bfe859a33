//! One finding of `taskpost doctor`, with its fix.

use serde::Serialize;

use crate::report::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    Fine,
    /// Worth knowing, but perhaps intended. It does not make `doctor` fail.
    Notice,
    /// Notes will not be stored or will not arrive.
    Problem,
}

#[derive(Clone, Debug, Serialize)]
pub struct Diagnosis {
    pub subject: String,
    pub level: Severity,
    pub text: String,
    pub fix: Option<String>,
}

impl Diagnosis {
    pub(super) fn fine(subject: &str, text: impl Into<String>) -> Self {
        Self { subject: subject.into(), level: Severity::Fine, text: text.into(), fix: None }
    }

    pub(super) fn notice(subject: &str, text: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            subject: subject.into(),
            level: Severity::Notice,
            text: text.into(),
            fix: Some(fix.into()),
        }
    }

    pub(super) fn problem(subject: &str, text: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { level: Severity::Problem, ..Self::notice(subject, text, fix) }
    }

    pub(super) fn failed(subject: &str, error: &Error) -> Self {
        let fix =
            error.hint().unwrap_or_else(|| "fix that, then run `taskpost doctor` again".into());
        Self::problem(subject, error.to_string(), fix)
    }
}
