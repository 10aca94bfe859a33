//! One step of a session: gather what is pending, ask the gate, hand the answer over, and only
//! then take it off the queue.
//!
//! All of that happens under the session's lock, so parallel hooks inject a thing once, and a hook
//! that is killed leaves everything for the next.

use std::cell::LazyCell;
use std::io;
use std::time::{Duration, Instant};

use super::dequeue::{review, settle};
use super::gather;
use crate::gate::{self, Action, Decision, Event, Peer, Step, Voice, frame};
use crate::ops::staleness::Checker;
use crate::report::{IoContext, Result};
use crate::sessions::fault_log::log_if_failed;
use crate::sessions::pause::Sleeper;
use crate::sessions::{Session, State, Wake};

/// From the batch that a call had, the one that is running now.
pub type Rebatch = fn(&str) -> Option<String>;

/// What an agent needs done differently.
#[derive(Default)]
pub struct Quirks {
    /// After this long a paused call is refused.
    pub patience: Option<Duration>,
    /// Makes a paused call one batch with those of later replies, all chosen before a note was read.
    pub rebatch: Option<Rebatch>,
    /// What the agent is handed is kept until it is known to have arrived.
    pub drops_replies: bool,
    /// A peer note never extends a turn if a new one can be started for it.
    pub extends_as_user: bool,
}

/// Runs a step through the gate, and gives the decision to `answer`, which replies to the agent.
pub fn run_step<T>(
    state: &State,
    session: &mut Session,
    step: &Step,
    quirks: &Quirks,
    answer: impl FnOnce(&Session, &Decision) -> io::Result<T>,
) -> Result<T> {
    let step = &mut step.clone();
    let deadline = quirks.patience.map(|patience| Instant::now() + patience);
    let mut held_in_epoch = None;
    let mut timed_out = false;
    loop {
        let lock = session.lock()?;
        log_if_failed(state, session, review(session, step, quirks.drops_replies));
        let pending = gather::gather(state, session, step)?;
        let is_for_a_wake = quirks.extends_as_user && session.record.wake != Wake::Never;
        if let Event::TurnEnd { max_streak } = &mut step.event
            && is_for_a_wake
            && !pending.peers.is_empty()
        {
            *max_streak = Some(0);
        }
        let mut memory = session.record.memory.clone();
        // Some agents cancel a held call but leave its hook running. What that hook said would
        // reach nobody, so it must use nothing up.
        let abandoned = !step.subagent && held_in_epoch.is_some_and(|epoch| epoch != memory.epoch);
        let checker = LazyCell::new(|| session.project().as_ref().map(Checker::for_delivery));
        let remarks = |peer: &Peer| checker.iter().flat_map(|it| it.remarks(&peer.note)).collect();
        let voice = Voice { mark: &session.record.mark, remarks: &remarks };
        let decision = match &step.event {
            Event::BeforeTool { tool, .. } if abandoned => refusal(frame::abandoned_call(tool)),
            Event::BeforeTool { tool, .. } if timed_out => refusal(frame::still_paused(tool)),
            _ => gate::decide(step, &pending, &mut memory, &voice),
        };
        let changed = memory != session.record.memory;
        session.record.memory = memory;

        if decision.action == Action::Wait {
            if changed {
                log_if_failed(state, session, session.save(&lock));
            }
            held_in_epoch = Some(session.record.memory.epoch);
            let sleeper = Sleeper::on(&session.mailbox())?;
            drop(lock);
            timed_out = sleeper.is_some_and(|sleeper| !sleeper.sleep(deadline));
            if let (Event::BeforeTool { batch: Some(batch), .. }, Some(rebatch)) =
                (&mut step.event, quirks.rebatch)
                && let Some(current) = rebatch(batch)
            {
                *batch = current;
            }
            continue;
        }

        let answered = answer(session, &decision).context("answer", "the agent")?;
        // The agent has its answer, and a fault from here on must not change it.
        if changed {
            log_if_failed(state, session, session.save(&lock));
        }
        let settled = settle(state, session, &pending, &decision.used, quirks.drops_replies);
        log_if_failed(state, session, settled);
        drop(lock);
        if decision.ring {
            log_if_failed(state, session, session.ring());
        }
        return Ok(answered);
    }
}

fn refusal(reason: String) -> Decision {
    Decision { action: Action::Refuse(reason), ..Decision::default() }
}
