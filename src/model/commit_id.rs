//! The id of a git commit.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::report::text::is_hex;

/// A full SHA-1 or SHA-256 id in lowercase hex. It can never be mistaken for an option or a
/// branch, so it is safe to pass to git wherever it was read from.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct CommitId(String);

#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not a full commit id")]
pub struct BadCommitId(String);

impl CommitId {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for CommitId {
    type Err = BadCommitId;

    fn from_str(text: &str) -> Result<Self, BadCommitId> {
        Self::try_from(text.to_owned())
    }
}

impl TryFrom<String> for CommitId {
    type Error = BadCommitId;

    fn try_from(text: String) -> Result<Self, BadCommitId> {
        if is_hex(&text, 40) || is_hex(&text, 64) { Ok(Self(text)) } else { Err(BadCommitId(text)) }
    }
}

impl fmt::Display for CommitId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
