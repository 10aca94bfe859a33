//! Taking things off the queue once an agent has them, and putting back what it never got.

use crate::gate::{Event, Item, Pending, PendingNote, Step};
use crate::report::{IoError, Result};
use crate::sessions::fault_log::log_if_failed;
use crate::sessions::{
    DeliveryLog, InFlight, Mail, QueuedNote, Session, Stage, State, Unconfirmed,
};

/// Settles what earlier replies left open, now that `step` shows what became of them.
pub fn recover_replies(session: &Session, step: &Step, drops_replies: bool) -> Result<(), IoError> {
    InFlight::in_folder(session.folder()).recover()?;
    let unconfirmed = Unconfirmed::of(session);
    // A person's words have arrived once a request takes them to the model; repeated later, they
    // could contradict a newer prompt. The rest is safe only when the turn can no longer be undone.
    match step.event {
        _ if step.subagent || !drops_replies => Ok(()),
        Event::BatchEnd => unconfirmed.confirm(Mail::is_user_message),
        Event::TurnEnd { .. } => unconfirmed.confirm(|_| true),
        Event::Start | Event::Prompt(_) | Event::Interrupt => unconfirmed.take_back(),
        _ => Ok(()),
    }
}

/// Takes what was handed over off the queue. Until its last system call, none of it is gone.
pub fn dequeue(
    state: &State,
    session: &Session,
    pending: &Pending,
    used: &[Item],
    drops_replies: bool,
) -> Result<()> {
    let entries: Vec<_> = used.iter().map(|item| entry(item, pending)).collect();
    // One entry goes in one step by itself.
    let in_flight = (entries.len() > 1).then(|| InFlight::in_folder(session.folder()));
    let unconfirmed = drops_replies.then(|| Unconfirmed::of(session));
    let mailbox = session.mailbox();
    for entry in &entries {
        for keeper in in_flight.iter().map(|it| &it.entries).chain(&unconfirmed) {
            log_if_failed(state, session, keeper.keep(entry));
        }
        let Mail::Note(QueuedNote { task, id, .. }) = entry else {
            mailbox.remove(entry)?;
            continue;
        };
        if let Some(project) = &session.record.project {
            let log = DeliveryLog::of(state, project, task);
            log_if_failed(state, session, log.record(Stage::Injected, &session.id(), [id]));
        }
        mailbox.move_to(entry, &session.injected())?;
    }
    Ok(in_flight.iter().try_for_each(InFlight::finish)?)
}

fn entry(item: &Item, pending: &Pending) -> Mail {
    match item {
        Item::Notice(topic) => Mail::Notice(*topic),
        Item::Steer => Mail::Steer,
        Item::Guidance(written) => Mail::Guidance(*written),
        Item::Note(index) => {
            let PendingNote { task, note, urgent } = &pending.notes[*index];
            Mail::Note(QueuedNote { task: task.clone(), id: note.id.clone(), urgent: *urgent })
        }
    }
}
