//! Finding the repository and its task data from any folder, by reading git's link files.
//!
//! Starting git would cost a hook more than all else it does, and libgit2 cannot open every
//! repository.

use std::fs;
use std::path::{Path, PathBuf};

use crate::git::{Repo, checkout_at, follow_link, is_bare, is_git_dir, main_top};
use crate::model::DATA_FOLDER;
use crate::report::Explain;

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

/// Finds the project's root and the caller's own checkout, starting from the physical folder `cwd`.
/// `tasks` is the task folder, relative to the root.
pub fn locate(cwd: &Path, tasks: &Path) -> Result<(PathBuf, Option<Repo>), NoRepository> {
    // A project may lie in a subfolder of a larger repository. It is recognised by the `metadata`
    // folder inside its task folder, since an unrelated folder could have the task folder's name.
    let mut nested = None;
    for folder in cwd.ancestors() {
        // The data branch's worktree is not a project itself: the root is above it.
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

/// Chooses the root for the checkout `own`. `prefix` is the project's subfolder, if it has one.
///
/// All worktrees share the task data of the main checkout. If that has none, as in a bare
/// repository, the root is the worktree in which `taskpost init` ran. If there is no task data yet,
/// the root is where `init` should put it.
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

/// The folder that contains the data branch's worktree, according to git's list of worktrees.
fn data_worktree_parent(common_dir: &Path) -> Option<PathBuf> {
    fs::read_dir(common_dir.join("worktrees")).ok()?.flatten().find_map(|entry| {
        let dot_git = follow_link(&entry.path().join("gitdir"), "")?;
        let top = dot_git.parent().filter(|top| top.ends_with(DATA_FOLDER))?;
        top.parent().map(Path::to_owned)
    })
}
