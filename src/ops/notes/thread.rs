//! Grouping a task's notes into threads of replies. A reply is stored in the inbox of the task that
//! sent the original note, so one thread spans two inboxes.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::note_state::{NoteState, NoteStates};
use super::replies::answered_by;
use crate::model::inbox::{Inbox, Note, Sender};
use crate::model::{NoteId, TaskId};
use crate::report::Result;
use crate::sessions::State;
use crate::store::{Project, TaskFinder};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ThreadNote {
    /// The task whose inbox contains the note.
    pub to: TaskId,
    pub note: Note,
    pub state: NoteState,
    pub reply_to: Option<NoteId>,
}

/// Notes that answer one another, oldest first.
pub type Thread = Vec<ThreadNote>;

/// The threads that have a note in the task's `inbox`, starting with the most recently active.
pub fn threads(
    state: &State,
    project: &Project,
    task: &TaskId,
    inbox: &Inbox,
) -> Result<Vec<Thread>> {
    let notes_in = |to: &TaskId, inbox: &Inbox, from: Option<&Sender>| -> Result<Vec<ThreadNote>> {
        let states = NoteStates::of(state, project, to)?;
        let thread_note = |note: &Note| ThreadNote {
            to: to.clone(),
            note: note.clone(),
            state: states.get(inbox, &note.id),
            reply_to: answered_by(note),
        };
        Ok(inbox
            .notes()
            .filter(|note| from.is_none_or(|it| note.from == *it))
            .map(thread_note)
            .collect())
    };
    let mut thread_notes = notes_in(task, inbox, None)?;

    let local = inbox.notes().map(|note| &note.from).filter(|from| from.project.is_none());
    let senders: BTreeSet<_> = local.map(|from| &from.task).filter(|it| *it != task).collect();
    let (mut finder, us) = (TaskFinder::new(project), Sender::local(task.clone()));
    for sender in senders {
        // If the sender's task is gone or never existed, its side of the thread is left out.
        if let Ok(theirs) = finder.find(sender).and_then(|file| file.inbox()) {
            thread_notes.extend(notes_in(sender, &theirs, Some(&us))?);
        }
    }
    let mut threads = group(thread_notes);
    threads.retain(|thread| thread.iter().any(|thread_note| thread_note.to == *task));
    Ok(threads)
}

fn group(mut thread_notes: Vec<ThreadNote>) -> Vec<Thread> {
    thread_notes.sort_by(|a, b| a.note.at.cmp(&b.note.at));
    let known: HashSet<_> =
        thread_notes.iter().map(|thread_note| thread_note.note.id.clone()).collect();
    let mut answers: HashMap<NoteId, Vec<usize>> = HashMap::new();
    let mut roots = Vec::new();
    for (index, thread_note) in thread_notes.iter().enumerate() {
        match thread_note.reply_to.as_ref().filter(|id| known.contains(id)) {
            Some(original) => answers.entry(original.clone()).or_default().push(index),
            None => roots.push(index),
        }
    }

    // Times are whole seconds, so only the reply links can put a quick answer after its question.
    // Notes that answer each other in a cycle have no root, so every remaining note is then tried
    // as a root, oldest first.
    let mut left: Vec<_> = thread_notes.into_iter().map(Some).collect();
    let mut threads = Vec::new();
    for root in roots.into_iter().chain(0..left.len()) {
        let (mut thread, mut next, mut latest) = (Vec::new(), BTreeSet::from([root]), root);
        while let Some(index) = next.pop_first() {
            let Some(thread_note) = left[index].take() else { continue };
            next.extend(answers.remove(&thread_note.note.id).unwrap_or_default());
            latest = latest.max(index);
            thread.push(thread_note);
        }
        threads.extend((!thread.is_empty()).then_some((latest, thread)));
    }
    threads.sort_by_key(|(latest, _)| std::cmp::Reverse(*latest));
    threads.into_iter().map(|(_, thread)| thread).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::inbox::Base;

    fn id(number: u8) -> NoteId {
        NoteId::new(jiff::Timestamp::UNIX_EPOCH, &format!("{number:024x}")).unwrap()
    }

    /// Each note is its number, its second, and the number of the note that it answers.
    fn grouped(notes: &[(u8, u8, Option<u8>)]) -> Vec<Vec<NoteId>> {
        let thread_note = |&(number, second, answers): &(u8, u8, Option<u8>)| ThreadNote {
            to: TaskId::unidentified(),
            state: NoteState::Stored,
            reply_to: answers.map(id),
            note: Note {
                id: id(number),
                from: Sender::local(TaskId::unidentified()),
                verified: false,
                at: format!("1970-01-01T00:00:{second:02}Z"),
                base: Base::None,
                dirty: None,
                body: String::new(),
            },
        };
        let ids =
            |thread: Thread| thread.into_iter().map(|thread_note| thread_note.note.id).collect();
        group(notes.iter().map(thread_note).collect()).into_iter().map(ids).collect()
    }

    #[test]
    fn an_answer_brings_its_thread_to_the_top() {
        let threads = grouped(&[(1, 1, None), (2, 2, None), (3, 3, Some(1)), (4, 0, Some(99))]);
        assert_eq!(threads, [vec![id(1), id(3)], vec![id(2)], vec![id(4)]]);
    }

    #[test]
    fn within_one_second_an_answer_still_follows_its_question() {
        let threads = grouped(&[(3, 0, Some(2)), (1, 0, None), (2, 0, Some(1))]);
        assert_eq!(threads, [[1, 2, 3].map(id)]);
    }

    #[test]
    fn notes_that_answer_each_other_are_not_lost() {
        let threads = grouped(&[(1, 1, Some(2)), (2, 2, Some(1)), (3, 3, Some(3))]);
        assert_eq!(threads, [vec![id(3)], vec![id(1), id(2)]]);
    }
}
