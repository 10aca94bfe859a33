//! Where a note was written: on which commit and machine, and by whom.

use serde::{Serialize, Serializer};

use crate::model::commit_id::CommitId;
use crate::model::task::lines::is_space;

/// The commit that was checked out when a note was written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Base {
    /// The note was written outside a repository.
    None,
    /// The note was written on a branch that had no commit yet.
    Unknown,
    Commit {
        id: CommitId,
        branch: String,
        /// The merge base with the repository's primary branch, if `branch` is a different branch.
        merge_base: Option<CommitId>,
    },
}

/// Where and how a note was written.
#[derive(Clone, Debug)]
pub enum Provenance {
    /// Recorded when the note was sent.
    Observed { verified: bool, base: Base, dirty: bool, host: String },
    /// Supplied with `--migrate`, for a note that was written earlier.
    Migrated { claimed_at: String, base: Base },
}

impl Base {
    pub fn commit(&self) -> Option<&CommitId> {
        if let Self::Commit { id, .. } = self { Some(id) } else { None }
    }

    pub fn branch(&self) -> Option<&str> {
        if let Self::Commit { branch, .. } = self { Some(branch) } else { None }
    }

    /// The value of the marker's `base` field: a commit id, `none` or `unknown`.
    pub fn as_str(&self) -> &str {
        match self {
            Self::None => "none",
            Self::Unknown => "unknown",
            Self::Commit { id, .. } => id.as_str(),
        }
    }

    /// The `base`, `base_branch` and `base_mergebase` fields of a marker line.
    pub(super) fn fields(&self) -> String {
        match self {
            Self::None | Self::Unknown => format!("base={}", self.as_str()),
            Self::Commit { id, branch, merge_base } => {
                let merge_base = merge_base.as_ref().map(|id| format!(" base_mergebase={id}"));
                format!("base={id} base_branch={}{}", word(branch), merge_base.unwrap_or_default())
            }
        }
    }
}

/// Makes a value safe for a marker line by replacing its white space, which would start another
/// field or line. Even a branch name needs this, because git allows Unicode spaces in one.
pub fn word(value: &str) -> String {
    if value.is_empty() { "unknown".into() } else { value.replace(is_space, "_") }
}

/// Serializes as `base` and `base_branch`, the names that the marker line uses.
impl Serialize for Base {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map([("base", Some(self.as_str())), ("base_branch", self.branch())])
    }
}
