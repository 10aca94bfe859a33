//! Finding a note by as much of its id as someone typed.

use crate::model::NoteId;
use crate::model::inbox::{Inbox, Note, NoteMatch};
use crate::report::{Explain, Result};
use crate::store::{Project, TaskFile};

#[derive(Debug, thiserror::Error)]
pub enum FindError {
    #[error("no note has the id \"{0}\"")]
    Unknown(String),
    #[error("\"{typed}\" fits several notes: {}", candidates.iter().map(NoteId::as_str).collect::<Vec<_>>().join(", "))]
    Ambiguous { typed: String, candidates: Vec<NoteId> },
}

impl Explain for FindError {
    fn reason(&self) -> String {
        match self {
            Self::Unknown(typed) => format!("unknown-note-id:{typed}"),
            Self::Ambiguous { typed, .. } => format!("ambiguous-note-id:{typed}"),
        }
    }

    fn hint(&self) -> Option<String> {
        Some(match self {
            Self::Unknown(_) => format!(
                "`taskpost show TASK --all` lists a task's notes; name one by at least {} digits",
                NoteId::FEWEST_DIGITS
            ),
            Self::Ambiguous { .. } => "give more of the id".into(),
        })
    }
}

/// Finds the one note in `inbox` that the id `typed` fits. The id may be abbreviated.
pub fn in_inbox<'a>(inbox: &'a Inbox, typed: &str) -> Result<&'a Note, FindError> {
    match inbox.find(typed) {
        NoteMatch::One(note) => Ok(note),
        NoteMatch::None => Err(FindError::Unknown(typed.into())),
        NoteMatch::Several(notes) => Err(ambiguous(typed, notes)),
    }
}

/// Finds the one note that the id `typed` fits, in the inbox of any task. Task files that cannot be
/// read are skipped.
pub fn anywhere(project: &Project, typed: &str) -> Result<(TaskFile, Note)> {
    let finder = memchr::memmem::Finder::new(typed);
    let mut found = Vec::new();
    for file in project.tasks()? {
        if let Some(bytes) = file.read().ok().filter(|bytes| finder.find(bytes).is_some()) {
            let inbox = Inbox::parse(&bytes);
            let named = inbox.notes().filter(|note| note.id.is_named_by(typed));
            found.extend(named.map(|note| (file.clone(), note.clone())));
        }
    }
    if found.len() > 1 {
        return Err(ambiguous(typed, found.iter().map(|(_, note)| note)).into());
    }
    Ok(found.pop().ok_or_else(|| FindError::Unknown(typed.into()))?)
}

fn ambiguous<'a>(typed: &str, notes: impl IntoIterator<Item = &'a Note>) -> FindError {
    const SHOWN: usize = 8;
    let candidates = notes.into_iter().take(SHOWN).map(|note| note.id.clone()).collect();
    FindError::Ambiguous { typed: typed.into(), candidates }
}
