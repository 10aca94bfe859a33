//! Reading a repository: in this process where libgit2 can, else through the `git` program.
//!
//! libgit2 saves a process per question, but cannot open every repository and cannot fetch what a
//! partial clone lacks. So only its answers count, and a "not found" for a reference.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use git2::{AttrCheckFlags, ErrorCode, Repository, RepositoryOpenFlags, Tree};

use super::command::{Git, GitError};
use super::revisions::Blob;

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

    /// A value from git's settings.
    pub fn setting(&self, key: &str) -> Result<Option<String>, GitError> {
        match self.ask(|library| library.config()?.get_string(key)) {
            Some(answer) => Ok(answer),
            None => self.git.query(&["config", "--get", key]),
        }
    }

    /// A file as a commit has it. `path` is relative to the top of the work tree.
    pub fn file(&self, commit: &str, path: &Path) -> Result<Option<Vec<u8>>, GitError> {
        self.snapshot(commit).file(path)
    }

    /// A stored file, as it would be checked out.
    pub fn blob(&self, Blob { id, path }: &Blob) -> Result<Vec<u8>, GitError> {
        if !self.may_be_filtered(path) {
            return self.object("blob", id);
        }
        self.cat_file(&["--filters", &format!("--path={}", path.display()), id])
    }

    /// The bytes of a `blob` or a `commit`, as they are stored.
    pub fn object(&self, kind: &str, id: &str) -> Result<Vec<u8>, GitError> {
        let content = |library: &Repository| Ok(library.odb()?.read(id.parse()?)?.data().to_vec());
        self.ask(content).flatten().map_or_else(|| self.cat_file(&[kind, id]), Ok)
    }

    /// For reading several files of one commit.
    pub fn snapshot<'a>(&'a self, commit: &'a str) -> Snapshot<'a> {
        Snapshot { reader: self, commit, folders: HashMap::new() }
    }

    /// Whether a commit may hold something other than the file's text, as with git-crypt.
    pub fn may_be_filtered(&self, path: &Path) -> bool {
        let has_filter = |library: &Repository| {
            Ok(library.get_attr_bytes(path, "filter", AttrCheckFlags::default())?.is_some())
        };
        self.ask(has_filter) != Some(Some(false))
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

    fn cat_file(&self, args: &[&str]) -> Result<Vec<u8>, GitError> {
        let output = self.git.output(&[&["cat-file"], args].concat())?;
        let failure = GitError::failed("cat-file", &output);
        output.status.success().then_some(output.stdout).ok_or(failure)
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

pub struct Snapshot<'a> {
    reader: &'a Reader,
    commit: &'a str,
    /// A folder of thousands of tasks takes milliseconds to read, so each is read once.
    folders: HashMap<PathBuf, Option<Tree<'a>>>,
}

impl<'a> Snapshot<'a> {
    pub fn file(&mut self, path: &Path) -> Result<Option<Vec<u8>>, GitError> {
        match self.reader.library.as_ref().map(|library| self.read(library, path)) {
            Some(Ok(content)) => Ok(content),
            _ => self.reader.git.file_at(self.commit, path, "blob"),
        }
    }

    fn read(
        &mut self,
        library: &'a Repository,
        path: &Path,
    ) -> Result<Option<Vec<u8>>, git2::Error> {
        let folder = path.parent().unwrap_or(path);
        if !self.folders.contains_key(folder) {
            let top = library.find_commit(self.commit.parse()?)?.tree()?;
            let tree = if folder.as_os_str().is_empty() {
                Some(top)
            } else {
                top.get_path(folder).ok().map(|entry| library.find_tree(entry.id())).transpose()?
            };
            self.folders.insert(folder.into(), tree);
        }
        let name = path.file_name().unwrap_or_default().as_encoded_bytes();
        let entry = self.folders[folder].as_ref().and_then(|tree| tree.get_name_bytes(name));
        entry.map(|entry| Ok(library.find_blob(entry.id())?.content().to_vec())).transpose()
    }
}
