//! Steering, guiding, pausing and looping a session. Every action starts with [`Addressee::find`],
//! which refuses any caller but a person.

use jiff::Timestamp;

use super::addressee::Addressee;
use super::error::{SteerError, TEXT_LIMIT};
use super::outcome::{Destination, SteeringOutcome};
use crate::gate::Loop;
use crate::ops::address::Address;
use crate::ops::caller::Caller;
use crate::report::Result;
use crate::sessions::{Mail, Mailbox, Session, UserMessage, Version, pause};

/// Leaves a steer, which replaces the session's next tool call. It takes the place of any steer
/// that is still waiting.
pub fn steer(caller: &Caller, address: &Address, text: &str) -> Result<SteeringOutcome> {
    let addressee = Addressee::find(caller, address)?;
    let replaced = mailbox(&addressee).put_steer(&message(address, &addressee, text)?)?;
    Ok(SteeringOutcome::Steered {
        destination: destination(&addressee),
        replaced: replaced.map(|message| message.text),
    })
}

/// Withdraws the steer that is waiting, if there is one.
pub fn clear_steer(caller: &Caller, address: &Address) -> Result<SteeringOutcome> {
    let addressee = Addressee::find(caller, address)?;
    let mailbox = mailbox(&addressee);
    let message = mailbox.readable_message(&Mail::Steer);
    mailbox.remove(&Mail::Steer)?;
    Ok(SteeringOutcome::SteerCleared {
        destination: destination(&addressee),
        text: message.map(|message| message.text),
    })
}

/// Queues guidance. Each piece of guidance gets a turn of its own, in the order of writing.
pub fn guide(caller: &Caller, address: &Address, text: &str) -> Result<SteeringOutcome> {
    let addressee = Addressee::find(caller, address)?;
    let position = mailbox(&addressee).put_guidance(&message(address, &addressee, text)?)?;
    let destination = destination(&addressee);
    let can_wake = match addressee {
        Addressee::Session { session, lock, .. } => {
            drop(lock);
            wake(&session)
        }
        Addressee::Vacant { .. } => false,
    };
    Ok(SteeringOutcome::Guided { destination, position, can_wake })
}

/// Withdraws all guidance that still waits.
pub fn clear_guidance(caller: &Caller, address: &Address) -> Result<SteeringOutcome> {
    let addressee = Addressee::find(caller, address)?;
    let mailbox = mailbox(&addressee);
    let waiting = mailbox.guidance()?;
    waiting.iter().try_for_each(|&written| mailbox.remove(&Mail::Guidance(written)))?;
    Ok(SteeringOutcome::GuidanceCleared {
        destination: destination(&addressee),
        count: waiting.len(),
    })
}

/// Makes the session's tool calls wait until [`resume`].
pub fn pause(caller: &Caller, address: &Address) -> Result<SteeringOutcome> {
    let (session, _lock) = Addressee::find(caller, address)?.into_session()?;
    pause::begin(&session.mailbox())?;
    Ok(SteeringOutcome::Paused { session: session.id() })
}

pub fn resume(caller: &Caller, address: &Address) -> Result<SteeringOutcome> {
    let (session, _lock) = Addressee::find(caller, address)?.into_session()?;
    Ok(SteeringOutcome::Resumed {
        session: session.id(),
        was_paused: pause::end(&session.mailbox())?,
    })
}

/// Makes the session take `max` turns with `prompt`, in place of any loop that it was in.
pub fn start_loop(
    caller: &Caller,
    address: &Address,
    prompt: &str,
    max: u32,
) -> Result<SteeringOutcome> {
    let (mut session, lock) = Addressee::find(caller, address)?.into_session()?;
    session.record.loop_task = match address {
        Address::Task(task) => Some(task.clone()),
        Address::Session(_) => None,
    };
    session.record.memory.looping = Some(Loop { prompt: checked(prompt)?, max, iteration: 0 });
    session.save(&lock)?;
    drop(lock);
    Ok(SteeringOutcome::LoopStarted { session: session.id(), max, can_wake: wake(&session) })
}

/// Ends the session's loop. The running turn is not interrupted.
pub fn stop_loop(caller: &Caller, address: &Address) -> Result<SteeringOutcome> {
    let (mut session, lock) = Addressee::find(caller, address)?.into_session()?;
    let stopped = session.record.memory.looping.take();
    session.save(&lock)?;
    Ok(SteeringOutcome::LoopStopped {
        session: session.id(),
        iterations: stopped.map(|it| it.iteration),
    })
}

/// Wakes the session, and returns whether that was possible. The guidance or loop is saved by now,
/// so a failed wake is not an error: the work only waits for the next prompt.
fn wake(session: &Session) -> bool {
    session.wake().unwrap_or(false)
}

/// Trims a person's text, and refuses it if it is empty or too long.
fn checked(text: &str) -> Result<String, SteerError> {
    match text.trim() {
        "" => Err(SteerError::EmptyText),
        text if text.len() > TEXT_LIMIT => Err(SteerError::TooLong(text.len())),
        text => Ok(text.to_owned()),
    }
}

fn message(
    address: &Address,
    addressee: &Addressee,
    text: &str,
) -> Result<UserMessage, SteerError> {
    let (fallback, addressee) = match addressee {
        Addressee::Session { session, fallback, .. } => {
            (fallback.clone(), Some(session.origin().clone()))
        }
        Addressee::Vacant { fallback, .. } => (Some(fallback.clone()), None),
    };
    let names_session = matches!(address, Address::Session(_));
    let (text, written) = (checked(text)?, Timestamp::now());
    Ok(UserMessage { version: Version, text, written, fallback, addressee, names_session })
}

fn mailbox(addressee: &Addressee) -> Mailbox {
    match addressee {
        Addressee::Session { session, .. } => session.mailbox(),
        Addressee::Vacant { fallback, .. } => Mailbox::at(fallback.clone()),
    }
}

fn destination(addressee: &Addressee) -> Destination {
    match addressee {
        Addressee::Session { session, .. } => Destination::Session(session.id()),
        Addressee::Vacant { task, why, warning, .. } => Destination::NextHolder {
            task: task.clone(),
            why: why.clone(),
            warning: warning.clone(),
        },
    }
}
