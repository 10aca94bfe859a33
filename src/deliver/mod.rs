//! One step of a session: gather what is pending, ask the gate, hand the answer over, and only
//! then take it off the queue.
//!
//! All of that happens under the session's lock, so parallel hooks inject a thing once, and a hook
//! that dies before it has answered leaves everything for the next.

mod enrol;
mod pending;

use std::cell::LazyCell;
use std::io;
use std::time::{Duration, Instant};

pub use self::enrol::{Visitor, enrol};
use crate::error::{IoContext, IoError, Result};
use crate::gate::{self, Action, Decision, Event, Item, Peer, Pending, Step, Voice, frame};
use crate::live::journal::{self, Journal, Stage};
use crate::live::mailbox::{Entry, Pointer};
use crate::live::pause::Sleeper;
use crate::live::unconfirmed::Unconfirmed;
use crate::live::{Session, State, registry};
use crate::staleness::Checker;
use crate::sys::process::Process;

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
}

/// Runs a step through the gate, and gives the decision to `answer`, which replies to the agent.
pub fn step<T>(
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
        let unconfirmed = quirks.drops_replies.then(|| Unconfirmed::of(session));
        if let Some(unconfirmed) = &unconfirmed {
            note_fault(state, session, review(unconfirmed, step).map_err(Into::into));
        }
        let pending = pending::gather(state, session, step)?;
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
                note_fault(state, session, session.save(&lock).map_err(Into::into));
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
            note_fault(state, session, session.save(&lock).map_err(Into::into));
        }
        let settled = settle(state, session, &pending, &decision.used, unconfirmed.as_ref());
        note_fault(state, session, settled);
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

/// A person's words have arrived once a request takes them to the model; repeated later, they
/// could contradict a newer prompt. The rest is safe only when the turn can no longer be undone.
fn review(unconfirmed: &Unconfirmed, step: &Step) -> Result<(), IoError> {
    match step.event {
        _ if step.subagent => Ok(()),
        Event::BatchEnd => unconfirmed.confirm(Entry::is_letter),
        Event::TurnEnd { .. } => unconfirmed.confirm(|_| true),
        Event::Start | Event::Prompt(_) | Event::Interrupt => unconfirmed.take_back(),
        _ => Ok(()),
    }
}

/// Takes what was handed over off the queue.
fn settle(
    state: &State,
    session: &Session,
    pending: &Pending,
    used: &[Item],
    unconfirmed: Option<&Unconfirmed>,
) -> Result<()> {
    let mailbox = session.mailbox();
    for item in used {
        let entry = match item {
            Item::Notice(topic) => Entry::Notice(*topic),
            Item::UserNote => Entry::UserNote,
            Item::Guidance(written) => Entry::Guidance(*written),
            Item::Peer(index) => {
                let Peer { task, note, urgent } = &pending.peers[*index];
                if let Some(project) = &session.record.project {
                    let journal = Journal::of(state, project, task);
                    let recorded = journal.record(Stage::Injected, &session.name(), [&note.id]);
                    note_fault(state, session, recorded.map_err(Into::into));
                }
                Entry::Peer(Pointer { task: task.clone(), id: note.id.clone(), urgent: *urgent })
            }
        };
        if let Some(unconfirmed) = unconfirmed {
            note_fault(state, session, unconfirmed.keep(&entry).map_err(Into::into));
        }
        match entry {
            Entry::Peer(_) => mailbox.hand_over(&entry, &session.given())?,
            _ => mailbox.remove(&entry)?,
        }
    }
    Ok(())
}
