//! The exchange with the remote: one fetch, rebase and push of the task data.
//!
//! Only the task data's own branch is ever pushed, and only if it has an upstream.
//! `docs/sharing.md` tells how two clones' changes are combined.

use std::time::{Duration, Instant, SystemTime};

use serde::Serialize;

use super::project::Project;
use super::recovery::begin_write;
use super::remote::replay::{self, Divergence};
use super::remote::{BranchUpdate, NetworkLock, Pushed, Upstream};
use crate::git::{GitError, Reader, folder_sync};
use crate::model::CommitId;
use crate::model::merge::three_way::Keep;
use crate::report::Result;

/// A push is tried again when another clone has pushed first. This count and [`RETRY_FOR`] end the
/// attempts, which could otherwise go on for ever against a busy remote.
const MAX_PUSHES: u32 = 12;
const RETRY_FOR: Duration = Duration::from_secs(30);
/// The longest delay before another attempt grows by this much each time. The delay is random, so
/// that clones whose pushes collided do not collide again.
const BACK_OFF: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExchangeMode {
    /// Push the local commits, and fetch only if the remote turns out to be ahead.
    Push,
    /// Always fetch first. A [`Keep`] says how to resolve conflicts; without one they are errors.
    Full(Option<Keep>),
}

/// How many commits this process pulled and pushed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Transferred {
    pub pulled: usize,
    pub pushed: usize,
}

/// How many local commits the upstream lacks.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Unpushed {
    pub upstream: String,
    pub commits: usize,
}

/// Rebases onto the upstream where that is ahead, and pushes. `arrived` is called as soon as new
/// task data is on disk, since the push may still hang or fail.
pub fn exchange(
    project: &Project,
    upstream: &Upstream,
    mode: ExchangeMode,
    arrived: impl FnMut(),
) -> Result<Transferred> {
    upstream.check_confinement(project)?;
    let reader = Reader::open(project.data_git()?);
    let mut exchange =
        Exchange { project, upstream, reader, mode, transferred: Transferred::default() };
    NetworkLock::of(project, upstream)?
        .run(mode == ExchangeMode::Push, || exchange.run(arrived))?;
    Ok(exchange.transferred)
}

/// Counts the unpushed commits without contacting the remote. Returns `None` if the task data is
/// not shared.
pub fn unpushed(project: &Project) -> Result<Option<Unpushed>> {
    let Some(upstream) = Upstream::of(project)? else { return Ok(None) };
    let reader = Reader::open(project.data_git()?);
    let commits = match (reader.resolve("HEAD")?, reader.resolve(upstream.tracking())?) {
        (Some(head), known) => count(&reader, known.as_ref(), &head)?,
        (None, _) => 0,
    };
    Ok(Some(Unpushed { upstream: upstream.to_string(), commits }))
}

struct Exchange<'a> {
    project: &'a Project,
    upstream: &'a Upstream,
    reader: Reader,
    mode: ExchangeMode,
    transferred: Transferred,
}

impl Exchange<'_> {
    fn run(&mut self, mut arrived: impl FnMut()) -> Result<()> {
        let deadline = Instant::now() + RETRY_FOR;
        let mut theirs = self.reader.resolve(self.upstream.tracking())?;
        let mut pushes = 0;
        loop {
            if pushes > 0 || self.mode != ExchangeMode::Push || !self.has(theirs.as_ref())? {
                let since = folder_sync::just_now();
                let exists = self.upstream.fetch()?;
                theirs = self.reader.resolve(self.upstream.tracking())?.filter(|_| exists);
                if let (Some(theirs), false) = (&theirs, self.has(theirs.as_ref())?) {
                    self.rebase(theirs, since)?;
                    arrived();
                }
            }
            let head = self.head()?;
            let ahead = count(&self.reader, theirs.as_ref(), &head)?;
            if ahead == 0 {
                return Ok(());
            }
            pushes += 1;
            match self.upstream.push(&self.reader, &head)? {
                Pushed::Yes => {
                    self.transferred.pushed = ahead;
                    return Ok(());
                }
                Pushed::Behind(error) if pushes == MAX_PUSHES || Instant::now() > deadline => {
                    return Err(error.into());
                }
                Pushed::Behind(_) => std::thread::sleep(BACK_OFF.mul_f32(jitter()) * (pushes - 1)),
            }
        }
    }

    /// Puts the local commits on top of the fetched commit `theirs`, and updates the checkout. The
    /// write lock is taken for this step only, so that local writers never wait for the network.
    fn rebase(&mut self, theirs: &CommitId, fetched_since: SystemTime) -> Result<()> {
        let writer = begin_write(self.project)?;
        let (reader, old) = (writer.reader(), self.head()?);
        let base = reader.merge_base(&old, theirs)?;
        let (tip, renumbering) = if base.as_ref() == Some(theirs) {
            return Ok(());
        } else if base.as_ref() == Some(&old) {
            Default::default()
        } else {
            let keep = if let ExchangeMode::Full(keep) = self.mode { keep } else { None };
            let commits = Divergence { base: base.as_ref(), mine: &old, theirs };
            replay::replay(self.project, reader, commits, keep)?
        };
        // The fetched and rebuilt commits must be durable before the branch points to them.
        folder_sync::sync_folders(reader, fetched_since)?;
        let pulled = count(reader, Some(&old), theirs)?;
        BranchUpdate { old, new: tip.unwrap_or(theirs.clone()), renumbering }.run(&writer)?;
        self.transferred.pulled += pulled;
        Ok(())
    }

    fn head(&self) -> Result<CommitId> {
        // If the branch has no commit, the `git` program is asked too, only to get its error
        // message.
        let unborn = || {
            Ok::<_, GitError>(self.reader.git().run(&["rev-parse", "--verify", "HEAD"])?.parse()?)
        };
        Ok(self.reader.resolve("HEAD")?.map_or_else(unborn, Ok)?)
    }

    /// Whether the history of `HEAD` includes `commit`. `None` counts as included.
    fn has(&self, commit: Option<&CommitId>) -> Result<bool> {
        let Some(commit) = commit else { return Ok(true) };
        Ok(self.reader.merge_base(&self.head()?, commit)?.as_ref() == Some(commit))
    }
}

/// How many commits `tip` has that `known` lacks.
fn count(reader: &Reader, known: Option<&CommitId>, tip: &CommitId) -> Result<usize> {
    let range = match known {
        Some(known) if known == tip => return Ok(0),
        Some(known) => format!("{known}..{tip}"),
        None => tip.to_string(),
    };
    Ok(reader.git().run(&["rev-list", &range, "--"])?.lines().count())
}

/// A random number between 0 and 1.
fn jitter() -> f32 {
    getrandom::u32().unwrap_or_default() as f32 / u32::MAX as f32
}
