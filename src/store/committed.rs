//! Checking that a note or a receipt is really in a task file, and really in `HEAD`.

use std::collections::BTreeMap;

use super::task_file::TaskFile;
use crate::git::{GitError, Reader};
use crate::model::NoteId;
use crate::model::inbox::{self, Entry};
use crate::report::{Error, Result};

/// The error for a commit that git reported as made, but that lacks the note or receipt.
pub fn left_out() -> Error {
    let message = "the note or receipt is not in the commit; a git hook or filter may have cut it";
    GitError::Failed { verb: "commit".into(), message: message.into() }.into()
}

/// Whether the file has a valid note or receipt with this id. An id that is only quoted in a note's
/// body does not count.
pub fn has_block(file: &[u8], id: &NoteId) -> bool {
    let has_id = |entry: Entry| entry.id() == id;
    memchr::memmem::rfind_iter(file, id.as_str()).any(|at| {
        let start = memchr::memrchr2(b'\n', b'\r', &file[..at]).map_or(0, |end| end + 1);
        let end = memchr::memchr2(b'\n', b'\r', &file[at..]).map_or(file.len(), |end| at + end);
        inbox::blocks(&file[start..end]).filter_map(|block| block.entry).any(has_id)
    })
}

pub fn is_committed(reader: &Reader, file: &TaskFile, id: &NoteId) -> Result<bool> {
    Ok(are_committed(reader, &[(file, id)])? == [true])
}

/// For each note or receipt, whether `HEAD` has it. Each file is read from `HEAD` only once.
pub fn are_committed(reader: &Reader, blocks: &[(&TaskFile, &NoteId)]) -> Result<Vec<bool>> {
    let mut committed = vec![false; blocks.len()];

    let mut by_file = BTreeMap::<_, Vec<_>>::new();
    for ((file, id), committed) in blocks.iter().zip(&mut committed) {
        by_file.entry(&file.path).or_default().push((id, committed));
    }
    for (path, blocks) in by_file {
        let stored = reader.committed(path)?;
        for (id, committed) in blocks {
            *committed = stored.as_ref().is_some_and(|file| has_block(file, id));
        }
    }
    Ok(committed)
}
