//! Steer, guide, pause and loop. Each refuses any caller but a person.

use jiff::Timestamp;

use super::error::{SteerError, TEXT_LIMIT};
use super::outcome::{Outcome, Place};
use super::target::{Addressee, Target};
use crate::gate::Loop;
use crate::ops::caller::Caller;
use crate::report::Result;
use crate::sessions::{Entry, Letter, Mailbox, Session, pause};

/// Leaves a user note, which replaces the session's next tool call.
pub fn note(caller: &Caller, target: &Target, text: &str) -> Result<Outcome> {
    let addressee = Addressee::find(caller, target)?;
    let replaced = mailbox(&addressee).put_note(&letter(&addressee, text)?)?;
    Ok(Outcome::Noted { place: place(&addressee), replaced: replaced.map(|letter| letter.text) })
}

/// Withdraws the user note that has not been injected yet.
pub fn clear_note(caller: &Caller, target: &Target) -> Result<Outcome> {
    let addressee = Addressee::find(caller, target)?;
    let mailbox = mailbox(&addressee);
    let letter = mailbox.letter(&Entry::UserNote)?;
    mailbox.remove(&Entry::UserNote)?;
    Ok(Outcome::NoteCleared { place: place(&addressee), text: letter.map(|letter| letter.text) })
}

/// Queues guidance, which starts a turn of its own once those before it have had theirs.
pub fn guide(caller: &Caller, target: &Target, text: &str) -> Result<Outcome> {
    let addressee = Addressee::find(caller, target)?;
    let position = mailbox(&addressee).put_guidance(&letter(&addressee, text)?)?;
    let place = place(&addressee);
    let can_wake = match addressee {
        Addressee::Session { session, lock, .. } => {
            drop(lock);
            ring(&session)
        }
        Addressee::Vacant { .. } => false,
    };
    Ok(Outcome::Guided { place, position, can_wake })
}

/// Withdraws all guidance that still waits.
pub fn clear_guidance(caller: &Caller, target: &Target) -> Result<Outcome> {
    let addressee = Addressee::find(caller, target)?;
    let mailbox = mailbox(&addressee);
    let waiting = mailbox.guidance()?;
    waiting.iter().try_for_each(|&written| mailbox.remove(&Entry::Guidance(written)))?;
    Ok(Outcome::GuidanceCleared { place: place(&addressee), count: waiting.len() })
}

pub fn pause(caller: &Caller, target: &Target) -> Result<Outcome> {
    let (session, _lock) = Addressee::find(caller, target)?.into_session()?;
    pause::begin(&session.mailbox())?;
    Ok(Outcome::Paused { session: session.id() })
}

pub fn resume(caller: &Caller, target: &Target) -> Result<Outcome> {
    let (session, _lock) = Addressee::find(caller, target)?.into_session()?;
    Ok(Outcome::Resumed { session: session.id(), was_paused: pause::end(&session.mailbox())? })
}

/// Has the session take `max` turns with `prompt`, in place of any loop it was in.
pub fn start_loop(caller: &Caller, target: &Target, prompt: &str, max: u32) -> Result<Outcome> {
    let (mut session, lock) = Addressee::find(caller, target)?.into_session()?;
    session.record.memory.looping = Some(Loop { prompt: checked(prompt)?, max, iteration: 0 });
    session.save(&lock)?;
    drop(lock);
    Ok(Outcome::LoopStarted { session: session.id(), max, can_wake: ring(&session) })
}

/// Lets the running iteration be the last.
pub fn stop_loop(caller: &Caller, target: &Target) -> Result<Outcome> {
    let (mut session, lock) = Addressee::find(caller, target)?.into_session()?;
    let stopped = session.record.memory.looping.take();
    session.save(&lock)?;
    Ok(Outcome::LoopStopped { session: session.id(), iterations: stopped.map(|it| it.iteration) })
}

/// The words are safely left by now, so a bell that fails only means that they wait.
fn ring(session: &Session) -> bool {
    session.ring().unwrap_or(false)
}

fn checked(text: &str) -> Result<String, SteerError> {
    match text.trim() {
        "" => Err(SteerError::EmptyText),
        text if text.len() > TEXT_LIMIT => Err(SteerError::TooLong(text.len())),
        text => Ok(text.to_owned()),
    }
}

fn letter(addressee: &Addressee, text: &str) -> Result<Letter, SteerError> {
    let (home, addressee) = match addressee {
        Addressee::Session { session, home, .. } => (home.clone(), Some(session.identity.clone())),
        Addressee::Vacant { home, .. } => (Some(home.clone()), None),
    };
    Ok(Letter { text: checked(text)?, written: Timestamp::now(), home, addressee })
}

fn mailbox(addressee: &Addressee) -> Mailbox {
    match addressee {
        Addressee::Session { session, .. } => session.mailbox(),
        Addressee::Vacant { home, .. } => Mailbox::at(home.clone()),
    }
}

fn place(addressee: &Addressee) -> Place {
    match addressee {
        Addressee::Session { session, .. } => Place::Session(session.id()),
        Addressee::Vacant { task, why, .. } => Place::Held { task: task.clone(), why: why.clone() },
    }
}
