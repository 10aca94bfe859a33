//! Committing exactly some paths, and nothing else that the user has changed or staged.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::error::GitError;
use super::locked_index::LockedIndex;
use super::runner::{FALLBACK_NAME, fallback_email, literal};

/// For another git that is moving the same branch.
const WAIT_LIMIT: Duration = Duration::from_secs(3);
const RETRY_EVERY: Duration = Duration::from_millis(20);

pub struct PathCommit<'a> {
    /// Relative to the work tree.
    pub paths: &'a [PathBuf],
    pub message: &'a str,
    /// Add a new path even if git is told to ignore it.
    pub adds_ignored: bool,

    pub is_confined: bool,
}

impl PathCommit<'_> {
    /// One `git commit` in the usual case. What is rarely needed is done when git asks for it.
    pub fn make(&self, index: &LockedIndex) -> Result<(), GitError> {
        let mut identity = Vec::new();
        let mut added = false;
        let deadline = Instant::now() + WAIT_LIMIT;
        loop {
            let mut commit =
                vec!["commit", "-q", "--cleanup=whitespace", "-m", self.message, "--only"];
            // With nothing to commit git prints a status, and runs git in every submodule for it.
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

    fn with_paths(&self, words: &[&str]) -> Vec<OsString> {
        let words = words.iter().chain(&["--"]).map(OsString::from);
        words.chain(self.paths.iter().map(|path| literal(path))).collect()
    }
}
