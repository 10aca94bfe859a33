//! Noticing that the user is in the middle of a merge, a rebase or the like.

use super::error::GitError;
use super::reader::Reader;

/// The entries of a git folder that show an unfinished operation, each with its git command.
const UNFINISHED: [(&str, &str); 6] = [
    ("rebase-merge", "rebase"),
    ("rebase-apply", "rebase"),
    ("MERGE_HEAD", "merge"),
    ("CHERRY_PICK_HEAD", "cherry-pick"),
    ("REVERT_HEAD", "revert"),
    ("BISECT_LOG", "bisect"),
];

/// The name of the git command that is unfinished in this checkout, if any.
pub fn unfinished_operation(reader: &Reader) -> Result<Option<&'static str>, GitError> {
    let repo = reader.git().repo();
    let in_reftable = repo.common_dir.join("reftable").is_dir();
    for (name, operation) in UNFINISHED {
        // With the reftable format, `CHERRY_PICK_HEAD` and `REVERT_HEAD` are references, not files.
        let is_reference = in_reftable && matches!(operation, "cherry-pick" | "revert");
        if repo.git_dir.join(name).exists() || is_reference && reader.resolve(name)?.is_some() {
            return Ok(Some(operation));
        }
    }
    Ok(None)
}
