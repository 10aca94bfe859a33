//! The state of the sender's checkout, which tells a reader what code a note speaks of.

use std::fs::File;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::Path;

use crate::git::{Git, GitError, LOCAL_LIMIT, Reader};
use crate::model::inbox::Base;
use crate::sys::flock::{Flock, Share};
use crate::sys::fs::make_plain_folder;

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

/// Whether `git status` shows anything. That is most of what a note costs in a large checkout, so
/// senders who ask at once share a run; but only one that began after they asked.
pub fn is_dirty(git: &Git) -> Result<bool, GitError> {
    let path = git.repo().taskpost_folder().join("status");
    let Some(board) = Board::open(&path).filter(|_| !git.is_confined()) else { return status(git) };
    let (asked_at, _) = board.read();
    let answer = || Some(board.read()).filter(|(run, _)| *run > asked_at).and_then(|(_, it)| it);
    let turn = Flock::take_unless(&path, Share::Exclusive, LOCAL_LIMIT, || answer().is_some());
    if let Some(dirty) = answer() {
        return Ok(dirty);
    }
    let Ok(Some(_turn)) = turn else { return status(git) };
    let run = board.read().0.wrapping_add(1);
    let announced = board.write(run, None);
    let dirty = status(git)?;
    if announced {
        board.write(run, Some(dirty));
    }
    Ok(dirty)
}

/// libgit2 disagrees with `git status` in too many set-ups, so the program is asked.
fn status(git: &Git) -> Result<bool, GitError> {
    let mut status = vec!["--no-optional-locks", "status", "--porcelain"];
    if git.is_confined() {
        status.push("--ignore-submodules=dirty");
    }
    Ok(!git.run(&status)?.is_empty())
}

/// One small file: the number of the latest run of `git status`, and its answer once it has one.
struct Board(File);

impl Board {
    fn open(path: &Path) -> Option<Self> {
        make_plain_folder(path.parent()?).ok()?;
        let mut options = File::options();
        options.read(true).write(true).create(true).custom_flags(nix::libc::O_NOFOLLOW);
        options.open(path).ok().map(Self)
    }

    fn read(&self) -> (u64, Option<bool>) {
        let mut word = [0; 8];
        let _ = self.0.read_exact_at(&mut word, 0);
        let word = u64::from_le_bytes(word);
        (word >> 2, (word & 2 != 0).then_some(word & 1 != 0))
    }

    fn write(&self, run: u64, dirty: Option<bool>) -> bool {
        let word = run << 2 | dirty.map_or(0, |dirty| 2 | u64::from(dirty));
        self.0.write_all_at(&word.to_le_bytes(), 0).is_ok()
    }
}
