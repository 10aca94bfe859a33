//! The ways in which running git can fail.

use std::io;
use std::path::PathBuf;
use std::process::Output;
use std::time::Duration;

use crate::model::BadCommitId;
use crate::report::Explain;

#[derive(Debug, thiserror::Error)]
pub enum GitError {
    #[error("cannot run git: {0}")]
    Unavailable(io::Error),
    #[error("`git {verb}` gave no answer within {} s", limit.as_secs())]
    TimedOut { verb: String, limit: Duration },
    #[error("`git {verb}` failed: {message}")]
    Failed { verb: String, message: String },
    #[error("{} leads out of the repository, so git is not run for an agent", .0.display())]
    Redirected(PathBuf),
    #[error("{} has a git filter, which is not run for an agent", .0.display())]
    Filtered(PathBuf),
}

impl Explain for GitError {
    fn reason(&self) -> String {
        match self {
            Self::Unavailable(_) => "git-unavailable".into(),
            Self::TimedOut { verb, .. } | Self::Failed { verb, .. } => format!("git-{verb}-failed"),
            Self::Redirected(_) => "git-dir-redirected".into(),
            Self::Filtered(_) => "git-filter-not-run".into(),
        }
    }

    fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::Unavailable(_) => "install git 2.36 or later and put it on PATH",
            Self::Redirected(_) => "ask a person to look at it",
            Self::Filtered(_) => "run the `taskpost` command itself, outside any sandbox",
            Self::TimedOut { .. } | Self::Failed { .. } => return None,
        };
        Some(hint.into())
    }
}

impl GitError {
    /// The error for a git that exited with a failure. The message is its stderr, else its stdout,
    /// else its exit status.
    pub fn failed(verb: &str, output: &Output) -> Self {
        let said = [&output.stderr, &output.stdout].map(|bytes| String::from_utf8_lossy(bytes));
        let message = said.iter().map(|text| text.trim()).find(|text| !text.is_empty());
        let message = message.map_or_else(|| output.status.to_string(), String::from);
        Self::Failed { verb: verb.into(), message }
    }
}

impl From<BadCommitId> for GitError {
    fn from(error: BadCommitId) -> Self {
        Self::Failed { verb: "rev-parse".into(), message: error.to_string() }
    }
}
