//! Reading a repository: in this process where libgit2 can, else through the `git` program.
//!
//! libgit2 saves starting a process for each question, but as bundled with git2 0.22 it cannot open
//! every repository, and cannot fetch what a partial clone lacks. So the `git` program is asked
//! whenever libgit2 fails, and whenever it does not find an object.

use std::path::{Path, PathBuf};

use git2::{AttrCheckFlags, ErrorCode, Repository, RepositoryOpenFlags};

use super::error::GitError;
use super::runner::Git;
use crate::model::CommitId;

/// Reads the references, settings and objects of one checkout.
pub struct Reader {
    git: Git,
    /// `None` if libgit2 cannot open this repository.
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
    pub fn resolve(&self, name: &str) -> Result<Option<CommitId>, GitError> {
        let id = match self.ask(|library| library.refname_to_id(name)) {
            Answer::Found(id) => Some(id.to_string()),
            Answer::NotFound => None,
            Answer::AskGit => self.git.query(&["rev-parse", "-q", "--verify", name])?,
        };
        Ok(id.map(CommitId::try_from).transpose()?)
    }

    /// The full name that a symbolic reference points to. `None` for a detached `HEAD`.
    pub fn target_of(&self, name: &str) -> Result<Option<String>, GitError> {
        let target = |library: &Repository| {
            let reference = library.find_reference(name)?;
            Ok(reference.symbolic_target_bytes().map(|name| String::from_utf8_lossy(name).into()))
        };
        match self.ask(target) {
            Answer::Found(target) => Ok(target),
            Answer::NotFound => Ok(None),
            Answer::AskGit => self.git.query(&["symbolic-ref", "-q", name]),
        }
    }

    /// The best common ancestor of two object ids.
    pub fn merge_base(
        &self,
        one: &CommitId,
        other: &CommitId,
    ) -> Result<Option<CommitId>, GitError> {
        let (one, other) = (one.as_str(), other.as_str());
        let id = match self.ask(|library| library.merge_base(one.parse()?, other.parse()?)) {
            Answer::Found(id) => Some(id.to_string()),
            Answer::NotFound | Answer::AskGit => self.git.query(&["merge-base", one, other])?,
        };
        Ok(id.map(CommitId::try_from).transpose()?)
    }

    /// A value from git's settings.
    pub fn setting(&self, key: &str) -> Result<Option<String>, GitError> {
        match self.ask(|library| library.config()?.get_string(key)) {
            Answer::Found(value) => Ok(Some(value)),
            Answer::NotFound => Ok(None),
            Answer::AskGit => self.git.query(&["config", "--get", key]),
        }
    }

    /// A file as a commit has it. `path` is relative to the top of the work tree.
    pub fn file(&self, commit: &CommitId, path: &Path) -> Result<Option<Vec<u8>>, GitError> {
        let read = |library: &Repository| {
            // Only a missing entry means that there is no such file. A missing object may be on the
            // remote of a partial clone.
            let mut entry_id = library.find_commit(commit.as_str().parse()?)?.tree_id();
            for name in path {
                let folder = library.find_tree(entry_id)?;
                let Some(entry) = folder.get_name_bytes(name.as_encoded_bytes()) else {
                    return Ok(None);
                };
                entry_id = entry.id();
            }
            Ok(Some(library.find_blob(entry_id)?.content().to_vec()))
        };
        match self.ask(read) {
            Answer::Found(content) => Ok(content),
            Answer::NotFound | Answer::AskGit => self.git.file_at(commit, path, "blob"),
        }
    }

    /// The file that `HEAD` has at an absolute path, as it would be checked out.
    pub fn committed(&self, path: &Path) -> Result<Option<Vec<u8>>, GitError> {
        let Some(head) = self.resolve("HEAD")? else { return Ok(None) };
        let path = self.git.repo().relative(path);
        if self.may_be_filtered(&path) {
            self.git.file_at(&head, &path, "--filters")
        } else {
            self.file(&head, &path)
        }
    }

    /// A blob's content as it would be checked out, that is, after its path's filter has run.
    pub fn blob(&self, Blob { id, path }: &Blob) -> Result<Vec<u8>, GitError> {
        if !self.may_be_filtered(path) {
            return self.object("blob", id);
        }
        self.cat_file(&["--filters", &format!("--path={}", path.display()), id])
    }

    /// The bytes of a `blob` or a `commit`, as they are stored.
    pub fn object(&self, kind: &str, id: &str) -> Result<Vec<u8>, GitError> {
        let content = |library: &Repository| Ok(library.odb()?.read(id.parse()?)?.data().to_vec());
        match self.ask(content) {
            Answer::Found(bytes) => Ok(bytes),
            Answer::NotFound | Answer::AskGit => self.cat_file(&[kind, id]),
        }
    }

    /// Whether the stored blob may differ from the file's text because of a filter, such as
    /// git-crypt. It is also true when libgit2 cannot tell.
    fn may_be_filtered(&self, path: &Path) -> bool {
        let has_filter = |library: &Repository| {
            Ok(library.get_attr_bytes(path, "filter", AttrCheckFlags::default())?.is_some())
        };
        !matches!(self.ask(has_filter), Answer::Found(false))
    }

    /// The names of the files and folders at the top of a commit's tree.
    pub fn names(&self, commit: &CommitId) -> Result<Vec<String>, GitError> {
        let names = |library: &Repository| {
            let tree = library.find_commit(commit.as_str().parse()?)?.tree()?;
            Ok(tree.iter().map(|e| String::from_utf8_lossy(e.name_bytes()).into()).collect())
        };
        if let Answer::Found(names) = self.ask(names) {
            return Ok(names);
        }
        let names =
            self.git.run(&["ls-tree", "-z", "--full-tree", "--name-only", commit.as_str()])?;
        Ok(names.split_terminator('\0').map(String::from).collect())
    }

    fn cat_file(&self, args: &[&str]) -> Result<Vec<u8>, GitError> {
        let output = self.git.output(&[&["cat-file"], args].concat())?;
        let failure = GitError::failed("cat-file", &output);
        output.status.success().then_some(output.stdout).ok_or(failure)
    }

    fn ask<T>(&self, question: impl FnOnce(&Repository) -> Result<T, git2::Error>) -> Answer<T> {
        match self.library.as_ref().map(question) {
            Some(Ok(value)) => Answer::Found(value),
            Some(Err(error)) if error.code() == ErrorCode::NotFound => Answer::NotFound,
            Some(Err(_)) | None => Answer::AskGit,
        }
    }
}

/// What libgit2 made of a question.
enum Answer<T> {
    Found(T),
    /// For a reference or a setting, this answer is final. An object may still exist: a partial
    /// clone leaves it on the remote until the `git` program fetches it.
    NotFound,
    /// libgit2 cannot open this repository, or failed.
    AskGit,
}

/// A file in some commit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Blob {
    pub id: String,
    /// Relative to the work tree.
    pub path: PathBuf,
}
