//! Noticing that the user is in the middle of a merge, a rebase or the like.

use super::error::GitError;
use super::reader::Reader;

/// What marks an unfinished operation in a git folder, and the command that owns it.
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
    for (mark, operation) in UNFINISHED {
        // With the reftable format, these two marks are references and not files.
        let is_reference = in_reftable && matches!(operation, "cherry-pick" | "revert");
        if repo.git_dir.join(mark).exists() || is_reference && reader.resolve(mark)?.is_some() {
            return Ok(Some(operation));
        }
    }
    Ok(None)
}
