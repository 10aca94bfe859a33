//! Finding the repository and its task data from any folder, by reading git's link files.
//!
//! Starting git would cost a hook more than all else it does, and libgit2 cannot open every
//! repository.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::project::DATA_FOLDER;
use crate::git::Repo;
use crate::report::Explain;
use crate::sys::fs::read_regular;

/// Longer than any path in a link file.
const MAX_LINK_BYTES: u64 = 8192;

#[derive(Debug, thiserror::Error)]
pub enum NoRepository {
    #[error("{} is not inside a git repository", .0.display())]
    Outside(PathBuf),
    #[error("the bare repository {} has no worktree with task data", .0.display())]
    Bare(PathBuf),
}

impl Explain for NoRepository {
    fn reason(&self) -> String {
        "not-a-repository".into()
    }

    fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::Outside(_) => "change to your project, or start one with `git init`",
            Self::Bare(_) => "run this in one of its worktrees; `git worktree add DIR` makes one",
        };
        Some(hint.into())
    }
}

/// The root for the physical folder `cwd`, and the caller's own checkout.
pub fn locate(cwd: &Path, tasks: &Path) -> Result<(PathBuf, Option<Repo>), NoRepository> {
    // Only the metadata folder tells a project inside a larger repository from a namesake.
    let mut nested = None;
    for folder in cwd.ancestors() {
        if folder.ends_with(DATA_FOLDER) {
            nested = None;
            continue;
        }
        if let Some(own) = checkout_at(folder) {
            let prefix = nested.and_then(|nested: &Path| nested.strip_prefix(folder).ok());
            return Ok((root_of(&own, prefix, tasks), Some(own)));
        }
        if is_git_dir(folder) && !folder.ends_with(".git") {
            let root = data_worktree_parent(folder).ok_or(NoRepository::Bare(folder.into()))?;
            return Ok((root.clone(), checkout_at(&root)));
        }
        nested = nested.or(folder.join(tasks).join("metadata").is_dir().then_some(folder));
    }
    Ok((nested.ok_or(NoRepository::Outside(cwd.into()))?.into(), None))
}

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
        follow(&dot_git, "gitdir: ")?
    };
    let common_dir = common_dir_of(&git_dir);
    is_git_dir(&common_dir).then_some(())?;
    Some(Repo { work_tree: folder.canonicalize().ok()?, git_dir, common_dir })
}

pub fn common_dir_of(git_dir: &Path) -> PathBuf {
    follow(&git_dir.join("commondir"), "").unwrap_or_else(|| git_dir.into())
}

/// Task data belongs to the main checkout. Where there is none, it is where `init` ran.
fn root_of(own: &Repo, prefix: Option<&Path>, tasks: &Path) -> PathBuf {
    let project_in = |top: PathBuf| prefix.map_or(top.clone(), |prefix| top.join(prefix));
    let has_tasks = |root: &PathBuf| root.join(tasks).is_dir() || root.join(DATA_FOLDER).is_dir();
    let here = project_in(own.work_tree.clone());
    let is_main = own.git_dir == own.common_dir;
    let main = if is_main { Some(here.clone()) } else { main_top(&own.common_dir).map(project_in) };
    (main.clone().filter(has_tasks))
        .or_else(|| data_worktree_parent(&own.common_dir))
        .or_else(|| Some(here.clone()).filter(has_tasks))
        .or_else(|| main.filter(|_| is_main || !is_bare(&own.common_dir)))
        .unwrap_or(here)
}

fn main_top(common_dir: &Path) -> Option<PathBuf> {
    if common_dir.ends_with(".git") {
        return common_dir.parent().map(Path::to_owned);
    }
    // A submodule's git directory lies elsewhere, and names its checkout.
    common_dir.join(config(common_dir)?.get_path("core.worktree").ok()?).canonicalize().ok()
}

fn data_worktree_parent(common_dir: &Path) -> Option<PathBuf> {
    fs::read_dir(common_dir.join("worktrees")).ok()?.flatten().find_map(|entry| {
        let dot_git = follow(&entry.path().join("gitdir"), "")?;
        let top = dot_git.parent().filter(|top| top.ends_with(DATA_FOLDER))?;
        top.parent().map(Path::to_owned)
    })
}

fn is_git_dir(folder: &Path) -> bool {
    folder.join("HEAD").exists() && folder.join("objects").is_dir()
}

fn is_bare(git_dir: &Path) -> bool {
    config(git_dir).is_some_and(|config| config.get_bool("core.bare").unwrap_or(false))
}

fn config(git_dir: &Path) -> Option<git2::Config> {
    git2::Config::open(&git_dir.join("config")).ok()
}

/// The physical path that a link file names, which may be relative to the file.
fn follow(link: &Path, label: &str) -> Option<PathBuf> {
    let bytes = read_regular(link, MAX_LINK_BYTES).ok()?;
    let target = OsStr::from_bytes(bytes.strip_prefix(label.as_bytes())?.trim_ascii_end());
    link.parent()?.join(target).canonicalize().ok()
}
