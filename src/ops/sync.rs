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

/// The code of the result line for a failure.
pub const ERROR: &str = "SYNC_ERROR";

/// The longest that [`watch`] backs off while the same failure repeats, unless its own interval is
/// longer. Without a limit, it would be slow to notice that the remote is back.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// What an exchange did. An exchange that failed may still have done part of its work.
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

    /// Warnings about renumbered tasks and a failed push. `what` names the thing that was
    /// committed, such as "the change".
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

    /// Brings local state up to date with the task data: moves claims and mail to the new ids of
    /// renumbered tasks, and queues unread notes to their holders.
    ///
    /// It reads what is on disk, not what the last fetch brought, so it also finishes the work of a
    /// run that was killed. The task data is safe whatever happens here, so errors are only logged.
    fn catch_up(&mut self, project: &Project) {
        let Ok(state) = State::locate() else { return };
        let mut catch_up = || -> Result<()> {
            for renumbered in Renumbered::unfollowed(project)? {
                follow_renumbering(&state, project, &renumbered.from, &renumbered.to)?;
                renumbered.set_followed(project)?;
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

/// Pushes what was just committed, if task data is shared. After a failure the commit stays local,
/// and goes out with the next push.
pub fn publish(project: &Project) -> Synced {
    Synced::of(project, |synced| {
        let outcome = synced.exchange(project, ExchangeMode::Push);
        // A sender in a sandbox can neither commit nor queue its notes. If this write has committed
        // such notes, they still need queuing. A renumbered task also needs its local state moved.
        if store::clear_sandbox_folder(project)
            || synced.upstream.is_some() && !Renumbered::unfollowed(project)?.is_empty()
        {
            synced.catch_up(project);
        }
        outcome
    })
}

/// The warning for a commit that was not pushed. `what` names the thing that was committed, such as
/// "the note".
pub fn unpushed_warning(what: &str, error: &Error) -> Warning {
    let hint = error.hint().unwrap_or("`taskpost sync` tries again".into());
    Warning::caused_by(format!("{what} is committed but not pushed"), error).with_hint(hint)
}

/// Commits any uncommitted notes and, if task data is shared, the tasks that were edited by hand.
/// Then fetches, rebases and pushes. `keep` says which side wins a conflict.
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

/// Fetches, rebases and pushes. Unlike [`sync`] it does not commit edits made by hand, which a
/// person may not have finished.
pub fn pull_and_push(project: &Project) -> Synced {
    Synced::of(project, |synced| {
        // Beginning a write finishes or undoes any write that was interrupted.
        drop(begin_write(project)?);
        synced.catch_up(project);
        synced.exchange(project, ExchangeMode::Full(None))
    })
}

/// Syncs for ever, sleeping for `pause` between attempts, and returns only if it cannot start.
/// `tell` is called for the first attempt, and for each later attempt that changed something or
/// whose success or failure differs from the previous attempt's.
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

/// Queues the task's unread notes that `session` has neither waiting nor injected, and returns how
/// many. They are never queued as urgent: nothing that arrives through git may steer or wake a
/// session.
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
