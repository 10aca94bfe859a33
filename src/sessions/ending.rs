//! Ending a session, and passing on whatever still waits for it.

use std::fs;
use std::path::PathBuf;

use super::claims::{Claim, Claims};
use super::ended::EndedSession;
use super::fault_log::{self, log_if_failed};
use super::identity::Liveness;
use super::key::SessionKey;
use super::lock::Lock;
use super::mailbox::{Mail, Mailbox};
use super::record::SessionRecord;
use super::session::Session;
use super::state::State;
use super::unconfirmed::{InFlight, Unconfirmed};
use super::{pause, registry};
use crate::gate::{Topic, frame};
use crate::report::{IoContext, IoError};
use crate::sys::fs::{if_found, remove};

/// Takes the state's lock, ends every dead session, and returns the lock. A failure to end a
/// session is only logged, so that one broken folder cannot block new sessions and claims.
pub fn lock_and_remove_dead(state: &State) -> Result<Lock, IoError> {
    let lock = state.lock()?;
    let dead = registry::keys(state)?.into_iter().filter(|key| key.liveness() == Liveness::Dead);
    let mut outcomes: Vec<_> = dead.map(|key| remove_session(state, &lock, &key)).collect();
    let expired = EndedSession::all(state).into_iter().filter(EndedSession::has_expired);
    outcomes.extend(expired.map(|ended| ended.remove(&lock)));
    for error in outcomes.into_iter().filter_map(Result::err) {
        fault_log::record(state, "session cleanup", &error);
    }
    Ok(lock)
}

/// Ends every dead session. It takes no lock and writes nothing if there is none.
pub fn remove_dead(state: &State) -> Result<(), IoError> {
    if registry::keys(state)?.iter().any(|key| key.liveness() == Liveness::Dead) {
        lock_and_remove_dead(state)?;
    }
    Ok(())
}

/// Ends a session and removes its folder.
pub fn remove_session(state: &State, lock: &Lock, key: &SessionKey) -> Result<(), IoError> {
    let folder = Session::folder_of(state, key);
    let _session_lock = Lock::exclusive(&folder)?;
    pass_on(state, lock, key)?;
    if_found(fs::remove_dir_all(&folder)).map(drop).context("remove", folder)
}

/// Ends a session whose process goes on with another one. The folder stays, because the agent is
/// still watching the bell file in it.
pub fn vacate_session(state: &State, lock: &Lock, session: &Session) -> Result<(), IoError> {
    let session_lock = Lock::exclusive(session.folder())?;
    pass_on(state, lock, &session.key)?;
    session.forget_injected(&session_lock)?;
    let mailbox = session.mailbox();
    mailbox.entries()?.iter().try_for_each(|entry| mailbox.remove(entry))?;
    remove(&session.folder().join("record"))
}

/// Marks the session's claim as ended, gives its task's mail back to the task, and keeps the rest
/// as an [`EndedSession`]. The caller has the session's lock.
fn pass_on(state: &State, lock: &Lock, key: &SessionKey) -> Result<(), IoError> {
    let folder = Session::folder_of(state, key);
    let mailbox = Session::mailbox_in(&folder);
    InFlight::in_folder(&folder).recover()?;
    Unconfirmed::in_folder(&folder).take_back()?;

    let session = Session::open(state, key.clone()).ok().flatten();
    let task_mailbox = session.as_ref().map(|it| end_claim(state, lock, it)).transpose()?.flatten();
    let kept = session.as_ref().map(|it| keep(state, lock, it)).transpose()?.flatten();
    pause::end(&mailbox)?;
    for entry in mailbox.entries()?.iter().filter(|entry| entry.is_user_message()) {
        let Some(message) = mailbox.readable_message(entry) else { continue };
        let next = message.fallback.or_else(|| task_mailbox.clone()).map(Mailbox::at);
        match next.as_ref().or(kept.as_ref()) {
            Some(next) => mailbox.move_to(entry, next)?,
            None => {
                let lost = format!(
                    "a session with no task ended before receiving this message: {}",
                    message.text
                );
                fault_log::record(state, "session cleanup", &lost);
            }
        }
    }
    session.iter().try_for_each(|session| pass_on_notes(state, session, kept.as_ref()))
}

/// Keeps the notes that were sent to the session itself, and tells each sender that is still live.
/// Taking a second session's lock cannot deadlock, because only the holder of the state's lock
/// ever does so.
fn pass_on_notes(state: &State, session: &Session, kept: Option<&Mailbox>) -> Result<(), IoError> {
    let (mailbox, reader) = (session.mailbox(), session.id());
    for note in mailbox.session_notes()? {
        match kept {
            Some(kept) => mailbox.move_to(&Mail::SessionNote(note.id.clone()), kept)?,
            None => {
                let lost = format!("{reader} ended before receiving this note: {}", note.body);
                fault_log::record(state, "session cleanup", &lost);
            }
        }
        let Some(from) = note.from.filter(|from| *from != reader) else { continue };
        if let Some(mut sender) = registry::with_id(state, &from)? {
            let notice = frame::left_unread(&note.id, &reader, kept.is_some());
            let told =
                sender.lock().and_then(|lock| sender.extend_notice(&lock, Topic::Unread, &notice));
            log_if_failed(state, &sender, told);
        }
    }
    Ok(())
}

/// Returns the folder of the task's mailbox, if the session had claimed a task.
fn end_claim(state: &State, lock: &Lock, session: &Session) -> Result<Option<PathBuf>, IoError> {
    let SessionRecord { project: Some(project), task: Some(task), conversation, .. } =
        &session.record
    else {
        return Ok(None);
    };
    let claims = Claims::of(state, project);
    if let Some(claim) = claims.get(task)?.filter(|it| it.holder.as_ref() == Some(&session.key)) {
        claims.put(
            lock,
            task,
            &Claim { ended: true, conversation: conversation.clone(), ..claim },
        )?;
    }
    Ok(Some(state.task_mailbox(project, task)))
}

/// Keeps the session's record and pause for its conversation, and returns the mailbox for its mail.
fn keep(state: &State, lock: &Lock, session: &Session) -> Result<Option<Mailbox>, IoError> {
    let Some(conversation) =
        session.record.conversation.as_ref().filter(|_| !session.record.is_spare)
    else {
        return Ok(None);
    };
    let ended = EndedSession::of(state, &session.record.agent, conversation);
    let origin = Some(session.origin().clone());
    ended.keep(lock, &SessionRecord { origin, ..session.record.clone() })?;
    if session.mailbox().has(&Mail::Paused) {
        pause::begin(&ended.mailbox())?;
    }
    Ok(Some(ended.mailbox()))
}
