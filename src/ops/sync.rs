//! Exchanging task data with other clones, and bringing this machine's sessions up to date with it.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

use super::claims::follow_renumbering;
use super::holders;
use super::queue::{QueueOutcome, queue};
use crate::model::TaskId;
use crate::model::merge::three_way::Keep;
use crate::report::{Error, Result, ResultLine, Warning};
use crate::sessions::{Mail, Session, State, fault_log};
use crate::store::exchange::{self, ExchangeMode, Transferred};
use crate::store::remote::{self, SyncError, Upstream};
use crate::store::{self, Project, Renumbered, begin_write};

pub const ERROR: &str = "SYNC_ERROR";

/// A remote that keeps failing is asked less and less often, down to this.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// What an exchange did, which may be something even if it then failed.
#[derive(Debug, Default)]
#[must_use]
pub struct Synced {
    /// `None` where task data is not shared.
    pub upstream: Option<Upstream>,
    pub transferred: Transferred,
    /// Notes newly queued to sessions on this machine.
    pub queued: usize,
    pub renumbered: Vec<Renumbered>,
    /// Changed task files that were not committed, since that would drop tasks or notes.
    pub left_alone: Vec<PathBuf>,
    pub failure: Option<Error>,
}

impl Synced {
    pub fn line(&self) -> ResultLine {
        if let Some(error) = &self.failure {
            return ResultLine::error(ERROR, error);
        }
        ResultLine::new("SYNCED")
            .field("upstream", self.upstream.as_ref().map_or("none".into(), Upstream::to_string))
            .keyed("pulled", self.transferred.pulled)
            .keyed("pushed", self.transferred.pushed)
            .keyed("queued", self.queued)
    }

    /// What the maker of the commit `what` should know, each with what could be done about it.
    pub fn warnings(&self, what: &str) -> impl Iterator<Item = Warning> {
        let unpushed = self.failure.as_ref().map(|error| unpushed_warning(what, error));
        self.renumbered.iter().map(Warning::new).chain(unpushed)
    }

    /// Finds the upstream and runs `work`. What `work` did before a failure is still reported.
    fn of(project: &Project, work: impl FnOnce(&mut Self) -> Result<()>) -> Self {
        let mut synced = Self::default();
        let outcome = Upstream::of(project).and_then(|upstream| {
            synced.upstream = upstream;
            work(&mut synced)
        });
        Self { failure: outcome.err(), ..synced }
    }

    fn exchange(&mut self, project: &Project, mode: ExchangeMode) -> Result<()> {
        let Some(upstream) = self.upstream.clone() else { return Ok(()) };
        self.transferred = exchange::exchange(project, &upstream, mode, || self.catch_up(project))?;
        Ok(())
    }

    /// It works from what is on disk, not from what just arrived, so it also makes up for a run
    /// that died. The task data is safe whatever happens here, so faults are only logged.
    fn catch_up(&mut self, project: &Project) {
        let Ok(state) = State::locate() else { return };
        let mut catch_up = || -> Result<()> {
            for renumbered in Renumbered::unfollowed(project)? {
                follow_renumbering(&state, project, &renumbered.from, &renumbered.to)?;
                renumbered.mark_followed(project)?;
                self.renumbered.push(renumbered);
            }
            for (task, holder) in holders::holders(&state, project)? {
                let Some(session) = holder.session else { continue };
                match queue_unread(&state, project, &task, &session) {
                    Ok(count) => self.queued += count,
                    Err(error) => fault_log::record(&state, "sync", &error),
                }
            }
            Ok(())
        };
        if let Err(error) = catch_up() {
            fault_log::record(&state, "sync", &error);
        }
    }
}

/// Pushes what was just committed, if task data is shared. A failure leaves it for the next push.
pub fn publish(project: &Project) -> Synced {
    Synced::of(project, |synced| {
        let outcome = synced.exchange(project, ExchangeMode::Push);
        // A sandboxed sender could not queue its notes, which were committed along with this write.
        if store::take_sandboxed_commit(project)
            || synced.upstream.is_some() && !Renumbered::unfollowed(project)?.is_empty()
        {
            synced.catch_up(project);
        }
        outcome
    })
}

/// Why the commit `what` stayed on this machine, and what to do about it.
pub fn unpushed_warning(what: &str, error: &Error) -> Warning {
    let hint = error.hint().unwrap_or("`taskpost sync` tries again".into());
    Warning::caused_by(format!("{what} is committed but not pushed"), error).with_hint(hint)
}

/// Commits waiting notes and tasks that were edited by hand, then fetches, rebases and pushes.
pub fn sync(project: &Project, keep: Option<Keep>) -> Synced {
    Synced::of(project, |synced| {
        project.require_tasks()?;
        let writer = begin_write(project)?;
        writer.commit_waiting_notes()?;
        if synced.upstream.is_some() {
            synced.left_alone = remote::commit_hand_edits(&writer)?;
        }
        drop(writer);
        synced.catch_up(project);
        synced.exchange(project, ExchangeMode::Full(keep))
    })
}

/// Fetches, rebases and pushes, and commits no edit that may be half made.
pub fn pull_and_push(project: &Project) -> Synced {
    Synced::of(project, |synced| {
        drop(begin_write(project)?);
        synced.catch_up(project);
        synced.exchange(project, ExchangeMode::Full(None))
    })
}

/// Syncs again after each `pause`, for ever. `tell` hears of the first round, and of each that
/// moved something or ended otherwise than the one before.
pub fn watch(project: &Project, pause: Duration, mut tell: impl FnMut(&Synced)) -> Error {
    match project.require_tasks().map_err(Error::from).and_then(|()| Upstream::of(project)) {
        Ok(Some(_)) => {}
        Ok(None) => return SyncError::NotShared.into(),
        Err(error) => return error,
    }
    let (mut synced, mut told, mut wait) = (sync(project, None), None, pause);
    loop {
        let ending = Some(synced.failure.as_ref().map(Error::reason));
        let is_news = synced.transferred != Transferred::default()
            || synced.queued > 0
            || !synced.renumbered.is_empty();
        if is_news || ending != told {
            tell(&synced);
        }
        let is_failing_again = synced.failure.is_some() && ending == told;
        wait = if is_failing_again {
            wait.saturating_mul(2).min(LONGEST_PAUSE.max(pause))
        } else {
            pause
        };
        told = ending;
        std::thread::sleep(wait);
        synced = pull_and_push(project);
    }
}

/// Always as peer notes, and never urgent: nothing that git carries can steer or wake a session.
fn queue_unread(
    state: &State,
    project: &Project,
    task: &TaskId,
    session: &Session,
) -> Result<usize> {
    let entries = [session.mailbox().entries()?, session.injected().entries()?].concat();
    let queued = |entry| if let Mail::Note(queued) = entry { Some(queued.id) } else { None };
    let known: HashSet<_> = entries.into_iter().filter_map(queued).collect();
    let file = project.task(task)?;
    let inbox = file.inbox()?;
    let new = inbox.unread().filter(|note| !known.contains(&note.id));
    let outcomes = new.map(|note| queue(state, project, &file, &note.id, false));
    Ok(outcomes.filter(|live| matches!(live, QueueOutcome::Queued { .. })).count())
}
