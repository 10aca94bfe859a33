//! The state of the sender's checkout, which tells a reader what code a note speaks of.

use crate::git::{Git, GitError, Reader};
use crate::model::inbox::Base;

/// The commit and branch that the sender has checked out. Off the primary branch, this also gives
/// the merge base with that branch.
pub fn base(git: Git) -> Result<Base, GitError> {
    let reader = Reader::open(git);
    let Some(id) = reader.resolve("HEAD")? else { return Ok(Base::Unknown) };
    let target = reader.target_of("HEAD")?;
    let branch = target.as_deref().map_or("HEAD", |name| name.trim_start_matches("refs/heads/"));
    let primary = primary(&reader)?;
    let tip = if branch == primary { None } else { reader.resolve(&local(&primary))? };
    let merge_base = tip.and_then(|tip| reader.merge_base(&id, &tip).ok().flatten());
    Ok(Base::Commit { id, branch: branch.into(), merge_base })
}

/// The primary branch's name: `origin`'s default branch, or else `main` or `master`.
fn primary(reader: &Reader) -> Result<String, GitError> {
    if let Some(target) = reader.target_of("refs/remotes/origin/HEAD")? {
        return Ok(target.trim_start_matches("refs/remotes/origin/").into());
    }
    let is_master =
        reader.resolve(&local("main"))?.is_none() && reader.resolve(&local("master"))?.is_some();
    Ok(if is_master { "master" } else { "main" }.into())
}

fn local(branch: &str) -> String {
    format!("refs/heads/{branch}")
}

/// Whether `git status` shows anything. This runs the `git` program, because the status from
/// libgit2 (git2 0.22) disagrees with that of git 2.47 in too many set-ups.
pub fn is_dirty(git: &Git) -> Result<bool, GitError> {
    let mut status = vec!["--no-optional-locks", "status", "--porcelain"];
    if git.is_confined() {
        // To look inside a submodule, git would use the submodule's own configuration, in which a
        // sandboxed agent could name a program to run.
        status.push("--ignore-submodules=dirty");
    }
    Ok(!git.run(&status)?.is_empty())
}
