//! Finding the live sessions on this machine, and removing the dead ones.

use std::fs;

use super::claims::Claims;
use super::identity::{Liveness, ProcessIdentity};
use super::lock::Lock;
use super::mailbox::Mailbox;
use super::session::Session;
use super::state::State;
use super::unconfirmed::{InFlight, Unconfirmed};
use super::{fault_log, pause};
use crate::model::ConversationId;
use crate::report::{IoContext, IoError};
use crate::sys::fs::{if_found, names_in};
use crate::sys::process::Process;

fn identities(state: &State) -> Result<Vec<ProcessIdentity>, IoError> {
    Ok(names_in(&state.sessions())?
        .iter()
        .filter_map(|name| ProcessIdentity::parse(name))
        .collect())
}

/// Every session that is not known to be dead, oldest first.
pub fn live(state: &State) -> Result<Vec<Session>, IoError> {
    let mut sessions = Vec::new();
    for identity in identities(state)? {
        if identity.liveness() != Liveness::Dead {
            sessions.extend(Session::open(state, identity)?);
        }
    }
    sessions.sort_by_key(|session| session.record.since);
    Ok(sessions)
}

/// Whether some sessions may be alive but this process can see none of them, as happens inside a
/// sandbox.
pub fn are_all_hidden(state: &State) -> Result<bool, IoError> {
    let seen: Vec<_> = identities(state)?.iter().map(ProcessIdentity::liveness).collect();
    Ok(seen.contains(&Liveness::Hidden) && !seen.contains(&Liveness::Alive))
}

/// The newest session that is in this conversation. This works even inside a sandbox, where the
/// session's process cannot be seen.
pub fn in_conversation(
    state: &State,
    conversation: &ConversationId,
) -> Result<Option<Session>, IoError> {
    let is_in_it = |session: &Session| session.record.conversation.as_ref() == Some(conversation);
    Ok(live(state)?.into_iter().rfind(is_in_it))
}

/// The session whose process is `anchor`. Failing that, the newest session that descends from
/// `anchor`, as an agent descends from its pane's shell. Nested sessions do not count as
/// descendants.
pub fn under(state: &State, anchor: &Process) -> Result<Option<Session>, IoError> {
    if let Some(own) = Session::of(state, anchor)? {
        return Ok(Some(own));
    }
    let below = |session: &Session| {
        !session.record.nested && session.identity.process.lineage().contains(anchor)
    };
    Ok(live(state)?.into_iter().rfind(below))
}

/// Takes the state's lock, removes every dead session, and returns the lock. A failure to remove a
/// session is only logged, so that one broken folder cannot block new sessions and claims.
pub fn lock_and_remove_dead(state: &State) -> Result<Lock, IoError> {
    let lock = state.lock()?;
    for identity in identities(state)? {
        if identity.liveness() == Liveness::Dead
            && let Err(error) = remove_session(state, &lock, identity)
        {
            fault_log::record(state, "session cleanup", &error);
        }
    }
    Ok(lock)
}

/// Removes a session and marks its claim as ended. Steers and guidance that it never received move
/// to their task's mailbox, to wait for the next holder. If there is no task, their text goes to
/// the fault log.
pub fn remove_session(
    state: &State,
    lock: &Lock,
    identity: ProcessIdentity,
) -> Result<(), IoError> {
    let folder = Session::folder_of(state, &identity);
    let _session_lock = Lock::exclusive(&folder)?;
    let mailbox = Session::mailbox_in(&folder);
    pause::end(&mailbox)?;
    InFlight::in_folder(&folder).recover()?;
    Unconfirmed::in_folder(&folder).take_back()?;

    let mut task_mailbox = None;
    if let Ok(Some(Session { record, identity, .. })) = Session::open(state, identity)
        && let (Some(project), Some(task)) = (&record.project, &record.task)
    {
        task_mailbox = Some(state.task_mailbox(project, task));
        let claims = Claims::of(state, project);
        if let Some(mut claim) = claims.get(task)?.filter(|claim| claim.holder == Some(identity)) {
            claim.ended = true;
            claim.conversation = record.conversation;
            claims.put(lock, task, &claim)?;
        }
    }
    for entry in mailbox.entries()?.iter().filter(|entry| entry.is_user_message()) {
        let Some(message) = mailbox.message(entry)? else { continue };
        match message.fallback.or_else(|| task_mailbox.clone()) {
            Some(fallback) => mailbox.move_to(entry, &Mailbox::at(fallback))?,
            None => {
                let text = message.text;
                fault_log::record(
                    state,
                    "session cleanup",
                    &format!("a session with no task ended before receiving this message: {text}"),
                );
            }
        }
    }
    if_found(fs::remove_dir_all(&folder)).map(drop).context("remove", folder)
}
