//! One step of a session: gather what is pending, ask the gate, hand the answer over, and only
//! then take it off the queue.
//!
//! All of that happens under the session's lock, so parallel hooks inject a thing once, and a hook
//! that dies before it has answered leaves everything for the next.

mod enrol;
mod pending;

use std::io;
use std::time::{Duration, Instant};

pub use self::enrol::{Visitor, enrol};
use crate::error::{IoContext, Result};
use crate::gate::{self, Action, Decision, Event, Item, Peer, Pending, Step, Voice, frame};
use crate::live::journal::{self, Journal, Stage};
use crate::live::mailbox::{Entry, Pointer};
use crate::live::pause::Sleeper;
use crate::live::{Session, State, registry};
use crate::sys::process::Process;

/// From the batch that a call had, the one that is running now.
pub type Rebatch = fn(&str) -> Option<String>;

/// How a paused call is held.
#[derive(Default)]
pub struct Hold {
    /// After this long it is refused.
    pub patience: Option<Duration>,
    /// Makes it one batch with the calls of later replies, all chosen before any note was read.
    pub rebatch: Option<Rebatch>,
}

/// Runs a step through the gate, and gives the decision to `answer`, which replies to the agent.
pub fn step<T>(
    state: &State,
    session: &mut Session,
    step: &Step,
    hold: &Hold,
    answer: impl FnOnce(&Session, &Decision) -> io::Result<T>,
) -> Result<T> {
    let step = &mut step.clone();
    let deadline = hold.patience.map(|patience| Instant::now() + patience);
    let mut held_in_epoch = None;
    let mut timed_out = false;
    loop {
        let lock = session.lock()?;
        let pending = pending::gather(state, session, step)?;
        let mut memory = session.record.memory.clone();
        // Some agents cancel a held call but leave its hook running. What that hook said would
        // reach nobody, so it must use nothing up.
        let abandoned = !step.subagent && held_in_epoch.is_some_and(|epoch| epoch != memory.epoch);
        let voice = Voice { mark: &session.record.mark, remarks: &|_| Vec::new() };
        let decision = match &step.event {
            Event::BeforeTool { tool, .. } if abandoned => refusal(frame::abandoned_call(tool)),
            Event::BeforeTool { tool, .. } if timed_out => refusal(frame::still_paused(tool)),
            _ => gate::decide(step, &pending, &mut memory, &voice),
        };
        let changed = memory != session.record.memory;
        session.record.memory = memory;

        if decision.action == Action::Wait {
            if changed {
                note_fault(state, session, session.save(&lock).map_err(Into::into));
            }
            held_in_epoch = Some(session.record.memory.epoch);
            let sleeper = Sleeper::on(&session.mailbox())?;
            drop(lock);
            timed_out = sleeper.is_some_and(|sleeper| !sleeper.sleep(deadline));
            if let (Event::BeforeTool { batch: Some(batch), .. }, Some(rebatch)) =
                (&mut step.event, hold.rebatch)
                && let Some(current) = rebatch(batch)
            {
                *batch = current;
            }
            continue;
        }

        let answered = answer(session, &decision).context("answer", "the agent")?;
        // The agent has its answer, and a fault from here on must not change it.
        if changed {
            note_fault(state, session, session.save(&lock).map_err(Into::into));
        }
        note_fault(state, session, settle(state, session, &pending, &decision.used));
        drop(lock);
        if decision.ring {
            note_fault(state, session, session.ring().map(drop).map_err(Into::into));
        }
        return Ok(answered);
    }
}

/// Ends the session of a process, if it has one.
pub fn end(state: &State, process: &Process) -> Result<()> {
    let lock = state.lock()?;
    let Some(session) = Session::of(state, process)? else { return Ok(()) };
    Ok(registry::retire(state, &lock, session.identity)?)
}

fn refusal(reason: String) -> Decision {
    Decision { action: Action::Refuse(reason), ..Decision::default() }
}

fn note_fault(state: &State, session: &Session, result: Result<()>) {
    if let Err(error) = result {
        journal::fault(state, &session.record.agent, &error);
    }
}

/// Takes what was handed over off the queue.
fn settle(state: &State, session: &Session, pending: &Pending, used: &[Item]) -> Result<()> {
    let mailbox = session.mailbox();
    for item in used {
        match item {
            Item::Notice(topic) => mailbox.remove(&Entry::Notice(*topic))?,
            Item::UserNote => mailbox.remove(&Entry::UserNote)?,
            Item::Guidance(written) => mailbox.remove(&Entry::Guidance(*written))?,
            Item::Peer(index) => {
                let Peer { task, note, urgent } = &pending.peers[*index];
                if let Some(project) = &session.record.project {
                    let journal = Journal::of(state, project, task);
                    let recorded = journal.record(Stage::Injected, &session.name(), [&note.id]);
                    note_fault(state, session, recorded.map_err(Into::into));
                }
                let pointer = Pointer { task: task.clone(), id: note.id.clone(), urgent: *urgent };
                mailbox.hand_over(&Entry::Peer(pointer), &session.given())?;
            }
        }
    }
    Ok(())
}
