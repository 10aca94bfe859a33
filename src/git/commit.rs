//! Committing exactly some paths, and nothing else that the user has changed or staged.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::error::GitError;
use super::locked_index::LockedIndex;
use super::runner::{FALLBACK_NAME, fallback_email, literal};

/// How long to retry while another git has the branch locked. Without the retries, a commit that
/// the user makes at the same moment could fail taskpost's.
const WAIT_LIMIT: Duration = Duration::from_secs(3);
const RETRY_EVERY: Duration = Duration::from_millis(20);

/// A commit of the given paths as they are in the work tree.
pub struct PathCommit<'a> {
    /// Relative to the work tree.
    pub paths: &'a [PathBuf],
    pub message: &'a str,
    /// Add a new path even if git is told to ignore it.
    pub adds_ignored: bool,

    /// Whether git runs for a sandboxed agent, and so must not enter submodules.
    pub is_confined: bool,
}

impl PathCommit<'_> {
    /// Makes the commit, usually with a single `git commit`. Adding untracked paths and supplying a
    /// fallback identity are rarely needed, so each is done only after git has failed for lack of
    /// it.
    pub fn make(&self, index: &LockedIndex) -> Result<(), GitError> {
        let mut identity = Vec::new();
        let mut added = false;
        let deadline = Instant::now() + WAIT_LIMIT;
        loop {
            let mut commit =
                vec!["commit", "-q", "--cleanup=whitespace", "-m", self.message, "--only"];
            // With nothing to commit, git 2.47 prints a status, for which it runs git in every
            // submodule. A confined git must not do that, so it makes an empty commit instead.
            commit.extend(self.is_confined.then_some("--allow-empty"));
            let said = match index.git(&[identity.clone(), self.with_paths(&commit)].concat()) {
                Err(GitError::Failed { message, .. }) => message,
                outcome => return outcome,
            };
            let is_untracked = said.contains("did not match any file(s) known to git");
            if is_untracked && !added {
                added = true;

                let force = if self.adds_ignored { "--force" } else { "--no-force" };
                index.git(&self.with_paths(&["add", force]))?;
            } else if said.contains("Please tell me who you are") && identity.is_empty() {
                let name = format!("user.name={FALLBACK_NAME}");
                let email = format!("user.email={}", fallback_email());
                identity.extend(["-c", &name, "-c", &email].map(OsString::from));
            } else if said.contains("cannot lock ref") && Instant::now() < deadline {
                std::thread::sleep(RETRY_EVERY);
            } else {
                return Err(GitError::Failed { verb: "commit".into(), message: said });
            }
        }
    }

    fn with_paths(&self, args: &[&str]) -> Vec<OsString> {
        let args = args.iter().chain(&["--"]).map(OsString::from);
        args.chain(self.paths.iter().map(|path| literal(path))).collect()
    }
}
