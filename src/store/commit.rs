//! Committing exactly some paths, and nothing else that the user has changed or staged.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::git::{GitError, literal};
use super::index::Index;
use super::project::Layout;
use crate::error::Result;

/// For another git that is moving the same branch.
const PATIENCE: Duration = Duration::from_secs(3);
const RETRY_EVERY: Duration = Duration::from_millis(20);

/// One `git commit` in the usual case. What is rarely needed is done only when git asks for it.
pub(super) fn commit(
    index: &Index,
    paths: &[PathBuf],
    message: &str,
    layout: Layout,
) -> Result<()> {
    let with_paths = |words: &[&str]| -> Vec<OsString> {
        let words = words.iter().chain(&["--"]).map(OsString::from);
        words.chain(paths.iter().map(|path| literal(path))).collect()
    };
    let mut args = with_paths(&["commit", "-q", "--cleanup=whitespace", "-m", message]);
    let (mut added, mut named) = (false, false);
    let deadline = Instant::now() + PATIENCE;
    loop {
        let said = match index.git(&args) {
            Err(GitError::Failed { message, .. }) => message,
            outcome => return Ok(outcome?),
        };
        if !added && said.contains("did not match any file(s) known to git") {
            added = true;
            // The rule that hides `aitasks` from the code applies to every worktree.
            let force = if layout == Layout::Branch { "--force" } else { "--no-force" };
            index.git(&with_paths(&["add", force]))?;
        } else if !named && said.contains("Please tell me who you are") {
            named = true;
            let email = format!("user.email=taskpost@{}", crate::sys::hostname());
            args.splice(..0, ["-c", "user.name=taskpost", "-c", &email].map(OsString::from));
        } else if said.contains("cannot lock ref") && Instant::now() < deadline {
            std::thread::sleep(RETRY_EVERY);
        } else {
            return Err(GitError::Failed { verb: "commit".into(), message: said }.into());
        }
    }
}
