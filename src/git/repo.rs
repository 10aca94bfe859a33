//! Finding a repository's folders by reading git's link files, such as `.git` and `commondir`.
//!
//! Starting git for this would cost an agent's hook more than everything else it does, and libgit2
//! cannot open every repository.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::sys::fs::read_regular;

/// One checkout of a repository. The paths are physical: absolute, with every symlink resolved.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Repo {
    pub work_tree: PathBuf,
    /// Contains this checkout's `HEAD` and index.
    pub git_dir: PathBuf,
    /// Contains the objects, branches and settings that all checkouts share.
    pub common_dir: PathBuf,
}

impl Repo {
    /// Where taskpost keeps its own working files for this checkout.
    pub fn taskpost_folder(&self) -> PathBuf {
        self.git_dir.join("taskpost")
    }

    /// Makes a physical path relative to the work tree. A path outside it is returned unchanged.
    pub fn relative(&self, path: &Path) -> PathBuf {
        path.strip_prefix(&self.work_tree).unwrap_or(path).into()
    }
}

/// Longer than any path in a link file. It keeps a huge file from being read into memory.
const MAX_LINK_BYTES: u64 = 8192;

/// The checkout that `folder` lies in.
pub fn checkout_around(folder: &Path) -> Option<Repo> {
    folder.ancestors().find_map(checkout_at)
}

/// The checkout whose top is `folder`.
pub fn checkout_at(folder: &Path) -> Option<Repo> {
    let dot_git = folder.join(".git");
    let git_dir = if fs::metadata(&dot_git).ok()?.is_dir() {
        dot_git.canonicalize().ok()?
    } else {
        follow_link(&dot_git, "gitdir: ")?
    };
    let common_dir = common_dir_of(&git_dir);
    is_git_dir(&common_dir).then_some(())?;
    Some(Repo { work_tree: folder.canonicalize().ok()?, git_dir, common_dir })
}

pub fn common_dir_of(git_dir: &Path) -> PathBuf {
    follow_link(&git_dir.join("commondir"), "").unwrap_or_else(|| git_dir.into())
}

/// The top folder of the repository's main checkout, if it can be found.
pub fn main_top(common_dir: &Path) -> Option<PathBuf> {
    if common_dir.ends_with(".git") {
        return common_dir.parent().map(Path::to_owned);
    }
    // A submodule's git directory lies elsewhere, and names its checkout.
    common_dir.join(config(common_dir)?.get_path("core.worktree").ok()?).canonicalize().ok()
}

pub fn is_git_dir(folder: &Path) -> bool {
    folder.join("HEAD").exists() && folder.join("objects").is_dir()
}

pub fn is_bare(git_dir: &Path) -> bool {
    config(git_dir).is_some_and(|config| config.get_bool("core.bare").unwrap_or(false))
}

fn config(git_dir: &Path) -> Option<git2::Config> {
    git2::Config::open(&git_dir.join("config")).ok()
}

/// The physical path that a link file names after `prefix`. A relative path starts from the file's
/// folder.
pub fn follow_link(link: &Path, prefix: &str) -> Option<PathBuf> {
    let bytes = read_regular(link, MAX_LINK_BYTES).ok()?;
    let target = OsStr::from_bytes(bytes.strip_prefix(prefix.as_bytes())?.trim_ascii_end());
    link.parent()?.join(target).canonicalize().ok()
}
