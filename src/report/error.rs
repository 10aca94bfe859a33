//! Errors that carry a message for people and models, a reason code for scripts, and a hint.

use std::any::Any;
use std::path::{Path, PathBuf};
use std::{fmt, io};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A typed failure. Its `Display` names the cause, and these methods give the reason code and the
/// hint that every interface prints with it.
pub trait Explain: std::error::Error + Any + Send + Sync {
    /// The stable reason in a result line, such as `lock-unavailable:12`.
    fn reason(&self) -> String;

    /// What to do next.
    fn hint(&self) -> Option<String> {
        None
    }
}

/// Any [`Explain`]ed failure.
#[derive(Debug)]
pub struct Error(Box<dyn Explain>);

impl Error {
    pub fn reason(&self) -> String {
        self.0.reason()
    }

    pub fn hint(&self) -> Option<String> {
        self.0.hint()
    }

    pub fn downcast_ref<E: Explain>(&self) -> Option<&E> {
        (&*self.0 as &dyn Any).downcast_ref()
    }
}

impl<E: Explain> From<E> for Error {
    fn from(error: E) -> Self {
        Self(Box::new(error))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// An I/O failure that names its path.
#[derive(Debug, thiserror::Error)]
#[error("cannot {verb} {}: {source}", path.display())]
pub struct IoError {
    pub verb: &'static str,
    pub path: PathBuf,
    pub source: io::Error,
}

impl IoError {
    /// Whether access to the path was not allowed, as when a sandbox forbids writing to it.
    pub fn is_forbidden(&self) -> bool {
        use io::ErrorKind::{PermissionDenied, ReadOnlyFilesystem};
        matches!(self.source.kind(), PermissionDenied | ReadOnlyFilesystem)
    }
}

impl Explain for IoError {
    fn reason(&self) -> String {
        "io-failed".into()
    }

    fn hint(&self) -> Option<String> {
        use io::ErrorKind::{QuotaExceeded, StorageFull};
        let hint = match self.source.kind() {
            StorageFull | QuotaExceeded => "free some disk space",
            _ if self.is_forbidden() => {
                "check the path's permissions; inside an agent's sandbox, use taskpost's MCP tools"
            }
            _ => return None,
        };
        Some(hint.into())
    }
}

/// Adds what was being done, and to which path, to an I/O result.
pub trait IoContext<T> {
    fn context(self, verb: &'static str, path: impl AsRef<Path>) -> Result<T, IoError>;
}

impl<T, E: Into<io::Error>> IoContext<T> for Result<T, E> {
    fn context(self, verb: &'static str, path: impl AsRef<Path>) -> Result<T, IoError> {
        self.map_err(|source| IoError {
            verb,
            path: path.as_ref().to_owned(),
            source: source.into(),
        })
    }
}

/// A copy of an error's reason, message and hint. Unlike an [`Error`], it can be cloned for several
/// callers, or serialized for another process.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct RelayedError {
    reason: String,
    message: String,
    hint: Option<String>,
}

impl RelayedError {
    pub fn of(error: &Error) -> Self {
        Self { reason: error.reason(), message: error.to_string(), hint: error.hint() }
    }
}

impl Explain for RelayedError {
    fn reason(&self) -> String {
        self.reason.clone()
    }

    fn hint(&self) -> Option<String> {
        self.hint.clone()
    }
}
