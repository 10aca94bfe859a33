//! Reading a repository: in this process where libgit2 can, else through the `git` program.
//!
//! libgit2 saves a process per question, but cannot open every repository and cannot fetch what a
//! partial clone lacks. So only its answers count, and a "not found" for a reference.

use std::ffi::OsStr;
use std::path::Path;

use git2::{ErrorCode, Repository, RepositoryOpenFlags};

use super::git::{Git, GitError};

pub struct Reader {
    git: Git,
    library: Option<Repository>,
}

impl Reader {
    pub fn open(git: Git) -> Self {
        let flags = RepositoryOpenFlags::NO_SEARCH | RepositoryOpenFlags::NO_DOTGIT;
        let library = Repository::open_ext(&git.repo().git_dir, flags, [""; 0]).ok();
        Self { git, library }
    }

    pub fn git(&self) -> &Git {
        &self.git
    }

    /// The object that `HEAD` or a full reference name stands for.
    pub fn resolve(&self, name: &str) -> Result<Option<String>, GitError> {
        match self.ask(|library| library.refname_to_id(name)) {
            Some(answer) => Ok(answer.map(|id| id.to_string())),
            None => self.git.query(&["rev-parse", "-q", "--verify", name]),
        }
    }

    /// The full name that a symbolic reference points to. `None` for a detached `HEAD`.
    pub fn target_of(&self, name: &str) -> Result<Option<String>, GitError> {
        let target = |library: &Repository| {
            let reference = library.find_reference(name)?;
            Ok(reference.symbolic_target_bytes().map(|name| String::from_utf8_lossy(name).into()))
        };
        match self.ask(target) {
            Some(answer) => Ok(answer.flatten()),
            None => self.git.query(&["symbolic-ref", "-q", name]),
        }
    }

    /// The best common ancestor of two object ids.
    pub fn merge_base(&self, one: &str, other: &str) -> Result<Option<String>, GitError> {
        match self.ask(|library| library.merge_base(one.parse()?, other.parse()?)) {
            Some(Some(id)) => Ok(Some(id.to_string())),
            _ => self.git.query(&["merge-base", one, other]),
        }
    }

    pub fn has_remote(&self, name: &str) -> Result<bool, GitError> {
        let key = format!("remote.{name}.url");
        match self.ask(|library| library.config()?.get_entry(&key).map(drop)) {
            Some(answer) => Ok(answer.is_some()),
            None => Ok(self.git.query(&["config", "--get", &key])?.is_some()),
        }
    }

    /// A file as a commit has it. `path` is relative to the top of the work tree.
    pub fn file(&self, commit: &str, path: &Path) -> Result<Option<Vec<u8>>, GitError> {
        let content = |library: &Repository| {
            let tree = library.find_commit(commit.parse()?)?.tree()?;
            let Ok(entry) = tree.get_path(path) else { return Ok(None) };
            Ok(Some(library.find_blob(entry.id())?.content().to_vec()))
        };
        if let Some(Some(answer)) = self.ask(content) {
            return Ok(answer);
        }
        let mut object = OsStr::new(commit).to_owned();
        object.extend([":".as_ref(), path.as_os_str()]);
        let output = self.git.output(&["cat-file".as_ref(), "blob".as_ref(), &*object])?;
        Ok(output.status.success().then_some(output.stdout))
    }

    /// The names at the top of a commit.
    pub fn names(&self, commit: &str) -> Result<Vec<String>, GitError> {
        let names = |library: &Repository| {
            let tree = library.find_commit(commit.parse()?)?.tree()?;
            Ok(tree.iter().map(|e| String::from_utf8_lossy(e.name_bytes()).into()).collect())
        };
        if let Some(Some(names)) = self.ask(names) {
            return Ok(names);
        }
        let names = self.git.run(&["ls-tree", "-z", "--full-tree", "--name-only", commit])?;
        Ok(names.split_terminator('\0').map(String::from).collect())
    }

    /// libgit2's answer, `Some(None)` for "not found", or `None` if git must be asked.
    fn ask<T>(
        &self,
        question: impl FnOnce(&Repository) -> Result<T, git2::Error>,
    ) -> Option<Option<T>> {
        match question(self.library.as_ref()?) {
            Ok(answer) => Some(Some(answer)),
            Err(error) => (error.code() == ErrorCode::NotFound).then_some(None),
        }
    }
}
