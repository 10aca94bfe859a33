//! One step of a session: gather what is pending, ask the gate, hand the answer over, and only
//! then take it off the queue.
//!
//! All of that happens under the session's lock, so parallel hooks inject a thing once, and a hook
//! that is killed leaves everything for the next.

use std::cell::LazyCell;
use std::io;
use std::time::{Duration, Instant};

use super::dequeue::{dequeue, recover_replies};
use super::gather;
use crate::gate::{self, Action, Decision, Event, PendingNote, Step, Wording, frame};
use crate::ops::staleness::Checker;
use crate::report::{IoContext, Result};
use crate::sessions::fault_log::log_if_failed;
use crate::sessions::pause::PauseWaiter;
use crate::sessions::{Session, State, WakeMethod};

/// From the batch that a call had, the one that is running now.
pub type CurrentBatch = fn(&str) -> Option<String>;

/// What an agent needs done differently.
#[derive(Default)]
pub struct Quirks {
    /// After this long a paused call is refused.
    pub pause_limit: Option<Duration>,
    /// Makes a paused call one batch with those of later replies, all chosen before a note was read.
    pub current_batch: Option<CurrentBatch>,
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
    let deadline = quirks.pause_limit.map(|pause_limit| Instant::now() + pause_limit);
    let mut paused_in_epoch = None;
    let mut timed_out = false;
    loop {
        let lock = session.lock()?;
        log_if_failed(state, session, recover_replies(session, step, quirks.drops_replies));
        let pending = gather::gather(state, session, step)?;
        let is_for_a_wake = quirks.extends_as_user && session.record.wake != WakeMethod::Never;
        if let Event::TurnEnd { max_streak } = &mut step.event
            && is_for_a_wake
            && !pending.notes.is_empty()
        {
            *max_streak = Some(0);
        }
        let mut memory = session.record.memory.clone();
        // Some agents cancel a held call but leave its hook running. What that hook said would
        // reach nobody, so it must use nothing up.
        let abandoned =
            !step.subagent && paused_in_epoch.is_some_and(|epoch| epoch != memory.epoch);
        let checker = LazyCell::new(|| session.project().as_ref().map(Checker::for_delivery));
        let remarks = |pending_note: &PendingNote| {
            checker.iter().flat_map(|it| it.remarks(&pending_note.note)).collect()
        };
        let wording = Wording { mark: &session.record.mark, remarks: &remarks };
        let decision = match &step.event {
            Event::BeforeTool { tool, .. } if abandoned => refusal(frame::abandoned_call(tool)),
            Event::BeforeTool { tool, .. } if timed_out => refusal(frame::still_paused(tool)),
            _ => gate::decide(step, &pending, &mut memory, &wording),
        };
        let changed = memory != session.record.memory;
        session.record.memory = memory;

        if decision.action == Action::Wait {
            if changed {
                log_if_failed(state, session, session.save(&lock));
            }
            paused_in_epoch = Some(session.record.memory.epoch);
            let waiter = PauseWaiter::on(&session.mailbox())?;
            drop(lock);
            timed_out = waiter.is_some_and(|waiter| !waiter.sleep(deadline));
            if let (Event::BeforeTool { batch: Some(batch), .. }, Some(current_batch)) =
                (&mut step.event, quirks.current_batch)
                && let Some(current) = current_batch(batch)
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
        let dequeued = dequeue(state, session, &pending, &decision.used, quirks.drops_replies);
        log_if_failed(state, session, dequeued);
        drop(lock);
        if decision.needs_wake {
            log_if_failed(state, session, session.wake());
        }
        return Ok(answered);
    }
}

fn refusal(reason: String) -> Decision {
    Decision { action: Action::Refuse(reason), ..Decision::default() }
}
