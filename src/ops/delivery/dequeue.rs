//! Removing mail from a mailbox once the agent has it, and putting back mail that never arrived.

use crate::gate::{Event, Item, Memory, Pending, PendingNote, Step};
use crate::report::{IoError, Result};
use crate::sessions::fault_log::log_if_failed;
use crate::sessions::{
    DeliveryLog, InFlight, Mail, QueuedNote, Session, Stage, State, Unconfirmed,
};

/// Which of a hook's replies an agent can lose without saying so. The mail in such a reply is kept
/// until it is known to have arrived.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ReplyLoss {
    #[default]
    None,
    /// Esc before the model's first word takes the prompt back, with all that its hook added.
    OfPrompts,
    OfAny,
}

/// Decides what became of the mail in earlier replies. Mail that a killed hook had begun to remove
/// goes back into the mailbox. For an agent that can drop replies, `step` may also show that
/// unconfirmed mail has arrived, or that it must be queued again.
pub fn recover_replies(
    session: &Session,
    memory: &mut Memory,
    step: &Step,
    loss: ReplyLoss,
) -> Result<(), IoError> {
    InFlight::in_folder(session.folder()).recover()?;
    let unconfirmed = Unconfirmed::of(session);
    if memory.prompt_unanswered && !step.subagent {
        match step.event {
            Event::BeforeTool { .. } | Event::BatchEnd | Event::TurnEnd { .. } => {
                unconfirmed.confirm(|_| true)?
            }
            // A prompt that joins the running turn says nothing about how that turn will end.
            Event::Prompt(_) if step.turn == memory.turn => return Ok(()),
            Event::Prompt(_) | Event::Interrupt => unconfirmed.take_back()?,
            _ => return Ok(()),
        }
        memory.prompt_unanswered = false;
    }
    // A user message counts as arrived once a request takes it to the model, because repeating it
    // later could contradict a newer prompt. Notes and notices count as arrived only when the turn
    // ends, since until then an interrupt can take the turn out of the conversation.
    match step.event {
        _ if step.subagent || loss != ReplyLoss::OfAny => Ok(()),
        Event::BatchEnd => unconfirmed.confirm(Mail::is_user_message),
        Event::TurnEnd { .. } => unconfirmed.confirm(|_| true),
        Event::Start | Event::Prompt(_) | Event::Interrupt => unconfirmed.take_back(),
        _ => Ok(()),
    }
}

/// Removes the `used` mail from the mailbox, and records notes as injected. The removal takes
/// effect only with the last system call: if the hook is killed earlier, the agent ignores its
/// reply, and the next hook restores all of the mail.
pub fn dequeue(
    state: &State,
    session: &Session,
    pending: &Pending,
    used: &[Item],
    is_at_risk: bool,
) -> Result<()> {
    let entries: Vec<_> = used.iter().map(|item| entry(item, pending)).collect();
    // Removing a single entry is already atomic, so only several entries need `InFlight`.
    let in_flight = (entries.len() > 1).then(|| InFlight::in_folder(session.folder()));
    let unconfirmed = is_at_risk.then(|| Unconfirmed::of(session));
    let mailbox = session.mailbox();
    for entry in &entries {
        for keeper in in_flight.iter().map(|it| &it.entries).chain(&unconfirmed) {
            log_if_failed(state, session, keeper.keep(entry));
        }
        if let (Mail::Note(queued), Some(project)) = (entry, &session.record.project) {
            let log = DeliveryLog::of(state, project, &queued.task);
            log_if_failed(state, session, log.record(Stage::Injected, &session.id(), [&queued.id]));
        }
        match entry {
            Mail::Note(_) | Mail::SessionNote(_) => mailbox.move_to(entry, &session.injected())?,
            _ => mailbox.remove(entry)?,
        }
    }
    Ok(in_flight.iter().try_for_each(InFlight::finish)?)
}

/// The mailbox entry from which an item of the gate's decision came.
fn entry(item: &Item, pending: &Pending) -> Mail {
    match item {
        Item::Notice(topic) => Mail::Notice(*topic),
        Item::Steer => Mail::Steer,
        Item::SessionNote(id) => Mail::SessionNote(id.clone()),
        Item::Guidance(written) => Mail::Guidance(*written),
        Item::Note(index) => {
            let PendingNote { task, note, urgent } = &pending.notes[*index];
            Mail::Note(QueuedNote { task: task.clone(), id: note.id.clone(), urgent: *urgent })
        }
    }
}
