//! Handling one step of a session: read its mail, ask the gate, answer the agent, and only then
//! remove the mail that was used.
//!
//! All of that happens under the session's lock, so parallel hooks inject each piece of mail once,
//! and a hook that is killed leaves the mail for the next hook.

use std::cell::LazyCell;
use std::io;
use std::time::{Duration, Instant};

use super::dequeue::{ReplyLoss, dequeue, recover_replies};
use super::gather;
use crate::gate::{
    self, Action, Decision, Event, Interface, PendingNote, PromptAuthor, Step, Wording, frame,
};
use crate::ops::staleness::Checker;
use crate::report::{IoContext, Result};
use crate::sessions::fault_log::log_if_failed;
use crate::sessions::pause::PauseWaiter;
use crate::sessions::{Session, State, WakeMethod};

/// A function that takes the id of the batch in which a tool call was paused, and returns the id of
/// the batch that is running now.
pub type CurrentBatch = fn(&str) -> Option<String>;

/// The ways in which one agent needs a step to be handled differently. Its adapter supplies them.
#[derive(Default)]
pub struct Quirks {
    /// A tool call that has been paused for this long is refused. Otherwise the agent would time
    /// the hook out and run the call.
    pub pause_limit: Option<Duration>,
    /// For an agent whose model can reply again while a call is paused. On resuming, the call joins
    /// the newest batch, so that a steer stops all the calls that the model chose before reading
    /// it.
    pub current_batch: Option<CurrentBatch>,
    pub reply_loss: ReplyLoss,
    /// The text that extends a turn reaches this agent's model in the user's role. A note must not
    /// look like a person's text, so it never extends a turn if a wake can deliver it instead.
    pub extends_as_user: bool,
    pub interface: Interface,
}

/// Runs a step through the gate, and gives the decision to `answer`, which replies to the agent.
/// While the session is paused, a tool call's step blocks here with the session's lock released.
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
        let lock = match (session.lock(), &step.event) {
            // The session ended or moved during the pause. An error would let the paused call run.
            (Err(_), Event::BeforeTool { tool, .. }) if paused_in_epoch.is_some() => {
                return Ok(answer(session, &refusal(frame::abandoned_call(tool)))
                    .context("answer", "the agent")?);
            }
            (lock, _) => lock?,
        };
        let mut memory = session.record.memory.clone();
        log_if_failed(
            state,
            session,
            recover_replies(session, &mut memory, step, quirks.reply_loss),
        );
        let pending = gather::gather(state, session, step)?;
        let is_for_a_wake = quirks.extends_as_user && session.record.wake != WakeMethod::Never;
        if let Event::TurnEnd { max_streak } = &mut step.event
            && is_for_a_wake
            && pending.has_notes()
        {
            *max_streak = Some(0);
        }
        // On an interrupt, Gemini CLI 0.72.0 and OpenCode 1.19.5 cancel a paused call but leave its
        // hook running. That hook's reply would reach nobody, so it must not use up any mail. The
        // epoch changes when a turn begins or is interrupted.
        let abandoned =
            !step.subagent && paused_in_epoch.is_some_and(|epoch| epoch != memory.epoch);
        let checker = LazyCell::new(|| session.project().as_ref().map(Checker::for_delivery));
        let remarks = |pending_note: &PendingNote| {
            checker.iter().flat_map(|it| it.remarks(&pending_note.note)).collect()
        };
        let wording =
            Wording { mark: &session.record.mark, interface: quirks.interface, remarks: &remarks };
        let decision = match &step.event {
            Event::BeforeTool { tool, .. } if abandoned => refusal(frame::abandoned_call(tool)),
            Event::BeforeTool { tool, .. } if timed_out => refusal(frame::still_paused(tool)),
            _ => gate::decide(step, &pending, &mut memory, &wording),
        };
        let is_at_risk = match quirks.reply_loss {
            ReplyLoss::None => false,
            ReplyLoss::OfPrompts => {
                step.event == Event::Prompt(PromptAuthor::Person) && !decision.used.is_empty()
            }
            ReplyLoss::OfAny => true,
        };
        memory.prompt_unanswered |= is_at_risk && quirks.reply_loss == ReplyLoss::OfPrompts;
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
        // The agent has its answer. Errors from here on are only logged, so that they cannot change
        // that answer.
        if changed {
            log_if_failed(state, session, session.save(&lock));
        }
        let dequeued = dequeue(state, session, &pending, &decision.used, is_at_risk);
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
